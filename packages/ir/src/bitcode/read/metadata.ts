import type { DebugOperand } from "../../model/body.ts";
import type { ByteString } from "../../model/byte-string.ts";
import { type MetadataId, NO_METADATA, type Value } from "../../model/ids.ts";
import type { Attachment, Metadata } from "../../model/metadata.ts";
import { MetadataCode } from "../codes.ts";
import { throwMalformed, withErrorContext } from "../errors.ts";
import { Bitstream, type Block, Cursor, END } from "../stream/cursor.ts";
import { readDebugNode } from "./debug-nodes.ts";
import type { ReaderState } from "./reader-state.ts";

const STRING_LENGTH_WIDTH = 6;

/**
 * The metadata block of a module, or of a function with the module's block as `parent`. The constructor reads only the
 * record offsets, from the block's index if present; nodes are decoded lazily.
 */
export class MetadataBlock {
  /** Named metadata, with operands as the file's metadata numbers. */
  readonly named: [name: ByteString, nodes: Int32Array][] = [];
  /** Each record is a global's value number followed by (kind, node) pairs. */
  readonly globalAttachments: Int32Array[] = [];
  private readonly source: ReaderState;
  private readonly parent: MetadataBlock | undefined;
  private readonly cursor: Cursor;
  /** The file's metadata number of the first string, and its ID in the context. Nodes are numbered after strings. */
  private readonly start: number;
  private readonly firstId: MetadataId;
  private readonly offsets: Uint32Array;
  private stringCount = 0;
  private stringLengths: Uint8Array = new Uint8Array();
  private stringBytes: Buffer | undefined;
  private stringEnds: Uint32Array | undefined;

  constructor(source: ReaderState, block: Block | undefined, parent?: MetadataBlock) {
    this.source = source;
    this.parent = parent;
    this.start = parent ? parent.start + parent.count : 0;
    this.cursor = new Cursor(source.stream, block ?? source.stream.getTopLevelBlock());
    this.offsets = Uint32Array.from(block ? this.scanRecords() : []);
    this.cursor.shrinkBuffers();
    const loadMetadata = (index: number): Metadata => withErrorContext(source.origin, () => this.loadMetadata(index));
    this.firstId = source.context.metadata.reserve(this.count, loadMetadata);
  }

  private get count(): number {
    return this.stringCount + this.offsets.length;
  }

  getId(number: number): MetadataId {
    if (this.parent && number < this.start) return this.parent.getId(number);
    if (!(number >= this.start && number < this.start + this.count)) throwMalformed(`invalid metadata ID ${number}`);
    return (this.firstId + number - this.start) as MetadataId;
  }

  /** Decodes a field that stores a metadata number plus one, or 0 for null. */
  getIdOrNull(numberPlusOne: number): MetadataId {
    return numberPlusOne === 0 ? NO_METADATA : this.getId(numberPlusOne - 1);
  }

  /** Reads the (kind, node) pairs from `start` to `end`, skipping kinds that the context does not retain. */
  readAttachments(operands: ArrayLike<number>, start: number, end: number): Attachment[] {
    const attachments: Attachment[] = [];
    for (let index = start; index + 1 < end; index += 2) {
      const kind = this.source.attachmentKinds[operands[index]!];
      if (kind !== undefined) attachments.push({ kind, node: this.getId(operands[index + 1]!) });
    }
    return attachments;
  }

  /** Whether the retained pairs in `operands`, after the instruction index, equal `attachments`. */
  matchesAttachments(attachments: readonly Attachment[], operands: Int32Array, end: number): boolean {
    let count = 0;
    for (let index = 1; index + 1 < end; index += 2) {
      const kind = this.source.attachmentKinds[operands[index]!];
      if (kind === undefined) continue;
      const attachment = attachments[count++];
      if (attachment?.kind !== kind || attachment.node !== this.getId(operands[index + 1]!)) return false;
    }
    return count === attachments.length;
  }

  /** Reads metadata that may wrap function-local values. The values are returned as unresolved value numbers. */
  readDebugOperand(number: number): DebugOperand {
    const code = this.seekToRecord(number);
    const { cursor } = this.getOwningBlock(number);
    if (code === MetadataCode.Value) return { kind: "value", value: (cursor.at(1) >>> 0) as Value };
    if (code !== MetadataCode.ArgumentList) return { kind: "node", node: this.getId(number) };
    const values = cursor.getOperands().map((element) => {
      if (this.seekToRecord(element) !== MetadataCode.Value)
        throwMalformed(`DIArgList operand ${element} is not a value`);
      return (this.getOwningBlock(element).cursor.at(1) >>> 0) as Value;
    });
    return { kind: "list", values };
  }

  private getOwningBlock(number: number): MetadataBlock {
    return this.parent && number < this.start ? this.parent : this;
  }

  /** Reads the record of metadata `number` into the cursor of its owning block and returns the record code. */
  private seekToRecord(number: number): number {
    const block = this.getOwningBlock(number);
    const index = block.getId(number) - block.firstId;
    if (index < block.stringCount) return MetadataCode.Strings;
    block.cursor.seek(block.offsets[index - block.stringCount]!);
    return block.cursor.next();
  }

  /** Returns the bit offsets of the nodes. */
  private scanRecords(): number[] {
    const { cursor } = this;
    const offsets: number[] = [];
    for (;;) {
      const { offset } = cursor;
      const code = cursor.next();
      if (code === END) return offsets;
      if (code < 0) throwMalformed("unexpected sub-block in metadata block");
      if (code === MetadataCode.Strings) this.readStringsHeader(offsets.length);
      else if (code === MetadataCode.IndexOffset) this.readIndex(offsets);
      else if (code === MetadataCode.GlobalAttachment) this.globalAttachments.push(this.copyRecord());
      else if (code === MetadataCode.Name) {
        const name = cursor.getString();
        if (cursor.next() !== MetadataCode.NamedNode)
          throwMalformed("METADATA_NAME not followed by METADATA_NAMED_NODE");
        this.named.push([name, this.copyRecord()]);
      } else offsets.push(offset);
    }
  }

  private copyRecord(): Int32Array {
    return this.cursor.operands.slice(0, this.cursor.length);
  }

  private readStringsHeader(nodeCount: number): void {
    const { cursor } = this;
    const blob = cursor.getBlob();
    const lengthBytes = cursor.getNumber(1);
    if (
      this.stringCount + nodeCount > 0 ||
      lengthBytes > blob.length ||
      cursor.getNumber(0) * STRING_LENGTH_WIDTH > lengthBytes * 8
    ) {
      throwMalformed("invalid metadata strings record");
    }
    this.stringCount = cursor.at(0);
    this.stringLengths = blob.subarray(0, lengthBytes);
    this.stringBytes = blob.subarray(lengthBytes);
  }

  /** Skips the nodes and reads the index record after them, which holds their delta-encoded bit offsets. */
  private readIndex(offsets: number[]): void {
    const { cursor } = this;
    let { offset } = cursor;
    const indexOffset = offset + (cursor.at(0) >>> 0);
    if (cursor.at(1) !== 0 || indexOffset - offset > cursor.bitsLeft) throwMalformed("invalid metadata index offset");
    cursor.seek(indexOffset);
    if (cursor.next() !== MetadataCode.Index) throwMalformed(`expected METADATA_INDEX at bit offset ${indexOffset}`);
    for (let index = 0; index < cursor.length; index++) offsets.push((offset += cursor.at(index) >>> 0));
    if (offset > indexOffset) throwMalformed(`metadata index entry ${offset} exceeds the index offset ${indexOffset}`);
  }

  private getString(index: number): ByteString {
    const bytes = this.stringBytes!;
    if (!this.stringEnds) {
      const stream = new Bitstream(this.stringLengths);
      const lengths = new Cursor(stream, { ...stream.getTopLevelBlock(), start: 0 });
      const ends = new Uint32Array(this.stringCount);
      let end = 0;
      for (let string = 0; string < ends.length; string++) ends[string] = end += lengths.readVbr6();
      if (end > bytes.length) throwMalformed(`metadata strings need ${end} bytes; the blob has ${bytes.length}`);
      this.stringEnds = ends;
    }
    return bytes.toString("latin1", this.stringEnds[index - 1] ?? 0, this.stringEnds[index]);
  }

  private loadMetadata(index: number): Metadata {
    if (index < this.stringCount) return { kind: "string", value: this.getString(index) };
    const { cursor } = this;
    const code = this.seekToRecord(this.start + index);
    if (code === MetadataCode.Value)
      return { kind: "constant", constant: this.source.values.getConstant(cursor.at(1)) };
    if (code === MetadataCode.Tuple || code === MetadataCode.DistinctTuple) {
      const operands: MetadataId[] = [];
      for (let position = 0; position < cursor.length; position++) operands.push(this.getIdOrNull(cursor.at(position)));
      return { kind: "tuple", distinct: code === MetadataCode.DistinctTuple, operands };
    }
    return readDebugNode(this.source, cursor, code, (numberPlusOne) => this.getIdOrNull(numberPlusOne));
  }
}
