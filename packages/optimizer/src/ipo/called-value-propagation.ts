// CalledValuePropagation: attaches `!callees` to indirect calls with few possible targets. The splitter reads it.
import {
  type Body,
  type BodyEditor,
  buildCallGraph,
  compareNames,
  type ConstantId,
  createLazy,
  type DefinedFunction,
  getElement,
  type GlobalFunction,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type SymbolId,
  type Value,
  withAttachment,
} from "@lto-sim/ir";
import { findCallsToDefinitions, getDefinedCallee, getReturnedValues } from "../analysis/call-sites.ts";
import { findArgumentTrackedFunctions, hasExactDefinition } from "../analysis/definitions.ts";
import type { FunctionChangeTracker } from "../utils/function-change-tracker.ts";
import { ModuleEditor } from "../utils/module-editor.ts";

const MAX_TARGETS = 4;
/** A pointer with more source values is treated as overdefined. */
const MAX_SOURCES = 256;

type Source = readonly [fn: DefinedFunction, value: Value];

/** Returns the call sites of each function whose arguments can be tracked. */
function findCallers(module: Module): Map<SymbolId, [DefinedFunction, Instruction][]> {
  const trackedFunctions = findArgumentTrackedFunctions(module);
  const callers = new Map<SymbolId, [DefinedFunction, Instruction][]>();
  for (const fn of module.getDefinedFunctions()) {
    for (const call of findCallsToDefinitions(module, fn.body())) {
      const symbol = fn.body().getCalleeSymbol(call);
      if (symbol !== undefined && trackedFunctions.has(symbol))
        callers.getOrInsertComputed(symbol, () => []).push([fn, call]);
    }
  }
  return callers;
}

function findSources(
  module: Module,
  fn: DefinedFunction,
  value: Instruction,
  getCallers: () => ReturnType<typeof findCallers>,
): Source[] | undefined {
  const body = fn.body();
  const op = body.op(value);
  if (op === Op.Select) return [1, 2].map((index) => [fn, body.operand(value, index)]);
  if (op === Op.Phi)
    return body.getOperands(value).flatMap((input, index): Source[] => (index % 2 === 0 ? [[fn, input]] : []));
  if (op === Op.Argument)
    return getCallers()
      .get(fn.symbol)
      ?.map(([caller, call]) => [caller, caller.body().operand(call, value)]);
  const callee = getDefinedCallee(module, body, value);
  return callee && hasExactDefinition(callee)
    ? getReturnedValues(callee.body()).map((result) => [callee, result])
    : undefined;
}

function findCallTargets(
  module: Module,
  start: Source,
  getCallers: () => ReturnType<typeof findCallers>,
): GlobalFunction[] {
  const { constants } = module.context;
  const targets = new Set<GlobalFunction>();
  const seen = new Set<string>();
  const pending = [start];
  for (let index = 0; index < pending.length; index++) {
    const [fn, value] = getElement(pending, index);
    if (isConstant(value)) {
      const symbol = constants.getUnderlyingSymbol(value);
      const target = symbol === undefined ? undefined : module.get(symbol);
      if (target?.kind === "function") targets.add(target);
      else if (constants.get(value).kind !== "null") return [];
    } else if (!seen.has(`${fn.symbol} ${value}`)) {
      seen.add(`${fn.symbol} ${value}`);
      const sources = findSources(module, fn, value, getCallers);
      if (!sources || pending.length + sources.length > MAX_SOURCES) return [];
      pending.push(...sources);
    }
  }
  return targets.size > MAX_TARGETS ? [] : [...targets].sort((left, right) => compareNames(left.name, right.name));
}

/**
 * Returns a function that lists the possible targets of an indirect call, or none if unknown or above `MAX_TARGETS`.
 */
export function createTargetFinder(module: Module): (fn: DefinedFunction, call: Instruction) => GlobalFunction[] {
  const getCallers = createLazy(() => findCallers(module));
  return (fn, call) => {
    const pointer = fn.body().callee(call);
    return isConstant(pointer) ? [] : findCallTargets(module, [fn, pointer], getCallers);
  };
}

export function getCalleesMetadata(module: Module, body: Body, call: Instruction): GlobalFunction[] {
  const { constants, metadata } = module.context;
  const list = body.attachment(call, "callees");
  return (list === undefined ? [] : metadata.getConstantOperands(list)).flatMap((member) => {
    const symbol = constants.getUnderlyingSymbol(member);
    const target = symbol === undefined ? undefined : module.get(symbol);
    return target?.kind === "function" ? target : [];
  });
}

export function setCalleesMetadata(
  { context: { metadata }, notes }: BodyEditor,
  call: Instruction,
  addresses: readonly ConstantId[],
): void {
  const list = metadata.tuple(addresses.map((address) => metadata.constant(address)));
  const annotations = notes.get(call);
  notes.set(call, { ...annotations, attachments: withAttachment(annotations?.attachments ?? [], "callees", list) });
}

export function annotateCallees(module: Module, changeTracker: FunctionChangeTracker): boolean {
  const findTargets = createTargetFinder(module);
  const moduleEditor = new ModuleEditor(module, changeTracker);
  for (const { fn, indirectCalls } of buildCallGraph(module).nodes) {
    for (const call of indirectCalls) {
      const addresses = findTargets(fn, call).map((target) => module.getAddress(target));
      if (addresses.length > 0) setCalleesMetadata(moduleEditor.getRemovalEditor(fn), call, addresses);
    }
  }
  return moduleEditor.commitEdits({ keepsDeadOperands: true });
}
