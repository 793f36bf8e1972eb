import { hasNoDanglingReference } from "../../analysis/references.ts";
import type { Context } from "../../model/context.ts";
import { OPERATION_EXPRESSION } from "../../model/debug-operations.ts";
import { type MetadataId, NO_METADATA } from "../../model/ids.ts";
import type { Attachment, Metadata } from "../../model/metadata.ts";
import type { Module } from "../../model/module.ts";
import type { ConstantPrinter } from "./constants.ts";
import { type DebugOperandPrinter, printDebugNode } from "./debug-nodes.ts";
import { printMetadataName, quoteString } from "./names.ts";
import type { TypePrinter } from "./types.ts";

export function sortAttachments(
  { attachmentKinds }: Context,
  attachments: readonly Attachment[],
): readonly Attachment[] {
  if (attachments.length < 2) return attachments;
  return attachments.toSorted((left, right) => attachmentKinds.intern(left.kind) - attachmentKinds.intern(right.kind));
}

const isInline = (metadata: Metadata): boolean =>
  metadata.kind === "debug" && (metadata.name === "DIExpression" || metadata.name === OPERATION_EXPRESSION);

/** Whether one of ROCm's compilers, such as `AMD clang version 20.0.0git`, produced a part of `module`. */
function isFromRocm({ namedMetadata, context }: Module): boolean {
  return (namedMetadata.get("llvm.ident") ?? []).some((id) =>
    context.metadata.getStringOperand(id, 0)?.startsWith("AMD "),
  );
}

/** Maps equal non-distinct nodes to one id. LLVM uniques them, whereas the model keeps one copy per input. */
class MetadataUniquer {
  readonly #module: Module;
  readonly #canonicalIds = new Map<MetadataId, MetadataId>([[NO_METADATA, NO_METADATA]]);
  readonly #byContent = new Map<string, MetadataId>();

  constructor(module: Module) {
    this.#module = module;
  }

  getCanonicalId(root: MetadataId): MetadataId {
    const known = this.#canonicalIds.get(root);
    if (known !== undefined) return known;
    // A node maps to itself while its operands are being resolved, which terminates cycles.
    const pending = [{ id: root, isOpen: false }];
    for (let top = pending.pop(); top; top = pending.pop()) {
      const { id, isOpen } = top;
      if (!isOpen && this.#canonicalIds.has(id)) continue;
      const metadata = this.#module.context.metadata.get(id);
      const hasOperands = metadata.kind === "tuple" || metadata.kind === "debug";
      if (isOpen || !hasOperands) {
        this.#canonicalIds.set(id, this.#uniqueNode(id, metadata));
        continue;
      }
      this.#canonicalIds.set(id, id);
      if (metadata.distinct) continue;
      pending.push({ id, isOpen: true });
      for (const operand of metadata.operands)
        if (!this.#canonicalIds.has(operand)) pending.push({ id: operand, isOpen: false });
    }
    return this.#canonicalIds.get(root) as MetadataId;
  }

  #uniqueNode(id: MetadataId, metadata: Metadata): MetadataId {
    if (metadata.kind === "constant" && !hasNoDanglingReference(this.#module, metadata.constant)) return NO_METADATA;
    return this.#byContent.getOrInsertComputed(this.#getContentKey(metadata), () => id);
  }

  #getContentKey(metadata: Metadata): string {
    if (metadata.kind === "string") return `"${metadata.value}`;
    if (metadata.kind === "constant") return `${metadata.constant}`;
    const operands = metadata.operands.map((operand) => this.#canonicalIds.get(operand)).join();
    return metadata.kind === "tuple" ? `{${operands}` : `${metadata.name} ${operands} ${metadata.scalars.join()}`;
  }
}

/** Numbers nodes as SlotTracker does: each when it is first printed, followed by its operands, depth first. */
export class MetadataPrinter {
  readonly #context: Context;
  readonly #constants: ConstantPrinter;
  readonly #uniquer: MetadataUniquer;
  readonly #operands: DebugOperandPrinter;
  readonly #numbers = new Map<MetadataId, number>();

  constructor(module: Module, constants: ConstantPrinter, types: TypePrinter) {
    this.#context = module.context;
    this.#constants = constants;
    this.#uniquer = new MetadataUniquer(module);
    this.#operands = {
      print: (operand) => this.print(operand),
      printConstant: (constant) => constants.printTyped(constant),
      printType: (type) => types.print(type),
      isRocm: isFromRocm(module),
    };
  }

  /** Prints the metadata as an operand. */
  print(given: MetadataId): string {
    const id = this.#uniquer.getCanonicalId(given);
    if (id === NO_METADATA) return "null";
    const number = this.#numbers.get(id);
    if (number !== undefined) return `!${number}`;
    const metadata = this.#context.metadata.get(id);
    if (metadata.kind === "string") return `!${quoteString(metadata.value)}`;
    if (metadata.kind === "constant") return this.#constants.printTyped(metadata.constant);
    if (isInline(metadata)) return this.#printBody(id);
    this.#assignNumbers(id);
    return this.print(id);
  }

  /** Prints each attachment with a leading `separator`. */
  printAttachments(attachments: readonly Attachment[], separator: string): string {
    return sortAttachments(this.#context, attachments)
      .map(({ kind, node }) => `${separator}!${printMetadataName(kind)} ${this.print(node)}`)
      .join("");
  }

  /** Yields the definition line of each numbered node. */
  *printDefinitions(): Generator<string> {
    for (const [id, number] of this.#numbers) yield `!${number} = ${this.#printBody(id)}\n`;
  }

  #assignNumbers(root: MetadataId): void {
    const pending = [root];
    for (let given = pending.pop(); given !== undefined; given = pending.pop()) {
      const id = this.#uniquer.getCanonicalId(given);
      if (id === NO_METADATA || this.#numbers.has(id)) continue;
      const metadata = this.#context.metadata.get(id);
      if (metadata.kind === "string" || metadata.kind === "constant" || isInline(metadata)) continue;
      this.#numbers.set(id, this.#numbers.size);
      for (const operand of metadata.operands.toReversed()) pending.push(operand);
    }
  }

  #printBody(id: MetadataId): string {
    const node = this.#context.metadata.get(id);
    if (node.kind !== "tuple" && node.kind !== "debug") return this.print(id);
    const body =
      node.kind === "tuple"
        ? `!{${node.operands.map(this.#operands.print).join(", ")}}`
        : printDebugNode(this.#context, node, this.#operands);
    return node.distinct && !isInline(node) ? `distinct ${body}` : body;
  }
}
