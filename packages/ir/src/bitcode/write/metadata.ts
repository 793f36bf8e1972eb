import { hasNoDanglingReference } from "../../analysis/references.ts";
import { DEBUG_NODE_SCHEMAS, type DebugScalar } from "../../model/debug-node-schemas.ts";
import { listDebugOperations, OPERATION_EXPRESSION } from "../../model/debug-operations.ts";
import { encodeDebugRecord } from "../../model/debug-records.ts";
import type { Global } from "../../model/globals.ts";
import { type ConstantId, type MetadataId, NO_METADATA } from "../../model/ids.ts";
import type { Attachment, DebugNode, Metadata, MetadataTable } from "../../model/metadata.ts";
import type { Module } from "../../model/module.ts";
import { growArray } from "../../support/collections.ts";
import { BlockId, MetadataCode } from "../codes.ts";
import { FIRST_ABBREVIATION } from "../stream/format.ts";
import { BitWriter, createAbbreviation, createBlobOp, createLiteralOp, createVbrOp } from "../stream/writer.ts";
import type { ConstantEnumerator } from "./constants.ts";
import type { TypeEnumerator } from "./types.ts";

const UNNUMBERED = -1;

/** Numbers all metadata that is reachable from a module. All of it is emitted in the module-level block. */
export class MetadataEnumerator {
  count = 0;
  private readonly module: Module;
  private readonly table: MetadataTable;
  private readonly constants: ConstantEnumerator;
  private readonly types: TypeEnumerator;
  /** Indexed by ID: 0 if unvisited, then UNNUMBERED, and finally the number plus one unless it is emitted as null. */
  private numbers: Int32Array = new Int32Array();
  // In emission order. LLVM's reader is fastest when only distinct nodes have forward references.
  private readonly strings: MetadataId[] = [];
  private readonly values: MetadataId[] = [];
  private readonly distinct: MetadataId[] = [];
  private readonly uniqued: MetadataId[] = [];

  constructor(module: Module, constants: ConstantEnumerator, types: TypeEnumerator) {
    this.module = module;
    this.table = module.context.metadata;
    this.constants = constants;
    this.types = types;
  }

  getNumber(id: MetadataId): number {
    return this.getNumberOrNull(id) - 1;
  }

  /** Returns the number of `id` plus one, or 0 for null (getMetadataOrNullID). */
  getNumberOrNull(id: MetadataId): number {
    return id === NO_METADATA ? 0 : Math.max(this.numbers[id]!, 0);
  }

  enumerateMetadata(root: MetadataId): void {
    if (root !== NO_METADATA && !this.isVisited(root)) this.enumeratePostOrder(root);
  }

  /** Enumerates from `root` in post-order. A negative stack entry is a node whose operands have been visited. */
  private enumeratePostOrder(root: MetadataId): void {
    const stack: number[] = [root];
    for (let top = stack.pop(); top !== undefined; top = stack.pop()) {
      const id = (top < 0 ? ~top : top) as MetadataId;
      if (top >= 0 && this.isVisited(id)) continue;
      const metadata = this.table.get(id);
      this.numbers[id] = UNNUMBERED;
      if (metadata.kind === "string") this.strings.push(id);
      else if (metadata.kind === "constant") this.enumerateValue(id, metadata.constant);
      else if (top < 0) (metadata.distinct ? this.distinct : this.uniqued).push(id);
      else {
        stack.push(~id);
        for (const operand of metadata.operands) if (operand !== NO_METADATA) stack.push(operand);
      }
    }
  }

  enumerateAttachments(attachments: readonly Attachment[]): void {
    for (let index = 0; index < attachments.length; index++) this.enumerateMetadata(attachments[index]!.node);
  }

  assignNumbers(): void {
    for (const ids of [this.strings, this.values, this.distinct, this.uniqued]) {
      for (const id of ids) this.numbers[id] = ++this.count;
    }
  }

  write(out: BitWriter, globals: readonly Global[]): void {
    out.emitBlock(BlockId.Metadata, 3, () => {
      this.writeStrings(out);
      for (const ids of [this.values, this.distinct, this.uniqued]) {
        for (const id of ids) this.writeRecord(out, this.table.get(id));
      }
      for (const [name, nodes] of this.module.namedMetadata) {
        out.emitStringRecord(MetadataCode.Name, [name]);
        out.emitRecord(
          MetadataCode.NamedNode,
          nodes.map((node) => this.getNumber(node)),
        );
      }
      const { attachmentKinds } = this.module.context;
      globals.forEach((global, number) => {
        const record = [number];
        for (const { kind, node } of getModuleLevelAttachments(global))
          record.push(attachmentKinds.intern(kind), this.getNumber(node));
        if (record.length > 1) out.emitRecord(MetadataCode.GlobalAttachment, record);
      });
    });
  }

  /** Also grows `numbers`, because lazy loading adds entries to the context's table. */
  private isVisited(id: MetadataId): boolean {
    if (id >= this.numbers.length) this.numbers = growArray(this.numbers, this.table.count);
    return this.numbers[id] !== 0;
  }

  /** As in LLVM, metadata does not keep a global alive: a reference to a deleted global becomes null. */
  private enumerateValue(id: MetadataId, constant: ConstantId): void {
    if (!hasNoDanglingReference(this.module, constant)) return;
    this.constants.enumerateConstant(constant);
    this.values.push(id);
  }

  private writeStrings(out: BitWriter): void {
    if (this.strings.length === 0) return;
    const texts = this.strings
      .map((id) => this.table.get(id))
      .map((node) => (node.kind === "string" ? node.value : ""));
    const lengths = new BitWriter();
    for (const text of texts) lengths.emitVbr(text.length, 6);
    const lengthBytes = lengths.finish();
    out.emitAbbreviation(
      createAbbreviation(createLiteralOp(MetadataCode.Strings), createVbrOp(6), createVbrOp(6), createBlobOp()),
    );
    out.emitAbbreviationId(FIRST_ABBREVIATION);
    out.emitVbr(texts.length, 6);
    out.emitVbr(lengthBytes.length, 6);
    out.emitBlob(Buffer.concat([lengthBytes, Buffer.from(texts.join(""), "latin1")]));
  }

  private writeRecord(out: BitWriter, metadata: Metadata): void {
    const encodeReference = (operand: MetadataId): number => this.getNumberOrNull(operand);
    if (metadata.kind === "constant") {
      const { type } = this.module.context.constants.get(metadata.constant);
      out.emitRecord(MetadataCode.Value, [this.types.getNumber(type), this.constants.getNumber(metadata.constant)]);
    } else if (metadata.kind === "tuple") {
      out.emitRecord(
        metadata.distinct ? MetadataCode.DistinctTuple : MetadataCode.Tuple,
        metadata.operands.map(encodeReference),
      );
    } else if (metadata.kind === "debug") {
      const shape = DEBUG_NODE_SCHEMAS.get(metadata.name)!;
      const record =
        metadata.name === OPERATION_EXPRESSION
          ? [shape.header, ...this.encodeOperations(metadata)]
          : encodeDebugRecord(shape, metadata, { reference: encodeReference, getSize: this.getSize });
      out.emitRecord(shape.code, record);
    }
  }

  /** ModuleBitcodeWriter::writeOneDIOpToRecord in ROCm's fork. */
  private encodeOperations(node: DebugNode): DebugScalar[] {
    return listDebugOperations(this.table, node)!.flatMap(({ kind, numbers, constant }) => {
      if (constant === undefined) return [kind.code, ...numbers];
      const type = this.types.getNumber(this.module.context.constants.getType(constant));
      return [kind.code, type, ...(kind.operand === "constant" ? [this.constants.getNumber(constant)] : numbers)];
    });
  }

  private readonly getSize = (id: MetadataId): DebugScalar | undefined => {
    if (id === NO_METADATA) return 0;
    const size = this.table.get(id);
    const constant = size.kind === "constant" ? this.module.context.constants.get(size.constant) : undefined;
    return constant?.kind === "integer" && constant.value >= 0 ? constant.value : undefined;
  };
}

/** Returns the attachments emitted in the module's metadata block; a function definition's are in its own block. */
export function getModuleLevelAttachments(global: Global): readonly Attachment[] {
  return global.kind === "variable" || (global.kind === "function" && !global.body) ? global.attachments : [];
}
