import type { DebugOperand } from "../../model/body.ts";
import type { CallSite } from "../../model/context.ts";
import { Flag, Op } from "../../model/opcodes.ts";
import { BUNDLE_METADATA, CallBit, INVOKE_EXPLICIT_TYPE, MAX_CALLING_CONVENTION } from "../codes.ts";
import { throwMalformed, throwUnsupported } from "../errors.ts";
import type { AnnotationReader } from "./annotations.ts";
import type { BodyBuilder } from "./body-builder.ts";
import { checkOperands } from "./instructions.ts";
import { FUNCTION, POINTER, type TypeInfo, VARIADIC } from "./type-info.ts";

const NO_LABELS: readonly number[] = [];

/** Reads the call records of one file and the operand bundle records that precede them. */
export class CallReader {
  private readonly body: BodyBuilder;
  private readonly annotations: AnnotationReader;
  /** Cache of call sites without bundles or labels, indexed by calling convention, then attribute list. */
  private readonly simpleCallSites: (Int32Array | undefined)[] = [];
  private bundles: CallSite["bundles"][number][] = [];
  private bundleOperands: number[] = [];

  constructor(body: BodyBuilder, annotations: AnnotationReader) {
    this.body = body;
    this.annotations = annotations;
  }

  /** Discards pending bundles, so that a finished or failed body does not leak them into the next. */
  clearBundles(): void {
    this.bundles = [];
    this.bundleOperands = [];
  }

  readBundle(): void {
    const { body, bundleOperands } = this;
    const tag = body.source.bundleTags[body.readField()] ?? throwMalformed("invalid operand bundle tag ID");
    const start = bundleOperands.length;
    while (body.remaining > 0) {
      if (body.cursor.at(body.fieldIndex) === BUNDLE_METADATA) {
        body.fieldIndex++;
        this.readMetadataOperand();
      } else body.readValueTypePair();
      bundleOperands.push(body.pop());
    }
    this.bundles.push({ tag, operandCount: bundleOperands.length - start });
  }

  readCall(): void {
    const { body } = this;
    const attributes = body.readField();
    const bits = body.readField();
    let flags = bits & CallBit.FastMath ? body.readFlags(Op.Call) : 0;
    if (bits & CallBit.NoTail) flags |= Flag.NoTail;
    else if (bits & CallBit.MustTail) flags |= Flag.MustTail;
    else if (bits & CallBit.Tail) flags |= Flag.Tail;
    if ((bits & CallBit.ExplicitType) === 0) throwUnsupported("call record without an explicit function type");
    this.readCalleeAndArguments(Op.Call, flags, attributes, bits >> 1, NO_LABELS);
  }

  readInvoke(): void {
    const { body } = this;
    const attributes = body.readField();
    const bits = body.readField();
    if ((bits & INVOKE_EXPLICIT_TYPE) === 0) throwUnsupported("call record without an explicit function type");
    const labels = [body.getTargetReference(body.readField()), body.getTargetReference(body.readField())];
    this.readCalleeAndArguments(Op.Invoke, 0, attributes, bits, labels);
  }

  readCallBr(): void {
    const { body } = this;
    const attributes = body.readField();
    const bits = body.readField();
    const labels = [body.getTargetReference(body.readField())];
    for (let count = body.readField(); count > 0; count--) labels.push(body.getTargetReference(body.readField()));
    this.readCalleeAndArguments(Op.CallBr, 0, attributes, bits >> 1, labels);
  }

  /** Reads the fields from the function type onward, which call, invoke and callbr encode identically. */
  private readCalleeAndArguments(
    op: Op,
    flags: number,
    attributes: number,
    conventionBits: number,
    labels: readonly number[],
  ): void {
    const { body } = this;
    const signature = body.readType(FUNCTION);
    checkOperands(body.readValueTypePair().isScalar(POINTER));
    const callee = body.pop();
    const { debugIntrinsics } = body.source;
    if (debugIntrinsics.size > 0 && op === Op.Call && debugIntrinsics.has(callee)) {
      return this.readDebugIntrinsic(debugIntrinsics.get(callee)!);
    }
    this.readArguments(signature);
    const callingConvention = conventionBits & MAX_CALLING_CONVENTION;
    let site: number;
    if (this.bundles.length === 0 && labels.length === 0) site = this.getSimpleCallSite(attributes, callingConvention);
    else {
      site = this.addCallSite(attributes, callingConvention, labels.length);
      body.reserveOperands(this.bundleOperands.length + labels.length + 1);
      for (const reference of [...this.bundleOperands, ...labels]) body.add(reference);
      this.clearBundles();
    }
    body.add(callee);
    body.emitInstruction(op, flags, signature.inner, signature.id, site);
  }

  private readArguments(signature: TypeInfo): void {
    const { body } = this;
    const parameters = signature.members;
    for (let index = 0; index < parameters.length; index++) {
      const type = parameters[index]!;
      if (type === body.types.metadata) this.readMetadataOperand();
      else if (type === body.types.label) body.readLabel();
      else body.readValue(type);
    }
    checkOperands(body.remaining === 0 || signature.hasTrait(VARIADIC));
    while (body.remaining > 0) body.readValueTypePair();
  }

  /** Metadata operands are encoded relative to the value count, like value operands. */
  private readMetadataNumber(): number {
    return this.body.values.count - this.body.readField();
  }

  private readMetadataOperand(): void {
    const { body } = this;
    const metadata = this.annotations.metadata.getId(this.readMetadataNumber());
    const constant = body.source.context.constants.intern({ kind: "metadata", type: body.types.metadata.id, metadata });
    body.add(body.addConstantReference(constant));
  }

  /** Reads an `llvm.dbg.*` call, the representation of debug records before LLVM 19. */
  private readDebugIntrinsic(name: string): void {
    const { body, annotations } = this;
    body.dropInstruction();
    if (!body.source.context.preservesFullIr) return;
    const operands: DebugOperand[] = [];
    while (body.remaining > 0) operands.push(annotations.metadata.readDebugOperand(this.readMetadataNumber()));
    annotations.deferDebugIntrinsic(name, operands);
  }

  private getSimpleCallSite(attributes: number, callingConvention: number): number {
    const sites = (this.simpleCallSites[callingConvention] ??= new Int32Array(
      this.body.source.attributeLists.length + 1,
    ));
    return (sites[attributes] ||= this.addCallSite(attributes, callingConvention, 0));
  }

  private addCallSite(list: number, callingConvention: number, labelCount: number): number {
    const { source } = this.body;
    const attributes = source.getAttributeList(list);
    return source.context.callSites.add({ callingConvention, attributes, bundles: this.bundles.slice(), labelCount });
  }
}
