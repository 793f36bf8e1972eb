// Infers the function attributes that allow deleting a call or forwarding a load across it.
import {
  type Attribute,
  type Body,
  type DefinedFunction,
  findAttribute,
  findReturnedParameter,
  getElement,
  getReferences,
  type GlobalFunction,
  hasAttribute,
  type Instruction,
  isCall,
  isConstant,
  isIntrinsic,
  type Module,
  Op,
  type SymbolId,
  type Value,
  withFunctionAttribute,
} from "@lto-sim/ir";
import { getReturnedValues } from "../analysis/call-sites.ts";
import { getCfg } from "../analysis/cfg.ts";
import { getDefinition, hasExactDefinition } from "../analysis/definitions.ts";
import {
  getCallMemoryEffects,
  getDeclaredMemoryEffects,
  hasFnAttr,
  hasSideEffects,
  isUnorderedAccess,
  MemoryEffects,
} from "../analysis/memory-effects.ts";
import { PointerAnalysis } from "../analysis/pointer-analysis.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";

const makeFlagAttribute = (name: string): Attribute => ({ kind: "flag", name });
const makeMemoryAttribute = (value: number): Attribute => ({ kind: "integer", name: "memory", value });

const PURE_INTRINSIC =
  /^llvm\.(abs|[su](min|max|add|sub|mul)|ct(pop|lz|tz)|fsh[lr]|bswap|bitreverse|expect|f(abs|ma|muladd|loor)|sqrt|m(in|ax)(num|imum)|copysign|ceil|trunc|r(int|ound)|exp2?|log(2|10)?|sin|cos|powi?|ldexp|vector\.reduce)\./;
const ARGMEM_INTRINSIC = /^llvm\.(lifetime|memcpy|memmove|memset)\./;

function addAttributes(module: Module, fn: GlobalFunction, added: readonly Attribute[]): boolean {
  if (added.length > 0) module.set({ ...fn, attributes: added.reduce(withFunctionAttribute, fn.attributes) });
  return added.length > 0;
}

/** Adds the attributes that LLVM's reader gives to intrinsics, which handwritten IR omits. */
export function addIntrinsicAttributes(module: Module, targetPure: RegExp): boolean {
  const unannotated = module
    .functions()
    .filter((fn) => isIntrinsic(fn) && !findAttribute(fn.attributes.function, "memory"));
  return (
    unannotated.filter((fn) => {
      const isPure = PURE_INTRINSIC.test(fn.name) || targetPure.test(fn.name);
      if (!isPure && !ARGMEM_INTRINSIC.test(fn.name)) return false;
      return addAttributes(module, fn, [
        makeFlagAttribute("willreturn"),
        makeFlagAttribute("nounwind"),
        makeMemoryAttribute(isPure ? 0 : MemoryEffects.Arguments),
      ]);
    }).length > 0
  );
}

/** checkFunctionMemoryAccess, reduced to whether `fn` reads or writes memory that is visible to its caller. */
function computeMemoryEffects(module: Module, fn: DefinedFunction, scc: ReadonlySet<SymbolId | undefined>): number {
  const body = fn.body();
  const pointers = new PointerAnalysis(module, body);
  const pointsToAlloca = (instruction: Instruction, index: number): boolean =>
    pointers.isAlloca(pointers.decomposePointer(body.operand(instruction, index)).object);
  const isPointer = (value: Value): boolean =>
    module.context.types.getAddressSpace(body.getValueType(value)) !== undefined;
  const passesOnlyAllocas = (call: Instruction): boolean =>
    body
      .getOperands(call)
      .slice(0, -1)
      .every((value, index) => !isPointer(value) || pointsToAlloca(call, index));
  let effects = 0;
  for (let id = body.entry; id < body.size && (effects & MemoryEffects.Writes) === 0; id++) {
    const op = body.op(id);
    if (op === Op.Load || op === Op.Store) {
      if (!isUnorderedAccess(body, id)) effects = MemoryEffects.Any;
      else if (!pointsToAlloca(id, op === Op.Load ? 0 : 1))
        effects |= op === Op.Load ? MemoryEffects.Reads : MemoryEffects.Any;
    } else if (isCall(op)) {
      const callEffects = scc.has(body.getCalleeSymbol(id)) ? 0 : getCallMemoryEffects(module, body, id);
      if (callEffects === 0 || ((callEffects & ~MemoryEffects.Arguments) === 0 && passesOnlyAllocas(id))) continue;
      effects |= callEffects & MemoryEffects.Writes ? MemoryEffects.Any : MemoryEffects.Reads;
    } else if (op > Op.CallBr && hasSideEffects(module, body, id)) effects = MemoryEffects.Any;
  }
  return effects;
}

/** Returns the opcodes of the exit terminators that are reachable without executing a call that matches `isAvoided`. */
function findReachableExits(body: Body, isAvoided: (call: Instruction) => boolean): Op[] {
  const cfg = getCfg(body);
  const avoided = new Set(
    getReferences(body)
      .calls.filter(isAvoided)
      .map((call) => cfg.getBlock(call)),
  );
  const reached = new Set([0]);
  const exits: Op[] = [];
  for (const block of reached) {
    if (avoided.has(block)) continue;
    const successors = getElement(cfg.successors, block);
    if (successors.length === 0) exits.push(body.op(cfg.terminator(block)));
    for (const next of successors) reached.add(next);
  }
  return exits;
}

/** canReturn. A call to `noReturnCallee` is treated as `noreturn`. */
export function canReturn(module: Module, body: Body, noReturnCallee?: SymbolId): boolean {
  const isNoReturnCall = (call: Instruction): boolean =>
    hasFnAttr(module, body, call, "noreturn") ||
    (noReturnCallee !== undefined && body.getCalleeSymbol(call) === noReturnCallee);
  return findReachableExits(body, isNoReturnCall).includes(Op.Ret);
}

/** addNoReturnAttrs and addColdAttrs */
function inferNoReturnAndCold(module: Module, fn: DefinedFunction): boolean {
  const body = fn.body();
  const lacksAttribute = (name: string): boolean => !hasAttribute(fn.attributes.function, name);
  const isColdCall = (call: Instruction): boolean => hasFnAttr(module, body, call, "cold");
  const isCold = getReferences(body).calls.some(isColdCall) && findReachableExits(body, isColdCall).length === 0;
  return addAttributes(module, fn, [
    ...(lacksAttribute("noreturn") && !canReturn(module, body) ? [makeFlagAttribute("noreturn")] : []),
    ...(lacksAttribute("cold") && lacksAttribute("hot") && isCold ? [makeFlagAttribute("cold")] : []),
  ]);
}

/** addArgumentReturnedAttrs */
function inferReturnedArgument(module: Module, fn: DefinedFunction): boolean {
  const body = fn.body();
  const [returned, ...others] = getReturnedValues(body);
  if (returned === undefined || isConstant(returned) || returned >= body.argumentCount || others.length > 0)
    return false;
  if (findReturnedParameter(fn.attributes) >= 0) return false;
  const parameters = Array.from({ length: body.argumentCount }, (_, index) => fn.attributes.parameters[index] ?? []);
  parameters[returned] = [...getElement(parameters, returned), makeFlagAttribute("returned")];
  module.set({ ...fn, attributes: { ...fn.attributes, parameters } });
  return true;
}

/** PostOrderFunctionAttrsPass, for the SCC `symbols`. */
export function inferAttributes(module: Module, symbols: readonly SymbolId[]): boolean {
  const functions = symbols.map((symbol) => getDefinition(module, symbol));
  if (!functions.every((fn) => hasExactDefinition(fn) && isOptimizable(fn))) return false;
  const returning = functions.filter((fn) => inferReturnedArgument(module, fn));
  const marked = symbols.filter((symbol) => inferNoReturnAndCold(module, getDefinition(module, symbol)));
  return inferPurity(module, symbols) || returning.length + marked.length > 0;
}

/** Infers `memory`, `willreturn` and `nounwind`, only if the SCC `symbols` writes no memory. */
function inferPurity(module: Module, symbols: readonly SymbolId[]): boolean {
  const functions = symbols.map((symbol) => getDefinition(module, symbol));
  const scc = new Set<SymbolId | undefined>(symbols);
  const effects = functions.reduce(
    (all, fn) => (all & MemoryEffects.Writes ? all : all | computeMemoryEffects(module, fn, scc)),
    0,
  );
  if (effects & MemoryEffects.Writes) return false;
  return (
    functions.filter((fn) => {
      const body = fn.body();
      const hasFunctionAttribute = (name: string): boolean => hasAttribute(fn.attributes.function, name);
      const allCallsHaveAttribute = (name: string): boolean =>
        getReferences(body).calls.every((call) => hasFnAttr(module, body, call, name));
      const declared = getDeclaredMemoryEffects(fn.attributes.function);
      const willReturn =
        hasFunctionAttribute("mustprogress") || (allCallsHaveAttribute("willreturn") && !getCfg(body).hasCycle());
      return addAttributes(module, fn, [
        ...((declared & effects) === declared ? [] : [makeMemoryAttribute(declared & effects)]),
        ...(!hasFunctionAttribute("willreturn") && willReturn ? [makeFlagAttribute("willreturn")] : []),
        ...(!hasFunctionAttribute("nounwind") && allCallsHaveAttribute("nounwind")
          ? [makeFlagAttribute("nounwind")]
          : []),
      ]);
    }).length > 0
  );
}
