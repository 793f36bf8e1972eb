/**
 * Operands are in LLVM's in-memory order. `aux` is the instruction's auxiliary type, and `detail` its extra number.
 *
 * | Op                         | Operands                                                 | aux            | detail       |
 * |----------------------------|----------------------------------------------------------|----------------|--------------|
 * | Argument, Label            | none                                                     |                |              |
 * | Br                         | target; or condition, if true, if false                  |                |              |
 * | Switch                     | value, default, then pairs of constant and label         |                |              |
 * | IndirectBr                 | address, labels                                          |                |              |
 * | Phi                        | pairs of value and label                                 |                |              |
 * | Call, Invoke, CallBr       | arguments, bundle operands, labels (normal first), callee| function type  | call site    |
 * | Alloca                     | element count                                            | allocated type | memoryDetail |
 * | Load                       | pointer                                                  |                | memoryDetail |
 * | Store                      | value, pointer                                           |                | memoryDetail |
 * | AtomicRmw                  | pointer, value                                           |                | memoryDetail |
 * | CmpXchg                    | pointer, expected, new                                   |                | memoryDetail |
 * | Fence                      | none                                                     |                | memoryDetail |
 * | GetElementPtr              | pointer, indices                                         | source type    |              |
 * | ICmp, FCmp                 | left, right                                              |                | predicate    |
 * | Select                     | condition, if true, if false                             |                |              |
 * | ExtractValue, InsertValue  | aggregate, (value,) indices as i32 constants             |                |              |
 * | ShuffleVector              | left, right, mask as a constant                          |                |              |
 * | LandingPad                 | clauses; an array-typed one is a filter                  |                |              |
 * | CatchSwitch                | parent, unwind label if `Flag.Unwinds`, handlers         |                |              |
 * | CatchPad, CleanupPad       | parent, arguments                                        |                |              |
 * | CatchRet, CleanupRet       | pad, label (none: to the caller)                         |                |              |
 */
// oxfmt-ignore
export const Op = {
  Argument: 0, Label: 1,
  Ret: 2, Br: 3, Switch: 4, IndirectBr: 5, Resume: 6, Unreachable: 7, CleanupRet: 8, CatchRet: 9, CatchSwitch: 10,
  Invoke: 11, CallBr: 12, Call: 13,
  FNeg: 14,
  Add: 15, FAdd: 16, Sub: 17, FSub: 18, Mul: 19, FMul: 20, UDiv: 21, SDiv: 22, FDiv: 23, URem: 24, SRem: 25, FRem: 26,
  Shl: 27, LShr: 28, AShr: 29, And: 30, Or: 31, Xor: 32,
  Alloca: 33, Load: 34, Store: 35, GetElementPtr: 36, Fence: 37, CmpXchg: 38, AtomicRmw: 39,
  Trunc: 40, ZExt: 41, SExt: 42, FPToUI: 43, FPToSI: 44, UIToFP: 45, SIToFP: 46, FPTrunc: 47, FPExt: 48,
  PtrToInt: 49, IntToPtr: 50, BitCast: 51, AddrSpaceCast: 52, PtrToAddr: 53,
  ICmp: 54, FCmp: 55, Phi: 56, Select: 57, Va_Arg: 58, ExtractElement: 59, InsertElement: 60, ShuffleVector: 61,
  ExtractValue: 62, InsertValue: 63, LandingPad: 64, CleanupPad: 65, CatchPad: 66, Freeze: 67,
} as const;
export type Op = (typeof Op)[keyof typeof Op];

/** The `.ll` spelling of each opcode, indexed by opcode. */
export const OP_NAMES: readonly string[] = Object.keys(Op).map((name) => name.toLowerCase());

export const isTerminator = (op: Op): boolean => op >= Op.Ret && op <= Op.CallBr;
export const isCall = (op: Op): boolean => op >= Op.Invoke && op <= Op.Call;
export const isBinary = (op: Op): boolean => op >= Op.Add && op <= Op.Xor;
/** A fence, cmpxchg or atomicrmw. Loads and stores are atomic only by their ordering. */
export const isAlwaysAtomic = (op: Op): boolean => op >= Op.Fence && op <= Op.AtomicRmw;
/** Casts are in the order of their bitcode numbers. */
export const isCast = (op: Op): boolean => op >= Op.Trunc && op <= Op.PtrToAddr;

// oxfmt-ignore
export const Flag = {
  Reassoc: 1 << 0, NoNaNs: 1 << 1, NoInfs: 1 << 2, NoSignedZeros: 1 << 3,
  AllowReciprocal: 1 << 4, Contract: 1 << 5, ApproxFunc: 1 << 6,
  Fast: (1 << 7) - 1,
  /** `NoSignedWrap` on a getelementptr is `nusw`, which is always set together with `InBounds`. */
  NoUnsignedWrap: 1 << 7, NoSignedWrap: 1 << 8, InBounds: 1 << 9,
  Exact: 1 << 10, Disjoint: 1 << 11, NonNegative: 1 << 12, SameSign: 1 << 13,
  Volatile: 1 << 14, Weak: 1 << 15,
  Tail: 1 << 16, MustTail: 1 << 17, NoTail: 1 << 18,
  InAlloca: 1 << 19, SwiftError: 1 << 20, Cleanup: 1 << 21, Unwinds: 1 << 22,
  /** Shares a bit with `Weak`, which only a cmpxchg has, because an instruction has room for 23 flags. */
  Elementwise: 1 << 15,
} as const;

/** LLVM's numbers, which bitcode stores. */
// oxfmt-ignore
export const FloatPredicate = {
  false: 0, oeq: 1, ogt: 2, oge: 3, olt: 4, ole: 5, one: 6, ord: 7,
  uno: 8, ueq: 9, ugt: 10, uge: 11, ult: 12, ule: 13, une: 14, true: 15,
} as const;
// oxfmt-ignore
export const IntegerPredicate = {
  eq: 32, ne: 33, ugt: 34, uge: 35, ult: 36, ule: 37, sgt: 38, sge: 39, slt: 40, sle: 41,
} as const;

/** Indexed by bitcode encoding. */
export const ORDERINGS = ["", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"] as const;
export const UNORDERED = ORDERINGS.indexOf("unordered");
/** Indexed by bitcode encoding. */
// oxfmt-ignore
export const ATOMIC_OPERATIONS = [
  "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
  "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum", "fmaximumnum", "fminimumnum",
] as const;

/**
 * Packs a memory instruction's `detail`. `alignCode` is log2(alignment) + 1, as in bitcode, and 0 only for a fence.
 * `scope` indexes `Context.syncScopes` and is ignored if `ordering` is 0.
 */
export function packMemoryDetail(
  alignCode: number,
  ordering = 0,
  scope = 0,
  failureOrdering = 0,
  operation = 0,
): number {
  return alignCode | (ordering << 6) | (failureOrdering << 9) | (operation << 12) | (scope << 17);
}

export const encodeAlignment = (alignment: number): number => Math.log2(alignment) + 1;
export const getAlignCode = (detail: number): number => detail & 63;
// A lookup, since `**` is a slow library call in V8.
const ALIGNMENTS = Array.from({ length: 64 }, (_, code) => 2 ** (code - 1));
export const getAlignment = (detail: number): number => ALIGNMENTS[getAlignCode(detail)] as number;
export const withAlignment = (detail: number, alignment: number): number => (detail & ~63) | encodeAlignment(alignment);
export const getOrdering = (detail: number): number => (detail >> 6) & 7;
export const getFailureOrdering = (detail: number): number => (detail >> 9) & 7;
export const getAtomicOperation = (detail: number): number => (detail >> 12) & 31;
export const getSyncScope = (detail: number): number => detail >>> 17;
