import type { ByteString } from "./byte-string.ts";
import { type ConstantId, type MetadataId, NO_METADATA } from "./ids.ts";

/** A node such as `!DIFile(...)`. `debug-node-schemas.ts` maps its fields to slots. */
export interface DebugNode {
  readonly kind: "debug";
  readonly name: string;
  readonly distinct: boolean;
  readonly operands: readonly MetadataId[];
  readonly scalars: readonly (number | bigint)[];
}

/** A null operand is `NO_METADATA`. */
export type Metadata =
  | { readonly kind: "string"; readonly value: ByteString }
  | { readonly kind: "constant"; readonly constant: ConstantId }
  | { readonly kind: "tuple"; readonly distinct: boolean; readonly operands: readonly MetadataId[] }
  | DebugNode;

/** Stands in for a node that a reader does not know. */
export const SKIPPED_NODE: Metadata = { kind: "tuple", distinct: true, operands: [] };

/** `kind` is the name after the `!`, as in `!callees`. */
export interface Attachment {
  readonly kind: ByteString;
  readonly node: MetadataId;
}

export const NO_ATTACHMENTS: readonly Attachment[] = [];

export function findAttachment(attachments: readonly Attachment[] | undefined, kind: string): MetadataId | undefined {
  return attachments?.find((attachment) => attachment.kind === kind)?.node;
}

export function withAttachment(attachments: readonly Attachment[], kind: string, node: MetadataId): Attachment[] {
  return [...attachments.filter((attachment) => attachment.kind !== kind), { kind, node }];
}

/** The attachments that can affect a result. Readers may drop all others unless `Context.preservesFullIr` is set. */
export const ANALYZED_ATTACHMENTS: ReadonlySet<string> = new Set([
  "absolute_symbol",
  "callees",
  "llvm.amdgcn.lds.kernel.id",
  "llvm.loop",
  "prof",
  "range",
  "reqd_work_group_size",
]);

/** Returns the node that stands in for the node `id`. */
export type DebugNodeConverter = (node: DebugNode, id: MetadataId) => DebugNode;

interface Reservation {
  readonly first: number;
  readonly load: ((index: number) => Metadata) | undefined;
}

/** Nodes may form cycles and most are never read, so ids are reserved first and defined or lazily loaded later. */
export class MetadataTable {
  readonly #loaded = new Map<number, Metadata>();
  readonly #reservations: Reservation[] = [];
  readonly #interned = new Map<string, MetadataId>();
  #count = 0;
  #conversion: { readonly convert: DebugNodeConverter; readonly nodes: Map<MetadataId, DebugNode> } | undefined;

  get count(): number {
    return this.#count;
  }

  /**
   * Reserves `count` consecutive ids and returns the first. Each is later passed to `define`, or loaded by calling
   * `load` with its offset from the first.
   */
  reserve(count: number, load?: (index: number) => Metadata): MetadataId {
    const first = this.#count;
    if (load && count > 0) this.#reservations.push({ first, load });
    this.#count += count;
    return first as MetadataId;
  }

  define(id: MetadataId, metadata: Metadata): void {
    this.#loaded.set(id, metadata);
  }

  add(metadata: Metadata): MetadataId {
    const id = this.reserve(1);
    this.define(id, metadata);
    return id;
  }

  get(id: MetadataId): Metadata {
    let metadata = this.#loaded.get(id);
    if (metadata === undefined) this.#loaded.set(id, (metadata = this.#load(id)));
    const conversion = this.#conversion;
    if (!conversion || metadata.kind !== "debug") return metadata;
    const node = metadata;
    return conversion.nodes.getOrInsertComputed(id, () =>
      this.withConverter(undefined, () => conversion.convert(node, id)),
    );
  }

  /**
   * Calls `read`, during which `get` returns debug nodes as `convert` changes them. Debug information is a large cyclic
   * graph, so changing one node in any other way would copy most of it. `convert` itself sees the original nodes.
   */
  withConverter<T>(convert: DebugNodeConverter | undefined, read: () => T): T {
    const outer = this.#conversion;
    this.#conversion = convert && { convert, nodes: new Map() };
    try {
      return read();
    } finally {
      this.#conversion = outer;
    }
  }

  // `string`, `constant` and `tuple` intern their results. Nodes from readers are not interned with them.

  string(value: ByteString): MetadataId {
    return this.#interned.getOrInsertComputed(`"${value}`, () => this.add({ kind: "string", value }));
  }

  constant(constant: ConstantId): MetadataId {
    return this.#interned.getOrInsertComputed(`${constant}`, () => this.add({ kind: "constant", constant }));
  }

  tuple(operands: readonly MetadataId[]): MetadataId {
    return this.#interned.getOrInsertComputed(`{${operands.join()}`, () =>
      this.add({ kind: "tuple", distinct: false, operands }),
    );
  }

  /** The operands of a tuple; empty for any other metadata. */
  elements(id: MetadataId): readonly MetadataId[] {
    const metadata = id === NO_METADATA ? undefined : this.get(id);
    return metadata?.kind === "tuple" ? metadata.operands : [];
  }

  /** A tuple's operand `index`, if that is a string. */
  getStringOperand(id: MetadataId, index: number): ByteString | undefined {
    const operand = this.elements(id)[index] ?? NO_METADATA;
    const metadata = operand === NO_METADATA ? undefined : this.get(operand);
    return metadata?.kind === "string" ? metadata.value : undefined;
  }

  /** The constants among a tuple's operands, as in `!callees` or `!absolute_symbol`. */
  getConstantOperands(id: MetadataId): ConstantId[] {
    return this.elements(id).flatMap((operand) => {
      const metadata = operand === NO_METADATA ? undefined : this.get(operand);
      return metadata?.kind === "constant" ? [metadata.constant] : [];
    });
  }

  #load(id: MetadataId): Metadata {
    let low = 0;
    let high = this.#reservations.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.#reservations[middle] as Reservation).first <= id) low = middle;
      else high = middle;
    }
    const reservation = this.#reservations[low];
    if (!reservation?.load || id < reservation.first) throw new RangeError(`metadata ${id} was never defined`);
    return reservation.load(id - reservation.first);
  }
}
