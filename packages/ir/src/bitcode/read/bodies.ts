import { Body } from "../../model/body.ts";
import { Op } from "../../model/opcodes.ts";
import { expandRemovedExpressions } from "../../upgrade/expressions.ts";
import { BlockId, DEBUG_RECORD_CODES, FunctionCode } from "../codes.ts";
import { throwUnsupported } from "../errors.ts";
import { type Block, END, SUB_BLOCK } from "../stream/cursor.ts";
import { AnnotationReader } from "./annotations.ts";
import { BodyBuilder } from "./body-builder.ts";
import { CallReader } from "./calls.ts";
import { readConstants } from "./constants.ts";
import * as read from "./instructions.ts";
import type { MetadataBlock } from "./metadata.ts";
import type { ReaderState } from "./reader-state.ts";
import type { TypeInfo } from "./type-info.ts";

/** Decodes the function blocks of one file, one at a time. */
export class BodyReader {
  private readonly source: ReaderState;
  private readonly body: BodyBuilder;
  private readonly annotations: AnnotationReader;
  private readonly calls: CallReader;

  constructor(source: ReaderState, metadata: MetadataBlock, keepsLocations: boolean) {
    this.source = source;
    this.body = new BodyBuilder(source);
    this.annotations = new AnnotationReader(this.body, metadata, keepsLocations);
    this.calls = new CallReader(this.body, this.annotations);
  }

  readBody(block: Block, signature: TypeInfo): Body {
    const { source, body } = this;
    body.startBody(signature.members);
    this.annotations.startBody();
    this.calls.clearBundles();
    this.readRecords(block, signature.inner);
    const argumentCount = signature.members.length;
    const { rows, operands } = body.finishBody();
    const { notes, attachments, hasDebugInfo } = this.annotations.finishBody();
    const decoded = new Body(source.context, { argumentCount, rows, operands, notes, attachments, hasDebugInfo });
    return source.hasRemovedExpressions ? expandRemovedExpressions(decoded) : decoded;
  }

  private readRecords(block: Block, result: TypeInfo): void {
    const { body } = this;
    const cursor = body.cursor.open(block);
    for (let code = cursor.next(); code !== END; code = cursor.next()) {
      body.startRecord();
      // The comparisons run sequentially, so they are ordered by record frequency.
      if (code === FunctionCode.Binary) read.readBinary(body);
      else if (code === FunctionCode.Gep) read.readGep(body);
      else if (code === FunctionCode.Call) this.calls.readCall();
      else if (code === FunctionCode.Load) read.readLoad(body, false);
      else if (code === FunctionCode.Cast) read.readCast(body);
      else if (code === FunctionCode.Br) read.readBr(body);
      else if (code === FunctionCode.Store) read.readStore(body, false);
      else if (code === FunctionCode.Compare) read.readCompare(body);
      else if (code === FunctionCode.Phi) read.readPhi(body);
      else if (code === FunctionCode.Ret) read.readRet(body, result);
      else this.readUncommonRecord(code);
    }
  }

  private readUncommonRecord(code: number): void {
    const { body, annotations, calls } = this;
    // oxfmt-ignore
    switch (code) {
      case FunctionCode.Location: return annotations.readLocation();
      case FunctionCode.LocationAgain: return annotations.repeatLocation();
      case FunctionCode.SimpleDebugValue: return annotations.readRecord("value", true);
      case DEBUG_RECORD_CODES.value: return annotations.readRecord("value", false);
      case FunctionCode.ExtractElement: return read.readExtractElement(body);
      case FunctionCode.InsertElement: return read.readInsertElement(body);
      case FunctionCode.Select: return read.readSelect(body);
      case FunctionCode.Fence: return read.readFence(body);
      case FunctionCode.Shuffle: return read.readShuffle(body);
      case FunctionCode.Unary: return read.readUnary(body);
      case SUB_BLOCK: return this.readSubBlock(body.cursor.subBlock);
      case FunctionCode.BlockCount: return body.declareBlocks(body.readField());
      case FunctionCode.Alloca: return read.readAlloca(body);
      case FunctionCode.ExtractValue: return read.readExtractValue(body);
      case FunctionCode.InsertValue: return read.readInsertValue(body);
      case FunctionCode.Freeze: return read.readFreeze(body);
      case FunctionCode.Switch: return read.readSwitch(body);
      case FunctionCode.Unreachable: return read.emitVoid(body, Op.Unreachable);
      case FunctionCode.AtomicLoad: return read.readLoad(body, true);
      case FunctionCode.AtomicStore: return read.readStore(body, true);
      case FunctionCode.CmpXchg: return read.readCmpXchg(body);
      case FunctionCode.AtomicRmw: return read.readAtomicRmw(body);
      case DEBUG_RECORD_CODES.declare: return annotations.readRecord("declare", false);
      case DEBUG_RECORD_CODES.declare_value: return annotations.readRecord("declare_value", false);
      case DEBUG_RECORD_CODES.assign: return annotations.readRecord("assign", false);
      case DEBUG_RECORD_CODES.label: return annotations.readRecord("label", false);
      case FunctionCode.Bundle: return calls.readBundle();
      case FunctionCode.Invoke: return calls.readInvoke();
      case FunctionCode.CallBr: return calls.readCallBr();
      case FunctionCode.VaArg: return read.readVaArg(body);
      case FunctionCode.IndirectBr: return read.readIndirectBr(body);
      case FunctionCode.Resume: return read.readResume(body);
      case FunctionCode.LandingPad: return read.readLandingPad(body);
      case FunctionCode.CleanupRet: return read.readPadReturn(body, Op.CleanupRet);
      case FunctionCode.CatchRet: return read.readPadReturn(body, Op.CatchRet);
      case FunctionCode.CleanupPad: return read.readFuncletPad(body, Op.CleanupPad);
      case FunctionCode.CatchPad: return read.readFuncletPad(body, Op.CatchPad);
      case FunctionCode.CatchSwitch: return read.readCatchSwitch(body);
      case FunctionCode.BlockAddressUsers: return;
      default: throwUnsupported(`instruction record ${code} is unknown`);
    }
  }

  private readSubBlock(block: Block): void {
    if (block.id === BlockId.Constants) readConstants(this.source, block);
    else if (block.id === BlockId.Metadata) this.annotations.setMetadataBlock(block);
    else if (block.id === BlockId.Attachments) this.annotations.readAttachments(block);
    else if (block.id === BlockId.Names) this.annotations.readNames(block);
    else if (block.id !== BlockId.UseLists) this.source.skipFeature(`block ${block.id}`);
  }
}
