// The folds that full LTO certainly performs. IPSCCP precedes every other transformation of LDS uses, and its lattice
// is at least as precise as the plain constants here. The values come from the interpreter, and not from the model.
import {
  type Body,
  BodyEditor,
  type DefinedFunction,
  getCalledFunction,
  getReferences,
  type Global,
  hasAttribute,
  type Instruction,
  isConstant,
  isDefinedFunction,
  type Module,
  Op,
  type SymbolId,
  type Value,
  withBody,
} from "@lto-sim/ir";
import { getConstantAddress, getConstantInitializer } from "../analysis/constant-folding-loads.ts";
import { findArgumentTrackedFunctions, hasExactDefinition } from "../analysis/definitions.ts";
import { clearAnalyses } from "../analysis/invalidation.ts";
import { isUnorderedAccess } from "../analysis/memory-effects.ts";
import { ConstantEvaluator } from "../interpreter/constants.ts";
import { selectSuccessor } from "../interpreter/instructions.ts";
import { evaluateOperation } from "../interpreter/operations.ts";
import { decodeBytes, type Scalar } from "../interpreter/values.ts";
import { removeUnusedGlobals } from "../ipo/global-dce.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import { removeDeadBlocks } from "../utils/local.ts";

// oxfmt-ignore
const EVALUATED_OPS = new Set<Op>([
  Op.Add, Op.Sub, Op.Mul, Op.Shl, Op.LShr, Op.AShr, Op.And, Op.Or, Op.Xor, Op.ICmp, Op.Trunc, Op.ZExt, Op.SExt,
]);
/** SCCPInstVisitor::visitPHINode gives up on a larger phi. */
const MAX_PHI_EDGES = 64;
const MAX_DEPTH = 32;
/** A removed call or edge can make another value constant. */
const MAX_ROUNDS = 4;

/** canTrackReturnsInterprocedurally. Only for such a function are the arguments tracked, too. */
const isAnalyzedByCallers = (global: Global | undefined): global is DefinedFunction =>
  isDefinedFunction(global) &&
  isOptimizable(global) &&
  hasExactDefinition(global) &&
  !["naked", "noipa"].some((name) => hasAttribute(global.attributes.function, name));

/** Returns the value that all of `values` have. */
function findCommonValue(values: Iterable<Scalar>): Scalar {
  let common: Scalar;
  for (const value of values) if (value === undefined || value !== (common ??= value)) return undefined;
  return common;
}

/** Finds the integers and null pointers that have one value in every execution. */
class ConstantFinder {
  readonly #module: Module;
  readonly #constants: ConstantEvaluator;
  /** Has only the functions whose arguments IPSCCP tracks. */
  readonly #callers = new Map<Global | undefined, DefinedFunction[]>();
  readonly #values = new Map<Body, Map<Instruction, Scalar>>();
  readonly #results = new Map<DefinedFunction, Scalar>();
  #depth = 0;

  constructor(module: Module, trackedFunctions: ReadonlySet<SymbolId>) {
    this.#module = module;
    this.#constants = new ConstantEvaluator(module);
    for (const caller of module.getDefinedFunctions())
      for (const { symbol } of getReferences(caller.body()).callees)
        if (trackedFunctions.has(symbol) && isAnalyzedByCallers(module.get(symbol)))
          this.#callers.getOrInsert(module.get(symbol), []).push(caller);
  }

  /** Returns the body of `fn` without the blocks that a constant condition makes unreachable. */
  removeDeadSuccessors(fn: DefinedFunction): Body {
    const body = fn.body();
    let editor: BodyEditor | undefined;
    for (const branch of this.#mayHaveConstants(fn) ? body.findByOpcode(Op.Br, Op.Switch) : []) {
      const condition = body.getOperandCount(branch) > 1 ? this.#evaluateValue(fn, body.operand(branch, 0)) : undefined;
      if (condition === undefined) continue;
      const operands = [selectSuccessor(body, branch, condition)];
      (editor ??= new BodyEditor(body)).redefine(branch, { op: Op.Br, type: body.type(branch), operands });
    }
    if (!editor) return body;
    const edited = editor.finish();
    const result = removeDeadBlocks(edited);
    clearAnalyses(edited);
    return result;
  }

  #mayHaveConstants(fn: DefinedFunction): boolean {
    const { types } = this.#module.context;
    const isSource = (global: Global | undefined): boolean =>
      global?.kind === "variable"
        ? global.constant && global.file !== fn.file
        : isAnalyzedByCallers(global) && types.signature(global.valueType).result !== types.void;
    return (
      isOptimizable(fn) &&
      (this.#callers.has(fn) || getReferences(fn.body()).symbols.some((symbol) => isSource(this.#module.get(symbol))))
    );
  }

  #evaluateValue(fn: DefinedFunction, value: Value): Scalar {
    const body = fn.body();
    const { constants, types } = body.context;
    const { kind } = types.get(body.getValueType(value));
    if ((kind !== "integer" && kind !== "pointer") || !isOptimizable(fn)) return undefined;
    if (isConstant(value))
      return ["integer", "null"].includes(constants.get(value).kind)
        ? (this.#constants.evaluate(value) as bigint)
        : undefined;
    const values = this.#values.getOrInsertComputed(body, () => new Map());
    if (values.has(value) || this.#depth >= MAX_DEPTH) return values.get(value);
    // A value that depends on itself is not constant.
    values.set(value, undefined);
    this.#depth++;
    values.set(value, this.#computeValue(fn, value));
    this.#depth--;
    return values.get(value);
  }

  #computeValue(fn: DefinedFunction, instruction: Instruction): Scalar {
    const body = fn.body();
    const op = body.op(instruction);
    const evaluateOperand = (index: number): Scalar => this.#evaluateValue(fn, body.operand(instruction, index));
    if (op === Op.Argument) return findCommonValue(this.#evaluateArguments(fn, instruction));
    if (op === Op.Call) return this.#evaluateResult(getCalledFunction(this.#module, body, instruction));
    if (op === Op.Load) return this.#evaluateLoad(body, instruction);
    if (op === Op.Phi) {
      const incoming = body.getOperands(instruction).filter((_, index) => index % 2 === 0);
      if (incoming.length > MAX_PHI_EDGES) return undefined;
      return findCommonValue(incoming.values().map((value) => this.#evaluateValue(fn, value)));
    }
    if (op === Op.Select) {
      const condition = evaluateOperand(0);
      return findCommonValue((condition === undefined ? [1, 2] : [condition ? 1 : 2]).values().map(evaluateOperand));
    }
    if (!EVALUATED_OPS.has(op)) return undefined;
    const operands = body.getOperands(instruction).map((operand) => this.#evaluateValue(fn, operand));
    if (op === Op.And && operands.includes(0n)) return 0n;
    if (op === Op.Or && operands.includes(-1n)) return -1n;
    const [flags, type, detail] = [body.flags(instruction), body.type(instruction), body.detail(instruction)];
    const sourceType = body.getValueType(body.operand(instruction, 0));
    return evaluateOperation(this.#module, { op, flags, type, detail, sourceType }, operands) as Scalar;
  }

  *#evaluateArguments(fn: DefinedFunction, argument: Instruction): Generator<Scalar> {
    // A `byval` parameter is the address of a copy.
    if (hasAttribute(fn.attributes.parameters[argument], "byval")) return;
    for (const caller of this.#callers.get(fn) ?? []) {
      const body = caller.body();
      for (const call of getReferences(body).calls) {
        const operand = body.getCalleeSymbol(call) === fn.symbol ? body.operand(call, argument) : undefined;
        if (operand !== undefined && (caller !== fn || operand !== argument))
          yield this.#evaluateValue(caller, operand);
      }
    }
  }

  #evaluateResult(callee: Global | undefined): Scalar {
    if (!isAnalyzedByCallers(callee)) return undefined;
    const body = callee.body();
    return this.#results.getOrInsertComputed(callee, () =>
      findCommonValue(
        body
          .findByOpcode(Op.Ret)
          .values()
          .map((exit) => this.#evaluateValue(callee, body.operand(exit, 0))),
      ),
    );
  }

  #evaluateLoad(body: Body, load: Instruction): Scalar {
    const module = this.#module;
    const pointer = body.operand(load, 0);
    const address = isConstant(pointer) && isUnorderedAccess(body, load) && getConstantAddress(module, pointer);
    const initializer = address ? getConstantInitializer(module, address.symbol) : undefined;
    if (!address || initializer === undefined) return undefined;
    const { context, layout } = module;
    const type = body.type(load);
    const isInside =
      address.offset >= 0 &&
      address.offset + layout.getStoreSize(type) <= layout.getAllocSize(context.constants.getType(initializer));
    // The interpreter's addresses are not LLVM's, and LLVM does not fold a load of part of a byte.
    const isPlainData = context.types.getScalarBits(type) >= 8 && !context.constants.referencesSymbol(initializer);
    if (!isInside || !isPlainData) return undefined;
    const readByte = (_: unknown, index: number) => this.#constants.readByte(initializer, address.offset + index);
    return decodeBytes(Array.from({ length: layout.getStoreSize(type) }, readByte), 0, layout.getSizeInBits(type));
  }
}

/** Removes from `module` the code that IPSCCP certainly finds unreachable, and the globals that only it used. */
export function foldConstantBranches(module: Module): void {
  const trackedFunctions = findArgumentTrackedFunctions(module);

  for (let round = 0; round < MAX_ROUNDS; round++) {
    const finder = new ConstantFinder(module, trackedFunctions);
    const changed = module.getDefinedFunctions().flatMap((fn) => {
      const body = finder.removeDeadSuccessors(fn);
      return body === fn.body() ? [] : withBody(fn, body);
    });
    if (changed.length === 0) return;
    for (const fn of changed) module.set(fn);
    // A dead cycle outlasts the last GlobalOpt, so its uses of a variable still count.
    removeUnusedGlobals(module);
  }
}
