// The properties of a module that a modelled pass must share with LLVM's pass. The instruction sequences may differ.
import {
  type AttributeSet,
  type Body,
  findReturnedParameter,
  getCalledFunction,
  getReferences,
  type Global,
  type GlobalFunction,
  hasAttribute,
  type Instruction,
  isConstant,
  isLocal,
  type Module,
  Op,
  type SymbolId,
  type TypeId,
  type Value,
} from "@lto-sim/ir";
import { getDeclaredMemoryEffects, MemoryEffects } from "../src/analysis/memory-effects.ts";
import { getCalleesMetadata } from "../src/ipo/called-value-propagation.ts";

/** One line of properties for each global, by name. */
export type ModuleSummary = Record<string, string>;

const getName = ({ name }: Global): string => name;

const formatList = (label: string, items: readonly (string | number)[]): string[] =>
  items.length > 0 ? [`${label} ${items.join(" ")}`] : [];

function formatType(module: Module, id: TypeId): string {
  const type = module.context.types.get(id);
  if (type.kind === "integer") return `i${type.bits}`;
  if (type.kind === "pointer") return type.addressSpace === 0 ? "ptr" : `ptr addrspace(${type.addressSpace})`;
  return type.kind === "void" ? "void" : `${type.kind} of ${module.layout.getStoreSize(id)} bytes`;
}

/** The model infers `willreturn` and `nounwind` only where they make a call removable: if it writes no memory. */
function listAttributes(attributes: AttributeSet): string[] {
  const memory = getDeclaredMemoryEffects(attributes);
  const filterPresent = (names: string[]) => names.filter((name) => hasAttribute(attributes, name));
  const pathAttributes = filterPresent(["noreturn", "cold"]);
  if (memory & MemoryEffects.Writes) return pathAttributes;
  return [
    memory === 0 ? "memory(none)" : "memory(read)",
    ...filterPresent(["willreturn", "nounwind"]),
    ...pathAttributes,
  ];
}

const isPoison = (module: Module, value: Value): boolean =>
  isConstant(value) && module.context.constants.get(value).kind === "poison";

/**
 * LLVM deletes a dead parameter of a local function. The model keeps it in the signature and leaves it unused or passes
 * poison, so the summary omits such parameters on both sides.
 */
function isParameterLive(module: Module, fn: GlobalFunction, index: number): boolean {
  if (!fn.body || !isLocal(fn)) return true;
  const passedValues = module.getDefinedFunctions().flatMap((caller) => {
    const body = caller.body();
    const calls = getReferences(body).calls.filter((call) => body.getCalleeSymbol(call) === fn.symbol);
    return calls.map((call) => body.operand(call, index));
  });
  if (passedValues.length === 0) return true;
  return fn.body().operands.includes(index) && !passedValues.every((value) => isPoison(module, value));
}

/** Likewise for the result: where LLVM changes the return type of a local function to `void`, the model returns poison. */
function isResultLive(module: Module, fn: GlobalFunction): boolean {
  if (!fn.body || !isLocal(fn)) return true;
  const body = fn.body();
  return !body.findByOpcode(Op.Ret).every((ret) => body.getOperands(ret).every((value) => isPoison(module, value)));
}

function summarizeBody(module: Module, body: Body): string[] {
  const { calls, addressed } = getReferences(body);
  const getSymbolName = (symbol: SymbolId) => getName(module.get(symbol)!);
  const formatCallee = (call: Instruction): string => {
    const symbol = body.getCalleeSymbol(call);
    if (symbol !== undefined) return getSymbolName(symbol);
    return `indirect(${getCalleesMetadata(module, body, call).map(getName).toSorted().join()})`;
  };
  const formatCall = (call: Instruction): string => {
    const callee = getCalledFunction(module, body, call);
    const values = body
      .getOperands(call)
      .slice(0, body.getCallArgumentCount(call))
      .filter((_, index) => !callee || isParameterLive(module, callee, index));
    return `${formatCallee(call)}(${values.map((value) => body.getIntegerValue(value) ?? "_").join()})`;
  };
  const formatCount = (label: string, op: Op) => formatList(label, [body.findByOpcode(op).length].filter(Boolean));
  const returnedConstants = body
    .findByOpcode(Op.Ret)
    .flatMap((instruction) => body.getOperands(instruction))
    .flatMap((value) => body.getIntegerValue(value) ?? []);
  return [
    ...formatList("calls", calls.map(formatCall).toSorted()),
    ...formatList("uses", addressed.map(getSymbolName).toSorted()),
    ...formatCount("allocas", Op.Alloca),
    ...formatCount("loads", Op.Load),
    ...formatCount("stores", Op.Store),
    ...formatList("returns", returnedConstants),
  ];
}

function summarizeFunction(module: Module, fn: GlobalFunction): string[] {
  const { result, parameters } = module.context.types.signature(fn.valueType);
  const parameterTypes = parameters
    .filter((_, index) => isParameterLive(module, fn, index))
    .map((type) => formatType(module, type))
    .join(", ");
  const resultType = isResultLive(module, fn) ? formatType(module, result) : "void";
  return [
    `${fn.body ? "define" : "declare"} ${fn.linkage} ${resultType} (${parameterTypes})`,
    ...formatList("attributes", listAttributes(fn.attributes.function)),
    ...formatList(
      "returned parameter",
      [findReturnedParameter(fn.attributes)].filter((index) => index >= 0),
    ),
    ...(fn.body ? summarizeBody(module, fn.body()) : []),
  ];
}

function summarizeGlobal(module: Module, global: Global): string {
  if (global.kind === "function") return summarizeFunction(module, global).join("; ");
  if (global.kind !== "variable") return `${global.linkage} ${global.kind}`;
  const kind = global.constant ? "constant" : "global";
  const alignment = global.alignment ? `, align ${global.alignment}` : "";
  return `${global.linkage} addrspace(${global.addressSpace}) ${kind} ${formatType(module, global.valueType)}${alignment}`;
}

/** Summarizes the globals of `module`: linkage, type, attributes, calls, memory accesses and constant returns. */
export function summarizeModule(module: Module): ModuleSummary {
  return Object.fromEntries(
    Array.from(module.globals(), (global) => [getName(global), summarizeGlobal(module, global)]),
  );
}
