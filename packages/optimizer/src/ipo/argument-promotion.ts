// ArgumentPromotion: if a local function only loads up to `MAX_PARTS` values through a pointer parameter, callers pass
// those values instead. Unused pointer arguments are dropped too. The old parameter stays, unused, and the new
// parameters are appended.
import {
  type Body,
  BodyEditor,
  createLazy,
  type DefinedFunction,
  findAttribute,
  getElement,
  getReferences,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type SymbolId,
  type TypeId,
  withBody,
} from "@lto-sim/ir";
import { computePostOrderSccs } from "../analysis/call-graph-sccs.ts";
import { findCallsToDefinitions } from "../analysis/call-sites.ts";
import { getCfg } from "../analysis/cfg.ts";
import { isUndefOrPoison } from "../analysis/constant-folding.ts";
import { findArgumentTrackedFunctions, getDefinition } from "../analysis/definitions.ts";
import {
  getCallMemoryEffects,
  hasFnAttr,
  hasSideEffects,
  isUnorderedAccess,
  MemoryEffects,
} from "../analysis/memory-effects.ts";
import { PointerAnalysis } from "../analysis/pointer-analysis.ts";
import { getPointerUses, visitPointerUses } from "../analysis/ptr-use-visitor.ts";
import type { OptimizerTuning } from "../analysis/target-tuning.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import { allowPoisonInCallee, passPoison } from "../utils/poison-arguments.ts";

const MAX_PARTS = 2;

interface ArgumentPart {
  readonly parameter: Instruction;
  readonly offset: number;
  readonly type: TypeId;
  readonly loads: Instruction[];
}

interface Promotion {
  readonly signature: TypeId;
  /** The pointer parameters for which callers now pass poison. */
  readonly dropped: readonly Instruction[];
  readonly parts: readonly (ArgumentPart & { readonly detail: number })[];
}

/** What an argument points to. A parameter's kind is the minimum over all call sites. */
const PointeeKind = { Unknown: 0, Variable: 1, Alloca: 2, Undefined: 3 } as const;

function classifyArguments(
  module: Module,
  trackedFunctions: ReadonlySet<SymbolId>,
  trustsAllocas: boolean,
): Map<SymbolId, number[]> {
  const pointeeKinds = new Map<SymbolId, number[]>();
  for (const fn of module.getDefinedFunctions()) {
    const body = fn.body();
    const getPointers = createLazy(() => new PointerAnalysis(module, body));
    for (const call of findCallsToDefinitions(module, body)) {
      const symbol = body.getCalleeSymbol(call);
      if (symbol === undefined || !trackedFunctions.has(symbol)) continue;
      const kinds = body.getOperands(call).map((operand, index) => {
        if (isConstant(operand) && isUndefOrPoison(module.context, operand))
          return pointeeKinds.get(symbol)?.[index] ?? PointeeKind.Undefined;
        if (module.context.types.getAddressSpace(body.getValueType(operand)) === undefined) return PointeeKind.Unknown;
        const { base } = getPointers().decomposePointer(operand);
        const isVariable = isConstant(base) && body.context.constants.get(base).kind === "global";
        const allocaKind = trustsAllocas ? PointeeKind.Alloca : PointeeKind.Variable;
        const kind = getPointers().isAlloca(base)
          ? allocaKind
          : isVariable
            ? PointeeKind.Variable
            : PointeeKind.Unknown;
        return Math.min(kind, pointeeKinds.get(symbol)?.[index] ?? kind);
      });
      pointeeKinds.set(symbol, kinds);
    }
  }
  return pointeeKinds;
}

/** Indexed by instruction: whether memory may be written on a path from the entry to it. */
function findWrittenBefore(module: Module, body: Body): Uint8Array {
  const cfg = getCfg(body);
  const written = new Uint8Array(body.size);
  const mayWriteMemory = (id: Instruction): boolean =>
    body.op(id) === Op.Call
      ? (getCallMemoryEffects(module, body, id) & MemoryEffects.Writes) !== 0
      : body.op(id) > Op.Call && hasSideEffects(module, body, id);
  for (let sweep = cfg.hasCycle() ? 2 : 1; sweep > 0; sweep--) {
    for (const block of cfg.order) {
      let isWritten = getElement(cfg.predecessors, block).some((from) => written[cfg.terminator(from)]);
      for (let id = cfg.firstInstruction(block); id <= cfg.terminator(block); id++) {
        written[id] = Number(isWritten);
        isWritten ||= mayWriteMemory(id);
      }
    }
  }
  return written;
}

/** findArgParts */
function findArgumentParts(module: Module, fn: DefinedFunction, pointeeKinds: readonly number[]): ArgumentPart[] {
  const body = fn.body();
  const getWrittenBefore = createLazy(() => findWrittenBefore(module, body));
  const isAlwaysExecuted = (load: Instruction): boolean =>
    getCfg(body).getBlock(load) === 0 &&
    getReferences(body).calls.every((call) => call > load || hasFnAttr(module, body, call, "willreturn"));
  const findParameterParts = (parameter: Instruction): ArgumentPart[] => {
    const parts = new Map<number, ArgumentPart>();
    for (const { kind, user, offset } of visitPointerUses(module, body, getPointerUses(body, parameter))) {
      if (kind !== "load" || offset === undefined || !isUnorderedAccess(body, user)) return [];
      // findArgParts does not look through an addrspacecast.
      if (body.getValueType(body.operand(user, 0)) !== body.type(parameter)) return [];
      const part = parts.get(offset) ?? { parameter, offset, type: body.type(user), loads: [] };
      part.loads.push(user);
      if (part.type !== body.type(user) || parts.set(offset, part).size > MAX_PARTS) return [];
    }
    const attribute = findAttribute(fn.attributes.parameters[parameter], "dereferenceable");
    const dereferenceableBytes = pointeeKinds[parameter]
      ? Infinity
      : attribute?.kind === "integer"
        ? Number(attribute.value)
        : 0;
    const canHoist = ({ offset, type, loads }: ArgumentPart): boolean =>
      (offset + module.layout.getStoreSize(type) <= dereferenceableBytes || loads.some(isAlwaysExecuted)) &&
      (pointeeKinds[parameter] === PointeeKind.Alloca || loads.every((load) => !getWrittenBefore()[load]));
    return parts.values().every(canHoist) ? [...parts.values()] : [];
  };
  const { types } = module.context;
  const { parameters, variadic } = types.signature(fn.valueType);
  return variadic
    ? []
    : parameters.flatMap((type, index) =>
        types.get(type).kind === "pointer" ? findParameterParts(index as Instruction) : [],
      );
}

function findUnusedPointers({ context: { types } }: Module, body: Body): Instruction[] {
  const parameters = Array.from({ length: body.argumentCount }, (_, index) => index as Instruction);
  return parameters.filter(
    (parameter) => types.get(body.type(parameter)).kind === "pointer" && !body.operands.includes(parameter),
  );
}

function promoteFunction(
  module: Module,
  fn: DefinedFunction,
  parts: readonly ArgumentPart[],
  unused: readonly Instruction[],
): Promotion {
  if (parts.length === 0) return { signature: fn.valueType, dropped: unused, parts: [] };
  const { types } = module.context;
  const body = fn.body();
  const editor = new BodyEditor(body);
  for (const { type, loads } of parts) {
    const parameter = editor.insertBefore(body.entry, { op: Op.Argument, type });
    for (const load of loads) {
      editor.replaceAllUses(load, parameter);
      editor.erase(load);
    }
  }
  const { result, parameters } = types.signature(fn.valueType);
  const signature = types.function(result, [...parameters, ...parts.map(({ type }) => type)]);
  module.set(withBody({ ...fn, valueType: signature }, editor.finish()));
  const dropped = [...unused, ...parts.map(({ parameter }) => parameter)];
  return {
    signature,
    dropped,
    parts: parts.map((part) => ({ ...part, detail: body.detail(getElement(part.loads, 0)) })),
  };
}

function updateCalls(
  module: Module,
  fn: DefinedFunction,
  promotions: ReadonlyMap<SymbolId | undefined, Promotion>,
): void {
  const { constants, types } = module.context;
  const body = fn.body();
  const calls = findCallsToDefinitions(module, body).filter((call) => promotions.has(body.getCalleeSymbol(call)));
  if (calls.length === 0) return;
  const editor = new BodyEditor(body);
  for (const call of calls) {
    const { signature, dropped, parts } = promotions.get(body.getCalleeSymbol(call)) as Promotion;
    const operands = body.getOperands(call);
    const values = parts.map(({ parameter, offset, type, detail }) => {
      const pointer = body.operand(call, parameter);
      const gep = {
        op: Op.GetElementPtr,
        type: body.getValueType(pointer),
        operands: [pointer, constants.i32(offset)],
        auxType: types.i8,
      };
      const address = offset === 0 ? pointer : editor.insertBefore(call, gep);
      return editor.insertBefore(call, { op: Op.Load, type, operands: [address], detail });
    });
    editor.redefine(call, {
      op: body.op(call),
      type: body.type(call),
      operands: operands.toSpliced(body.getCallArgumentCount(call), 0, ...values),
      auxType: signature,
      detail: body.detail(call),
    });
    for (const parameter of dropped) passPoison(editor, call, parameter);
  }
  module.set(withBody(fn, editor.finish()));
}

export function promoteArguments(module: Module, tuning: OptimizerTuning): boolean {
  const pointeeKinds = classifyArguments(
    module,
    findArgumentTrackedFunctions(module),
    tuning.promotesUnmodifiedArguments,
  );
  const promotions = new Map<SymbolId, Promotion>();
  for (const scc of pointeeKinds.size > 0 ? computePostOrderSccs(module) : []) {
    const updateSccCalls = (applied: ReadonlyMap<SymbolId, Promotion>): void => {
      if (applied.size > 0) for (const symbol of scc) updateCalls(module, getDefinition(module, symbol), applied);
    };
    updateSccCalls(promotions);
    if (!scc.some((symbol) => pointeeKinds.has(symbol))) continue;
    const functions = scc.map((symbol) => getDefinition(module, symbol));
    const isCycle = functions.some((fn) => scc.length > 1 || getReferences(fn.body()).symbols.includes(fn.symbol));
    const sccPromotions = new Map<SymbolId, Promotion>();
    for (const fn of functions) {
      const kinds = pointeeKinds.get(fn.symbol);
      if (!kinds || !isOptimizable(fn)) continue;
      const parts = isCycle ? [] : findArgumentParts(module, fn, kinds);
      const unused = findUnusedPointers(module, fn.body()).filter(
        (parameter) => kinds[parameter] !== PointeeKind.Undefined,
      );
      if (parts.length + unused.length > 0) sccPromotions.set(fn.symbol, promoteFunction(module, fn, parts, unused));
    }
    if (isCycle) updateSccCalls(sccPromotions);
    for (const [symbol, promotion] of sccPromotions) promotions.set(symbol, promotion);
  }
  for (const [symbol, { dropped }] of promotions)
    for (const parameter of dropped) allowPoisonInCallee(module, symbol, parameter);
  return promotions.size > 0;
}
