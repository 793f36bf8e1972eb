// Follows the address of a kernel's array into the lists of values that its parallel regions capture.
import {
  type Body,
  type DefinedFunction,
  getCalledFunction,
  getReferences,
  type Global,
  type GlobalVariable,
  type Instruction,
  isCall,
  isDefinedFunction,
  type Module,
  Op,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import { getCalleeName } from "../analysis/memory-effects.ts";
import { PointerAnalysis } from "../analysis/pointer-analysis.ts";
import { getPointerUses, type PointerUse, visitPointerUses } from "../analysis/ptr-use-visitor.ts";
import { findRootUses } from "../ipo/global-status.ts";
import { findParallelCalls, isRuntimeName, ParallelArgument, POINTER_BYTES, Runtime } from "./runtime.ts";

/** A region's first two parameters are thread IDs. */
const FIRST_CAPTURED_PARAMETER = 2;

/**
 * Finds the highest index at which a region captures an array's address: -1 if none does, and `Infinity` if the address
 * is stored anywhere else. Use one instance for one array.
 */
export class CaptureSearch {
  readonly #module: Module;
  readonly #mayInlineEntry: (fn: DefinedFunction) => boolean;
  readonly #visitedParameters = new Set<string>();

  /**
   * A region's parameters are unknown as long as the parallel entry calls it. `mayInlineEntry` accepts the functions
   * whose calls of the entry may be inlined although other calls stay.
   */
  constructor(module: Module, mayInlineEntry: (fn: DefinedFunction) => boolean) {
    this.#module = module;
    this.#mayInlineEntry = mayInlineEntry;
  }

  findForVariable({ symbol }: GlobalVariable): number {
    let maxIndex = -1;
    for (const fn of this.#module.getDefinedFunctions()) {
      const body = fn.body();
      if (!getReferences(body).addressed.includes(symbol)) continue;
      const roots = findRootUses(this.#module, body, (other) => other === symbol).get(symbol) ?? [];
      maxIndex = Math.max(maxIndex, roots === "escapes" ? Infinity : this.#visitUses(fn, roots));
    }
    return maxIndex;
  }

  findForInstruction(fn: DefinedFunction, pointer: Instruction): number {
    return this.#visitUses(fn, getPointerUses(fn.body(), pointer));
  }

  #visitUses(fn: DefinedFunction, roots: PointerUse[]): number {
    const body = fn.body();
    const pointers = new PointerAnalysis(this.#module, body);
    let maxIndex = -1;
    for (const { kind, user } of visitPointerUses(this.#module, body, roots)) {
      if (kind !== "escape") continue;
      const op = body.op(user);
      if (isCall(op)) maxIndex = Math.max(maxIndex, this.#visitCall(body, user));
      else if (op === Op.Store) maxIndex = Math.max(maxIndex, this.#visitStore(fn, pointers, user));
      else if (op !== Op.AtomicRmw || isPointer(body, body.operand(user, 1))) return Infinity;
    }
    return maxIndex;
  }

  #visitStore(fn: DefinedFunction, pointers: PointerAnalysis, store: Instruction): number {
    const body = fn.body();
    const { base, offset } = pointers.decomposePointer(body.operand(store, 1));
    const calls = findParallelCalls(this.#module, body).filter(
      (call) => pointers.decomposePointer(body.operand(call, ParallelArgument.captured)).base === base,
    );
    if (calls.length === 0) return Infinity;
    const index = offset / POINTER_BYTES;
    if (!this.#mayInlineEntry(fn)) return index;
    const regions = calls.map((call) =>
      this.#module.get(body.context.constants.getSymbol(body.operand(call, ParallelArgument.region)) as SymbolId),
    );
    return Math.max(index, ...regions.map((region) => this.#visitParameter(region, FIRST_CAPTURED_PARAMETER + index)));
  }

  /** Follows every pointer argument, since any of them may be the address. */
  #visitCall(body: Body, call: Instruction): number {
    if (getCalleeName(this.#module, body, call) === Runtime.free) return -1;
    const callee = getCalledFunction(this.#module, body, call);
    const operands = body.getOperands(call).slice(0, body.getCallArgumentCount(call));
    return Math.max(
      ...operands.map((operand, index) => (isPointer(body, operand) ? this.#visitParameter(callee, index) : -1)),
    );
  }

  #visitParameter(fn: Global | undefined, index: number): number {
    if (!isDefinedFunction(fn) || isRuntimeName(fn.name) || index >= fn.body().argumentCount) return Infinity;
    const key = `${fn.symbol} ${index}`;
    if (this.#visitedParameters.has(key)) return -1;
    this.#visitedParameters.add(key);
    return this.findForInstruction(fn, index as Instruction);
  }
}

function isPointer(body: Body, value: Value): boolean {
  return body.context.types.getAddressSpace(body.getValueType(value)) !== undefined;
}
