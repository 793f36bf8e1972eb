// AMDGPUAtomicOptimizer performs an atomic in one lane for the whole wave, and broadcasts the result with
// readfirstlane. Older releases also apply this to types for which readfirstlane cannot be selected.
import {
  AddressSpace,
  ATOMIC_OPERATIONS,
  type Body,
  createLazy,
  type DefinedFunction,
  getAtomicOperation,
  getCalledFunction,
  getElement,
  getUseLists,
  type Instruction,
  isBinary,
  isCast,
  isConstant,
  isKernel,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import { getCfg, PointerAnalysis } from "@lto-sim/optimizer";

const COMBINED_OPERATIONS = new Set<string | undefined>("add sub and or xor max min umax umin".split(" "));
const COMBINED_ADDRESS_SPACES = new Set<number | undefined>([AddressSpace.Global, AddressSpace.Local]);
/** A load through a flat or private pointer is divergent. */
const PER_LANE_ADDRESS_SPACES = new Set<number | undefined>([AddressSpace.Flat, AddressSpace.Private]);
/** Includes the kernel id, which indexes every LDS lookup table. */
const UNIFORM_INTRINSIC = /^llvm\.amdgcn\.(workgroup\.id\.|lds\.kernel\.id$)/;

function propagatesUniformity(module: Module, body: Body, id: Instruction): boolean {
  const op = body.op(id);
  if (op === Op.Call) return UNIFORM_INTRINSIC.test(getCalledFunction(module, body, id)?.name ?? "");
  if (op === Op.Load)
    return !PER_LANE_ADDRESS_SPACES.has(body.context.types.getAddressSpace(body.getValueType(body.operand(id, 0))));
  if (op === Op.Br || op === Op.Switch) return true;
  return isBinary(op) || isCast(op) || op === Op.GetElementPtr || op === Op.ICmp || op === Op.Select;
}

/** UniformityAnalysis, without loop-carried values. Returns a predicate that is true for uniform values. */
function computeUniformity(module: Module, fn: DefinedFunction): (value: Value) => boolean {
  const body = fn.body();
  const flow = getCfg(body);
  const uniformFlags = new Uint8Array(body.size).fill(Number(isKernel(fn)), 0, body.argumentCount);
  for (const label of flow.labels) uniformFlags[label] = 1;
  const isUniform = (value: Value): boolean => isConstant(value) || uniformFlags[value] === 1;
  for (const block of flow.order) {
    // The edge is uniform if every terminator from `from` up to the immediate dominator of `block` is uniform.
    const isUniformEdge = (from: number): boolean => {
      if (flow.isRetreating(from, block)) return false;
      while (uniformFlags[flow.terminator(from)] === 1) {
        if (from === flow.getImmediateDominator(block)) return true;
        from = flow.getImmediateDominator(from);
      }
      return false;
    };
    const isUniformJoin = flow.phis(block).length > 0 && getElement(flow.predecessors, block).every(isUniformEdge);
    for (let id = flow.firstInstruction(block); id <= flow.terminator(block); id++) {
      const propagates = body.op(id) === Op.Phi ? isUniformJoin : propagatesUniformity(module, body, id);
      uniformFlags[id] = Number(propagates && body.getOperands(id).every(isUniform));
    }
  }
  return isUniform;
}

/** Returns true if the pass rewrites an atomic of 8 to `maxBits` bits in `fn` whose result is used. */
export function combinesNarrowAtomic(module: Module, fn: DefinedFunction, maxBits: number): boolean {
  const body = fn.body();
  const isUniform = createLazy(() => computeUniformity(module, fn));
  const pointerAnalysis = createLazy(() => new PointerAnalysis(module, body));
  // InferAddressSpaces runs earlier, so the underlying object's address space also counts.
  const isCombinedMemory = (pointer: Value): boolean =>
    [pointer, pointerAnalysis().decomposePointer(pointer).object].some((candidate) =>
      COMBINED_ADDRESS_SPACES.has(body.context.types.getAddressSpace(body.getValueType(candidate))),
    );
  for (let id = body.entry; id < body.size; id++) {
    if (body.op(id) !== Op.AtomicRmw || module.layout.getSizeInBits(body.type(id)) > maxBits) continue;
    const isCombined =
      COMBINED_OPERATIONS.has(ATOMIC_OPERATIONS[getAtomicOperation(body.detail(id))]) &&
      isCombinedMemory(body.operand(id, 0)) &&
      body.getOperands(id).every(isUniform());
    if (isCombined && getUseLists(body).isUsed(id)) return true;
  }
  return false;
}
