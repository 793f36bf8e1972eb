import {
  type Body,
  type ConstantId,
  type ConstantTable,
  getConstantOperands,
  getReferences,
  isConstant,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import type { Use } from "./insert-only-body-editor.ts";

/** An operand that is an LDS variable, or a constant that uses one. */
export interface Site extends Use {
  readonly constant: ConstantId;
}

const CacheState = { Unknown: 0, No: 1, Yes: 2 } as const;

/** Finds the operands that lowering must rewrite. */
export class SiteFinder {
  readonly #constants: ConstantTable;
  readonly #isVariable: (symbol: SymbolId) => boolean;
  readonly #cache: Uint8Array;

  /** Only the constants that are in `constants` at construction can be queried. */
  constructor(constants: ConstantTable, isVariable: (symbol: SymbolId) => boolean) {
    this.#constants = constants;
    this.#isVariable = isVariable;
    this.#cache = new Uint8Array(constants.count);
  }

  #referencesVariable(id: ConstantId): boolean {
    if (!this.#constants.referencesSymbol(id)) this.#cache[~id] = CacheState.No;
    if (this.#cache[~id] === CacheState.Unknown) {
      const constant = this.#constants.get(id);
      const isReference =
        constant.kind === "global"
          ? this.#isVariable(constant.symbol)
          : constant.kind !== "ptrauth" && getConstantOperands(constant).some((part) => this.#referencesVariable(part));
      this.#cache[~id] = isReference ? CacheState.Yes : CacheState.No;
    }
    return this.#cache[~id] === CacheState.Yes;
  }

  /** In program order. */
  findSites(body: Body): Site[] {
    const sites: Site[] = [];
    for (const user of getReferences(body).addressUsers) {
      for (let first = body.getOperandStart(user), slot = first, end = body.getOperandEnd(user); slot < end; slot++) {
        const constant = body.operands[slot] as Value;
        if (!isConstant(constant) || this.#cache[~constant] === CacheState.No) continue;
        if (this.#referencesVariable(constant)) sites.push({ user, index: slot - first, constant });
      }
    }
    return sites;
  }
}
