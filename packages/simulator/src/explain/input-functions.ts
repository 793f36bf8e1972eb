import {
  type DefinedFunction,
  getReferences,
  isDefinedFunction,
  memoizePerBody,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";

/** Cached, because a kernel is queried once for each of its possibly thousands of variables. */
const getReferencedSymbolSet = memoizePerBody((body) => new Set(getReferences(body).symbols));

/** The function definitions in the input modules, before optimization. */
export class InputFunctions {
  readonly #inputs: readonly Module[];
  readonly #byFile: ReadonlyMap<string, Module>;
  readonly #definitions = new Map<SymbolId, DefinedFunction | undefined>();

  constructor(inputs: readonly Module[]) {
    this.#inputs = inputs;
    this.#byFile = new Map(inputs.map((input) => [input.header.file, input]));
  }

  /**
   * Returns the inlined call chain through which `user` references `target`; empty if its input body does so directly.
   */
  findInlinedChain(user: DefinedFunction, target: SymbolId): DefinedFunction[] {
    const original = this.#byFile.get(user.file)?.get(user.symbol);
    if (!isDefinedFunction(original)) return [];
    const callers = new Map<DefinedFunction, DefinedFunction | undefined>([[original, undefined]]);
    for (const fn of callers.keys()) {
      const body = fn.body();
      if (getReferencedSymbolSet(body).has(target)) {
        const chain: DefinedFunction[] = [];
        for (let step = fn; step !== original; step = callers.get(step) ?? original) chain.push(step);
        return chain.reverse();
      }
      for (const { symbol } of getReferences(body).callees) {
        const callee = this.#findDefinition(symbol);
        if (callee && !callers.has(callee)) callers.set(callee, fn);
      }
    }
    return [];
  }

  #findDefinition(symbol: SymbolId): DefinedFunction | undefined {
    if (!this.#definitions.has(symbol)) {
      this.#definitions.set(symbol, this.#inputs.map((input) => input.get(symbol)).find(isDefinedFunction));
    }
    return this.#definitions.get(symbol);
  }
}
