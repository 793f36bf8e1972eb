// IPSCCP: propagates constants and ranges into the parameters of tracked functions, and from return values to callers.
import {
  type AttributeSet,
  type Body,
  BodyEditor,
  createLazy,
  type DefinedFunction,
  findAttribute,
  getElement,
  getReferences,
  hasAttribute,
  type Instruction,
  isConstant,
  type Module,
  Op,
  type SymbolId,
  type TypeId,
} from "@lto-sim/ir";
import { computePostOrderSccs } from "../analysis/call-graph-sccs.ts";
import { findCallsToDefinitions, getDefinedCallee } from "../analysis/call-sites.ts";
import { isUndefOrPoison } from "../analysis/constant-folding.ts";
import { computeConvexHull, getSignedMax, getSignedMin, makeSingleRange } from "../analysis/constant-range.ts";
import { findArgumentTrackedFunctions, getDefinition, hasExactDefinition } from "../analysis/definitions.ts";
import { NOT_NULL } from "../analysis/dom-conditions.ts";
import type { OptimizerTuning, SimplifierTuning } from "../analysis/target-tuning.ts";
import { foldFunction } from "../scalar/fold-function.ts";
import { FoldLevel, type LatticeValue } from "../scalar/fold-state.ts";
import { type FunctionChangeTracker, replaceBody } from "../utils/function-change-tracker.ts";
import { ModuleEditor } from "../utils/module-editor.ts";
import { allowPoisonInCallee, RETURN_INDEX, returnPoison } from "../utils/poison-arguments.ts";
import { foldConstantVariables } from "./global-opt.ts";

/**
 * After this many visits, a function's changing parameters become overdefined, since recursion could widen them
 * forever.
 */
const WIDENING_LIMIT = 3;
/** A newly known return value can make further arguments constant, so the solver is repeated. */
const MAX_ITERATIONS = 3;

const isInformative = ({ constant, range, fields }: LatticeValue): boolean =>
  (constant ?? range ?? fields) !== undefined;

function mergeLatticeValues(module: Module, left: LatticeValue | undefined, right: LatticeValue): LatticeValue {
  const isUndefValue = ({ constant }: LatticeValue): boolean =>
    constant !== undefined && isUndefOrPoison(module.context, constant);
  if (!left || (isUndefValue(left) && !isUndefValue(right))) return right;
  if (isUndefValue(right) || (left.constant !== undefined && left.constant === right.constant)) return left;
  if (left.fields && right.fields) {
    const fields = left.fields.map((field, index) => mergeLatticeValues(module, field, right.fields?.[index] ?? {}));
    return left.constant === undefined && fields.every((field, index) => field === left.fields?.[index])
      ? left
      : { fields };
  }
  if (left.fields) return {};
  if (left.range === NOT_NULL && right.range === NOT_NULL) return left;
  if (left.range === NOT_NULL || right.range === NOT_NULL) return {};
  const range = computeConvexHull(left.range, right.range);
  const isSame =
    range && left.range
      ? getSignedMin(range) === getSignedMin(left.range) && getSignedMax(range) === getSignedMax(left.range)
      : range === left.range;
  return isSame && left.constant === undefined && (left.range?.length ?? 1) === 1 ? left : { range };
}

function withRangeAttribute(attributes: AttributeSet, { constant, range }: LatticeValue, bits: number): AttributeSet {
  if (!range?.length || constant !== undefined) return attributes;
  const name = range === NOT_NULL ? "nonnull" : "range";
  if (hasAttribute(attributes, name)) return attributes;
  if (range === NOT_NULL) return [...attributes, { kind: "flag", name }];
  const [low, high] = [getSignedMin(range), getSignedMax(range)];
  if (high - low + 1 >= 2 ** bits) return attributes;
  const bounds = { lower: BigInt(low), upper: BigInt.asIntN(bits, BigInt(high) + 1n) };
  return [...attributes, { kind: "ranges", name, bits, ranges: [bounds] }];
}

/** What folding a function found. It still holds in a later iteration if `facts` are the same. */
interface FoldResult {
  /** The function, and the lattice values of its parameters and of its callees' results. */
  readonly facts: string;
  readonly calls: [callee: SymbolId, operands: readonly LatticeValue[]][];
  returned?: LatticeValue;
}

/**
 * Optimistic solver: starts from untracked functions, and derives the others' parameters from executable calls only.
 */
class SccpSolver {
  readonly bodies = new Map<SymbolId, Body>();
  /** Return values by function, which callers use in the next iteration. */
  readonly returnValues = new Map<SymbolId, LatticeValue>();
  readonly #module: Module;
  readonly #tuning: SimplifierTuning;
  readonly #changeTracker: FunctionChangeTracker;
  readonly #trackedFunctions: ReadonlySet<SymbolId>;
  readonly #results: ReadonlyMap<SymbolId, LatticeValue>;
  readonly #foldResults: Map<Body, FoldResult>;
  readonly #parameters = new Map<SymbolId, LatticeValue[]>();
  readonly #visits = new Map<SymbolId, number>();
  #scc: ReadonlySet<SymbolId> = new Set();
  #pending = new Set<SymbolId>();

  constructor(
    module: Module,
    tuning: SimplifierTuning,
    changeTracker: FunctionChangeTracker,
    results: ReadonlyMap<SymbolId, LatticeValue>,
    foldResults: Map<Body, FoldResult>,
  ) {
    this.#module = module;
    this.#tuning = tuning;
    this.#changeTracker = changeTracker;
    this.#results = results;
    this.#foldResults = foldResults;
    this.#trackedFunctions = findArgumentTrackedFunctions(module);
  }

  /** Requires that all callers outside `scc` have been solved. */
  solveScc(scc: readonly SymbolId[]): void {
    this.#scc = new Set(scc);
    this.#pending = new Set(
      scc.filter((symbol) => !this.#trackedFunctions.has(symbol) || this.#parameters.has(symbol)),
    );
    for (const symbol of this.#pending) {
      this.#pending.delete(symbol);
      this.#visits.set(symbol, (this.#visits.get(symbol) ?? 0) + 1);
      this.bodies.set(symbol, this.#visit(getDefinition(this.#module, symbol)));
    }
  }

  /** inferArgAttributes: keeps the parameter ranges for later passes, which can fold more with them. */
  addParameterAttributes(): boolean {
    const module = this.#module;
    let changed = false;
    for (const [symbol, values] of this.#parameters) {
      const fn = getDefinition(module, symbol);
      const body = fn.body();
      const previous = values.map((_, index) => fn.attributes.parameters[index] ?? []);
      const getBits = (index: number): number => module.context.types.getScalarBits(body.type(index as Instruction));
      const parameters = values.map((value, index) =>
        withRangeAttribute(getElement(previous, index), value, getBits(index)),
      );
      if (parameters.every((attributes, index) => attributes === previous[index])) continue;
      module.set({ ...fn, attributes: { ...fn.attributes, parameters } });
      this.#changeTracker.recordNewFacts(body);
      changed = true;
    }
    return changed;
  }

  #visit(fn: DefinedFunction): Body {
    const body = fn.body();
    const parameters = this.#parameters.get(fn.symbol)?.slice();
    const hasKnownParameters = parameters?.some(isInformative);
    if (!hasKnownParameters && !this.#changeTracker.mayFold(this.#module, fn) && this.#passesArgumentsOnly(fn))
      return body;
    const calleeResults = getReferences(body).callees.map(({ symbol }) => this.#results.get(symbol));
    const facts = JSON.stringify([fn.symbol, parameters, calleeResults]);
    const folded = this.#foldResults.get(body)?.facts === facts ? body : this.#fold(fn, parameters, facts);
    const { calls, returned } = this.#foldResults.get(folded) as FoldResult;
    for (const [callee, operands] of calls) this.#recordCall(getDefinition(this.#module, callee), operands);
    this.#recordResult(fn, returned);
    return folded;
  }

  #fold(fn: DefinedFunction, parameters: readonly LatticeValue[] | undefined, facts: string): Body {
    const result: FoldResult = { facts, calls: [] };
    const folded = foldFunction(this.#module, fn, fn.body(), {
      level: FoldLevel.Sccp,
      tuning: this.#tuning,
      parameters,
      getReturnValue: (callee) => this.#results.get(callee.symbol),
      onCall: (callee, operands) => result.calls.push([callee.symbol, operands]),
      onReturn: (returned) => (result.returned = mergeLatticeValues(this.#module, result.returned, returned)),
    });
    this.#foldResults.set(folded, result);
    return folded;
  }

  /**
   * Fast path for optimized code: propagates call arguments and returns true if folding `fn` would find nothing more.
   */
  #passesArgumentsOnly(fn: DefinedFunction): boolean {
    const body = fn.body();
    const { types } = body.context;
    const isStruct = (type: TypeId): boolean => types.get(type).kind === "struct";
    const isInteger = (type: TypeId): boolean => types.get(type).kind === "integer";
    const { result } = types.signature(fn.valueType);
    if (isInteger(result) || isStruct(result) || types.getAddressSpace(result) !== undefined) return false;
    for (const call of findCallsToDefinitions(this.#module, body)) {
      const callee = getDefinedCallee(this.#module, body, call);
      if (!callee) continue;
      const operands = body.getOperands(call).slice(0, -1);
      if (
        this.#results.has(callee.symbol) ||
        operands.some(
          (value) => isStruct(body.getValueType(value)) || (!isConstant(value) && isInteger(body.type(value))),
        )
      )
        return false;
      this.#recordCall(
        callee,
        operands.map((value) => {
          const integer = body.getIntegerValue(value);
          return {
            constant: isConstant(value) ? value : undefined,
            range: integer === undefined ? undefined : makeSingleRange(integer),
          };
        }),
      );
    }
    return true;
  }

  #recordCall(callee: DefinedFunction, operands: readonly LatticeValue[]): void {
    const { symbol } = callee;
    if (!this.#trackedFunctions.has(symbol)) return;
    const old = this.#parameters.get(symbol);
    const widens = (this.#visits.get(symbol) ?? 0) >= WIDENING_LIMIT;
    const merged = operands.slice(0, callee.body().argumentCount).map((operand, index) => {
      const isCopied = findAttribute(callee.attributes.parameters[index], "byval") !== undefined;
      const next = mergeLatticeValues(this.#module, old?.[index], isCopied ? {} : operand);
      return widens && next !== old?.[index] ? {} : next;
    });
    this.#parameters.set(symbol, merged);
    if (this.#scc.has(symbol) && (!old || merged.some((known, index) => known !== getElement(old, index))))
      this.#pending.add(symbol);
  }

  /** A recursive function may be solved again with wider arguments, so `result` overwrites the previous value. */
  #recordResult(fn: DefinedFunction, result: LatticeValue | undefined): void {
    if (result && isInformative(result) && hasExactDefinition(fn)) this.returnValues.set(fn.symbol, result);
    else this.returnValues.delete(fn.symbol);
  }
}

/** findReturnsToZap: replaces a returned constant that references a global by poison, once callers use the constant. */
function zapReturns(
  module: Module,
  results: ReadonlyMap<SymbolId, LatticeValue>,
  changeTracker: FunctionChangeTracker,
): boolean {
  const { constants } = module.context;
  const getTrackedFunctions = createLazy(() => findArgumentTrackedFunctions(module));
  const zapped = new Set<SymbolId>();
  for (const [symbol, { constant }] of results)
    if (constant !== undefined && constants.referencesSymbol(constant) && getTrackedFunctions().has(symbol))
      zapped.add(symbol);
  const moduleEditor = new ModuleEditor(module, changeTracker);
  returnPoison(module, moduleEditor, zapped);
  const changed = moduleEditor.commitEdits();
  for (const symbol of zapped) allowPoisonInCallee(module, symbol, RETURN_INDEX);
  return changed;
}

/** A function without an executable call keeps its definition, which GlobalOpt deletes. Returns whether `fn` changed. */
function makeBodyUnreachable(module: Module, fn: DefinedFunction): boolean {
  const { types } = module.context;
  if (fn.body().size === fn.body().entry + 2 && fn.body().findByOpcode(Op.Unreachable).length > 0) return false;
  const editor = BodyEditor.createEmpty(module.context, types.signature(fn.valueType).parameters);
  editor.append({ op: Op.Label, type: types.label });
  editor.append({ op: Op.Unreachable, type: types.void });
  return replaceBody(module, fn, editor.finish());
}

export function propagateConstants(
  module: Module,
  tuning: OptimizerTuning,
  changeTracker: FunctionChangeTracker,
): boolean {
  let changed = false;
  let results = new Map<SymbolId, LatticeValue>();
  const foldResults = new Map<Body, FoldResult>();
  let solver: SccpSolver | undefined;
  for (let round = 0; round < MAX_ITERATIONS; round++) {
    const foldedVariables = foldConstantVariables(module, changeTracker);
    if (round > 0 && !foldedVariables && results.size === 0) break;
    solver = new SccpSolver(module, tuning, changeTracker, results, foldResults);
    for (const scc of computePostOrderSccs(module).reverse()) solver.solveScc(scc);
    const rewritten = [...solver.bodies].filter(([symbol, body]) =>
      replaceBody(module, getDefinition(module, symbol), body),
    );
    const { bodies } = solver;
    const uncalled = module
      .getDefinedFunctions()
      .filter((fn) => !bodies.has(fn.symbol) && makeBodyUnreachable(module, fn));
    const zapped = zapReturns(module, results, changeTracker);
    changed = uncalled.length > 0 || zapped || foldedVariables || rewritten.length > 0 || changed;
    if (rewritten.length === 0 && solver.returnValues.size === results.size) break;
    results = solver.returnValues;
  }
  return (tuning.infersParameterRanges && solver?.addParameterAttributes()) || changed;
}
