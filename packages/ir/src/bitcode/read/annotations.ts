import {
  type BodyData,
  type DebugOperand,
  type DebugRecord,
  type InstructionAnnotations,
  mapAnnotations,
  mapNotes,
} from "../../model/body.ts";
import { type Instruction, isConstant, type MetadataId, NO_METADATA, type Value } from "../../model/ids.ts";
import { type Attachment, NO_ATTACHMENTS } from "../../model/metadata.ts";
import { convertCallToDebugRecord } from "../../upgrade/debug-intrinsics.ts";
import { DEBUG_KIND, getDebugOperandOrder, MetadataCode, NameCode } from "../codes.ts";
import { throwMalformed } from "../errors.ts";
import { type Block, type Cursor, END } from "../stream/cursor.ts";
import type { BodyBuilder } from "./body-builder.ts";
import { MetadataBlock } from "./metadata.ts";

/** Reads the instruction annotations of a function: names, debug locations, attachments and debug records. */
export class AnnotationReader {
  private readonly body: BodyBuilder;
  private readonly preservesFullIr: boolean;
  private readonly keepsLocations: boolean;
  private readonly moduleMetadata: MetadataBlock;
  private functionBlock: Block | undefined = undefined;
  private functionMetadata: MetadataBlock | undefined = undefined;
  private notes = new Map<Instruction, InstructionAnnotations>();
  private attachments: readonly Attachment[] = NO_ATTACHMENTS;
  private hasDebugInfo = false;
  private hasRecords = false;
  private lastLocation = NO_METADATA;
  private pendingCall: { readonly name: string; readonly operands: readonly DebugOperand[] } | undefined = undefined;
  // Instructions with equal locations or attachments share one object.
  private readonly locations = new Map<string, MetadataId>();
  /** Keyed by the hash of the attachment record. */
  private readonly annotationsByHash = new Map<number, InstructionAnnotations>();

  constructor(body: BodyBuilder, moduleMetadata: MetadataBlock, keepsLocations: boolean) {
    this.keepsLocations = keepsLocations;
    this.body = body;
    this.preservesFullIr = body.source.context.preservesFullIr;
    this.moduleMetadata = moduleMetadata;
  }

  startBody(): void {
    this.functionBlock = this.functionMetadata = this.pendingCall = undefined;
    if (this.notes.size > 0) this.notes = new Map();
    this.attachments = NO_ATTACHMENTS;
    this.hasDebugInfo = this.hasRecords = false;
    this.lastLocation = NO_METADATA;
    if (this.locations.size > 0) this.locations.clear();
    if (this.annotationsByHash.size > 0) this.annotationsByHash.clear();
  }

  setMetadataBlock(block: Block): void {
    this.functionBlock = block;
  }

  /** The metadata in scope. The function's metadata block is scanned lazily. */
  get metadata(): MetadataBlock {
    if (!this.functionBlock) return this.moduleMetadata;
    return (this.functionMetadata ??= new MetadataBlock(this.body.source, this.functionBlock, this.moduleMetadata));
  }

  readLocation(): void {
    this.hasDebugInfo = true;
    if (!this.keepsLocations) return;
    const { cursor, source } = this.body;
    const operands = [this.metadata.getId(cursor.at(2) - 1), this.metadata.getIdOrNull(cursor.at(3))];
    const scalars = [0, 1, 4, 5, 6].map((index) => (index < cursor.length ? cursor.getNumber(index) : 0));
    this.lastLocation = this.locations.getOrInsertComputed(`${operands.join()} ${scalars.join()}`, () =>
      source.context.metadata.add({ kind: "debug", name: "DILocation", distinct: false, operands, scalars }),
    );
    this.repeatLocation();
  }

  /** Applies `lastLocation` to the last instruction. */
  repeatLocation(): void {
    const location = this.lastLocation;
    if (location === NO_METADATA) return;
    const row = this.body.getRow(this.body.instructionCount - 1);
    if (row >= 0) this.updateAnnotations(row, { location });
    else if (this.pendingCall) {
      const { name, operands } = this.pendingCall;
      const record = convertCallToDebugRecord(this.body.source.context, name, operands, location);
      this.addRecord(record ?? throwMalformed("invalid operands in debug intrinsic call"));
      this.pendingCall = undefined;
    }
  }

  /** Defers an `llvm.dbg.*` call until the following location record, then converts it to a debug record. */
  deferDebugIntrinsic(name: string, operands: readonly DebugOperand[]): void {
    this.pendingCall = { name, operands };
  }

  /**
   * Reads a debug record, which precedes its instruction in IR but follows it in bitcode. If `isSimple`, the last
   * operand is a relative value number instead of metadata.
   */
  readRecord(kind: DebugRecord["kind"], isSimple: boolean): void {
    if (!this.preservesFullIr) return;
    const { body, metadata } = this;
    const operands: DebugOperand[] = [];
    for (const position of getDebugOperandOrder(kind)) {
      const number = body.readField();
      const isLocationOperand = kind !== "label" && (position === 0 || position === 4);
      if (!isLocationOperand) operands[position] = { kind: "node", node: metadata.getId(number) };
      else if (isSimple) operands[position] = { kind: "value", value: ((body.values.count - number) >>> 0) as Value };
      else operands[position] = metadata.readDebugOperand(number);
    }
    this.addRecord({ kind, operands }, body.getRow(body.instructionCount - 1));
  }

  readNames(block: Block): void {
    if (!this.preservesFullIr) return;
    const { body } = this;
    const cursor = body.source.openBlock(block);
    for (let code = cursor.nextRecord(); code !== END; code = cursor.nextRecord()) {
      const named = body.resolveReference(
        code === NameCode.Label ? body.getLabelReference(cursor.at(0)) : cursor.at(0) >>> 0,
      );
      if (!isConstant(named)) this.updateAnnotations(named, { name: cursor.getString(1) });
    }
  }

  readAttachments(block: Block): void {
    const cursor = this.body.source.openBlock(block);
    for (let code = cursor.nextRecord(); code !== END; code = cursor.nextRecord()) {
      if (code !== MetadataCode.Attachment) continue;
      // An odd-length record starts with an instruction index; an even-length record applies to the function.
      const start = cursor.length & 1;
      if (start === 0 && cursor.getOptional(0) === DEBUG_KIND && cursor.length > 0) {
        this.hasDebugInfo = true;
        if (this.keepsLocations && !this.preservesFullIr) {
          this.attachments = [{ kind: "dbg", node: this.metadata.getId(cursor.at(1)) }];
          continue;
        }
      }
      if (!this.hasRetainedAttachment(cursor, start)) continue;
      if (start === 0) this.attachments = this.metadata.readAttachments(cursor.operands, 0, cursor.length);
      else this.addAttachments(this.body.getRow(cursor.at(0)), cursor);
    }
  }

  finishBody(): Pick<BodyData, "notes" | "attachments" | "hasDebugInfo"> {
    const { body, attachments, hasDebugInfo } = this;
    const resolveReference = (reference: Value): Value => body.resolveReference(reference);
    const notes = this.hasRecords
      ? mapNotes(this.notes, (annotations) => mapAnnotations(annotations, resolveReference))
      : this.notes;
    return { notes, attachments, hasDebugInfo };
  }

  private hasRetainedAttachment(cursor: Cursor, start: number): boolean {
    const kinds = this.body.source.attachmentKinds;
    for (let index = start; index < cursor.length; index += 2)
      if (kinds[cursor.operands[index]!] !== undefined) return true;
    return false;
  }

  private addAttachments(row: Instruction, cursor: Cursor): void {
    if (row < 0) return;
    const { operands, length } = cursor;
    let hash = 0;
    for (let index = 1; index < length; index++) hash = Math.imul(hash ^ operands[index]!, 0x9e3779b1) >> 2;
    let shared = this.annotationsByHash.get(hash);
    if (!shared || !this.metadata.matchesAttachments(shared.attachments!, operands, length)) {
      this.annotationsByHash.set(hash, (shared = { attachments: this.metadata.readAttachments(operands, 1, length) }));
    }
    this.updateAnnotations(row, shared);
  }

  private addRecord(record: DebugRecord, row = this.body.nextRow): void {
    if (row < 0) throwMalformed("debug record is not attached to an instruction");
    this.hasRecords = true;
    const records = this.notes.get(row)?.records as DebugRecord[] | undefined;
    if (records) records.push(record);
    else this.updateAnnotations(row, { records: [record] });
  }

  private updateAnnotations(row: Instruction, changes: InstructionAnnotations): void {
    const annotations = this.notes.get(row);
    this.notes.set(row, annotations ? Object.assign({}, annotations, changes) : changes);
  }
}
