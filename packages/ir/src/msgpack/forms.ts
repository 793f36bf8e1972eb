/** All fields of an instruction except its operands. A module has few distinct forms, and each is stored once. */
import type { Body } from "../model/body.ts";
import type { ByteString } from "../model/byte-string.ts";
import type { CallSite, Context } from "../model/context.ts";
import type { Instruction, TypeId } from "../model/ids.ts";
import * as opcodes from "../model/opcodes.ts";
import {
  ATOMIC_OPERATIONS,
  Flag,
  FloatPredicate,
  IntegerPredicate,
  isCall,
  Op,
  OP_NAMES,
  ORDERINGS,
} from "../model/opcodes.ts";
import {
  byteString,
  type Codec,
  convertCodec,
  createEnumCodec,
  createOptionalListCodec,
  flag,
  makeOptional,
  throwInvalid,
} from "./codec.ts";

export interface InstructionForm {
  readonly op: Op;
  readonly flags: number;
  readonly type: TypeId;
  readonly auxType: TypeId;
  readonly predicate?: string;
  readonly alignment?: number;
  readonly ordering?: (typeof ORDERINGS)[number];
  readonly failureOrdering?: (typeof ORDERINGS)[number];
  readonly scope?: ByteString;
  readonly operation?: (typeof ATOMIC_OPERATIONS)[number];
  readonly elementwise?: boolean;
  readonly call?: CallSite;
}

// oxfmt-ignore
const FLAG_BITS = {
  reassoc: Flag.Reassoc, nnan: Flag.NoNaNs, ninf: Flag.NoInfs, nsz: Flag.NoSignedZeros, arcp: Flag.AllowReciprocal,
  contract: Flag.Contract, afn: Flag.ApproxFunc, nuw: Flag.NoUnsignedWrap, nsw: Flag.NoSignedWrap,
  inbounds: Flag.InBounds, exact: Flag.Exact, disjoint: Flag.Disjoint, nneg: Flag.NonNegative, samesign: Flag.SameSign,
  volatile: Flag.Volatile, weak: Flag.Weak, tail: Flag.Tail, musttail: Flag.MustTail, notail: Flag.NoTail,
  inalloca: Flag.InAlloca, swifterror: Flag.SwiftError, cleanup: Flag.Cleanup, unwinds: Flag.Unwinds,
};
const FLAG_NAMES = Object.keys(FLAG_BITS) as (keyof typeof FLAG_BITS)[];
const MEMORY_OPS: readonly Op[] = [Op.Alloca, Op.Load, Op.Store, Op.Fence, Op.CmpXchg, Op.AtomicRmw];

export const flags: Codec<number> = convertCodec(
  createOptionalListCodec(createEnumCodec(FLAG_NAMES)),
  (names) => names.reduce((bits, name) => bits | FLAG_BITS[name], 0),
  (bits) => FLAG_NAMES.filter((name) => bits & FLAG_BITS[name]),
);

export const opcode: Codec<Op> = convertCodec(
  createEnumCodec(OP_NAMES),
  (name) => OP_NAMES.indexOf(name) as Op,
  (op) => OP_NAMES[op] as string,
);

export const formFields = {
  op: opcode,
  flags,
  predicate: makeOptional(createEnumCodec([...Object.keys(IntegerPredicate), ...Object.keys(FloatPredicate)])),
  ordering: makeOptional(createEnumCodec(ORDERINGS.slice(1))),
  failureOrdering: makeOptional(createEnumCodec(ORDERINGS.slice(1))),
  scope: makeOptional(byteString),
  operation: makeOptional(createEnumCodec(ATOMIC_OPERATIONS)),
  elementwise: makeOptional(flag),
};

const getPredicates = (op: Op): [string, number][] =>
  Object.entries(op === Op.ICmp ? IntegerPredicate : op === Op.FCmp ? FloatPredicate : {});

export function getInstructionForm(body: Body, instruction: Instruction): InstructionForm {
  const op = body.op(instruction);
  const detail = body.detail(instruction);
  const form = {
    op,
    flags: body.flags(instruction),
    type: body.type(instruction),
    auxType: body.getAuxType(instruction),
  };
  if (isCall(op)) return { ...form, call: body.getCallSite(instruction) };
  if (!MEMORY_OPS.includes(op))
    return { ...form, predicate: getPredicates(op).find(([, number]) => number === detail)?.[0] };
  const ordering = ORDERINGS[opcodes.getOrdering(detail)] || undefined;
  const isElementwise = op === Op.AtomicRmw && (form.flags & Flag.Elementwise) !== 0;
  return {
    ...form,
    flags: isElementwise ? form.flags & ~Flag.Elementwise : form.flags,
    elementwise: isElementwise || undefined,
    alignment: op === Op.Fence ? undefined : opcodes.getAlignment(detail),
    ordering,
    failureOrdering: ORDERINGS[opcodes.getFailureOrdering(detail)] || undefined,
    scope: ordering && body.context.syncScopes.names[opcodes.getSyncScope(detail)],
    operation: op === Op.AtomicRmw ? ATOMIC_OPERATIONS[opcodes.getAtomicOperation(detail)] : undefined,
  };
}

/** Encodes the opcode-specific fields of `form` as the IR model's instruction detail. */
export function encodeFormDetail(context: Context, form: InstructionForm): number {
  const { op, alignment, ordering = "", failureOrdering = "", scope = "", operation = "xchg" } = form;
  if (isCall(op)) return context.callSites.add(form.call ?? throwInvalid("call form is missing the key 'call'"));
  if (op === Op.ICmp || op === Op.FCmp) {
    return (
      getPredicates(op).find(([name]) => name === form.predicate)?.[1] ??
      throwInvalid(`invalid comparison predicate '${form.predicate ?? ""}'`)
    );
  }
  if (!MEMORY_OPS.includes(op)) return 0;
  return opcodes.packMemoryDetail(
    alignment === undefined ? 0 : opcodes.encodeAlignment(alignment),
    ORDERINGS.indexOf(ordering),
    ordering === "" ? 0 : context.syncScopes.intern(scope),
    ORDERINGS.indexOf(failureOrdering),
    ATOMIC_OPERATIONS.indexOf(operation),
  );
}
