// Memory effects and other side effects of instructions.
import {
  type AttributeSet,
  encodeAlignment,
  findAttribute,
  Flag,
  getCalledFunction,
  getOrdering,
  type GlobalFunction,
  hasAttribute,
  type Instruction,
  type InstructionView,
  isCall,
  isTerminator,
  memoizeWeakly,
  type Module,
  Op,
  packMemoryDetail,
  UNORDERED,
} from "@lto-sim/ir";

/** Masks of the `memory` attribute, which has a read bit and a write bit for each kind of memory. */
export const MemoryEffects = { Reads: 0x555, Writes: 0xaaa, Arguments: 0x3, Inaccessible: 0xc, Any: 0xfff } as const;

/** The `detail` of a simple load or store that assumes no alignment. */
export const UNALIGNED = packMemoryDetail(encodeAlignment(1));

/** Frequently queried function attributes, encoded in the bits above `MemoryEffects`. */
// oxfmt-ignore
const AttributeBit = {
  willreturn: 1 << 12, nounwind: 1 << 13, convergent: 1 << 14, noinline: 1 << 15, alwaysinline: 1 << 16,
  noduplicate: 1 << 17, returns_twice: 1 << 18, noreturn: 1 << 19, cold: 1 << 20,
} as const;
const ATTRIBUTE_BITS = new Map<string, number>(Object.entries(AttributeBit));
const ALWAYS_RETURNS = AttributeBit.willreturn | AttributeBit.nounwind;

export function getDeclaredMemoryEffects(attributes: AttributeSet | undefined): number {
  const attribute = findAttribute(attributes, "memory");
  return attribute?.kind === "integer" ? Number(attribute.value) & MemoryEffects.Any : MemoryEffects.Any;
}

function computeAttributeMask(attributes: AttributeSet): number {
  const flags = attributes.filter(({ kind }) => kind === "flag");
  return flags.reduce((mask, { name }) => mask | (ATTRIBUTE_BITS.get(name) ?? 0), getDeclaredMemoryEffects(attributes));
}

const getCallSiteMask = memoizeWeakly(computeAttributeMask);
const getCalleeMask = memoizeWeakly(computeAttributeMask);

function getCallAttributeMask(module: Module, code: InstructionView, call: Instruction): number {
  const callSiteMask = getCallSiteMask(code.getCallSite(call).attributes.function);
  const callee = getCalledFunction(module, code, call);
  if (!callee) return callSiteMask;
  const calleeMask = getCalleeMask(callee.attributes.function);
  return ((callSiteMask | calleeMask) & ~MemoryEffects.Any) | (callSiteMask & calleeMask);
}

/** Returns the `MemoryEffects` bits that both the call site and the callee allow. */
export function getCallMemoryEffects(module: Module, code: InstructionView, call: Instruction): number {
  return getCallAttributeMask(module, code, call) & MemoryEffects.Any;
}

/** CallBase::hasFnAttr */
export function hasFnAttr(module: Module, code: InstructionView, call: Instruction, attribute: string): boolean {
  const bit = ATTRIBUTE_BITS.get(attribute);
  if (bit !== undefined) return (getCallAttributeMask(module, code, call) & bit) !== 0;
  return (
    hasAttribute(code.getCallSite(call).attributes.function, attribute) ||
    hasAttribute(getCalledFunction(module, code, call)?.attributes.function, attribute)
  );
}

/** Whether `call` accesses no memory, always returns and is not convergent, so identical calls can be merged. */
export function isCseCandidate(module: Module, code: InstructionView, call: Instruction): boolean {
  return (
    (getCallAttributeMask(module, code, call) & (MemoryEffects.Any | ALWAYS_RETURNS | AttributeBit.convergent)) ===
    ALWAYS_RETURNS
  );
}

const getFamily = memoizeWeakly(({ name }: GlobalFunction): string => /^llvm\.([^.]+)/.exec(name)?.[1] ?? "");

/**
 * Returns the name component after `llvm.`, such as `memcpy` or `amdgcn`, or "" if `instruction` calls no intrinsic.
 */
export function getIntrinsicFamily(module: Module, code: InstructionView, instruction: Instruction): string {
  const callee = code.op(instruction) === Op.Call ? getCalledFunction(module, code, instruction) : undefined;
  return callee && !callee.body ? getFamily(callee) : "";
}

/** Returns "" unless `instruction` is a direct call. */
export function getCalleeName(module: Module, code: InstructionView, instruction: Instruction): string {
  return isCall(code.op(instruction)) ? (getCalledFunction(module, code, instruction)?.name ?? "") : "";
}

/** Classifies a non-volatile `memcpy`, `memmove` or `memset`. Its operands are destination, source and length. */
export function getMemoryIntrinsicKind(
  module: Module,
  code: InstructionView,
  instruction: Instruction,
): "copy" | "fill" | undefined {
  const family = getIntrinsicFamily(module, code, instruction);
  const kind = family === "memset" ? "fill" : family === "memcpy" || family === "memmove" ? "copy" : undefined;
  return kind && code.getIntegerValue(code.operand(instruction, 3)) === 0 ? kind : undefined;
}

export function isVolatile(code: InstructionView, access: Instruction): boolean {
  return (code.flags(access) & Flag.Volatile) !== 0;
}

/** Whether the load or store `access` is neither volatile nor ordered. */
export function isUnorderedAccess(code: InstructionView, access: Instruction): boolean {
  return !isVolatile(code, access) && getOrdering(code.detail(access)) <= UNORDERED;
}

/** The negation of wouldInstructionBeTriviallyDead: whether `instruction` must be kept even if it has no uses. */
export function hasSideEffects(module: Module, code: InstructionView, instruction: Instruction): boolean {
  const op = code.op(instruction);
  if (op === Op.Load) return !isUnorderedAccess(code, instruction);
  if (op === Op.Call)
    return (
      (getCallAttributeMask(module, code, instruction) & (ALWAYS_RETURNS | MemoryEffects.Writes)) !== ALWAYS_RETURNS
    );
  return (
    isTerminator(op) ||
    op === Op.Store ||
    (op >= Op.Fence && op <= Op.AtomicRmw) ||
    op === Op.Va_Arg ||
    (op >= Op.LandingPad && op <= Op.CatchPad)
  );
}
