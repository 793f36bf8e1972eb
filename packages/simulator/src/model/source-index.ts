// Relates the globals of a link to the source: their locations, and the origins of OpenMP's LDS variables.
import {
  type Body,
  collectSymbols,
  createLazy,
  findInstructionLocation,
  getGlobalLocation,
  type Global,
  type Instruction,
  isCall,
  isConstant,
  type Module,
  type SourceLocation,
  type SymbolId,
  toText,
} from "@lto-sim/ir";
import type { OptimizedProgram } from "@lto-sim/lto-driver";
import { findOpenMpOrigins, isOpenMpDevice, type OpenMpOrigin } from "@lto-sim/optimizer";
import type { SourceLine, VariableOrigin } from "./report.ts";

export type IndexedGlobal = Pick<Global, "symbol" | "file">;

/** Omits the field if there is no location, as the report does. */
export type Located = { readonly location?: SourceLine };

function toLocated(location: SourceLocation | undefined): Located {
  return location ? { location: { file: location.file, line: location.line } } : {};
}

/** Decodes debug information only for what is queried. */
export class SourceIndex {
  readonly #getInputs: () => ReadonlyMap<string, Module>;
  readonly #getOrigins: () => ReadonlyMap<SymbolId, OpenMpOrigin>;
  readonly #uses = new Map<string, Located>();

  constructor({ inputs, merged, optimized, thinModules }: OptimizedProgram) {
    this.#getInputs = createLazy(() => new Map(inputs.map((input) => [input.header.file, input])));
    this.#getOrigins = createLazy(() => {
      const stages = [[merged, optimized], ...thinModules.map((module) => [module, module])];
      return new Map(
        stages.flatMap(([before, after]) =>
          before && after && isOpenMpDevice(before) ? [...findOpenMpOrigins(before, after)] : [],
        ),
      );
    });
  }

  getOrigin({ symbol }: IndexedGlobal): VariableOrigin | undefined {
    const origin = this.#getOrigins().get(symbol);
    return origin?.kind === "team-local" ? { kind: origin.kind, function: toText(origin.owner.name) } : origin;
  }

  /** A team-shared local has no debug information of its own, so it gets its first use, or else its function. */
  locateDefinition(global: IndexedGlobal): Located {
    const origin = this.#getOrigins().get(global.symbol);
    if (origin?.kind === "team-local")
      return { ...this.locateDefinition(origin.owner), ...this.locateUse(origin.owner, global.symbol) };
    const input = this.#getInputs().get(global.file);
    const definition = input?.get(global.symbol);
    return toLocated(input && definition && getGlobalLocation(input.context, definition));
  }

  /** Locates the first call or other use of `target` in the input body of `user`. */
  locateUse(user: IndexedGlobal, target: SymbolId): Located {
    return this.#locateInstruction(user, String(target), (body, instruction) =>
      body
        .getOperands(instruction)
        .some((operand) => isConstant(operand) && collectSymbols(body.context.constants, operand).includes(target)),
    );
  }

  /** Locates the first indirect call or inline assembly. */
  locateUnknownCall(user: IndexedGlobal): Located {
    return this.#locateInstruction(
      user,
      "unknown",
      (body, call) => isCall(body.op(call)) && body.getCalleeSymbol(call) === undefined,
    );
  }

  #locateInstruction(
    user: IndexedGlobal,
    key: string,
    matches: (body: Body, instruction: Instruction) => boolean,
  ): Located {
    return this.#uses.getOrInsertComputed(`${user.symbol} ${key} ${user.file}`, () => {
      const fn = this.#getInputs().get(user.file)?.get(user.symbol);
      return fn?.kind === "function" ? toLocated(findInstructionLocation(fn, matches)) : this.locateDefinition(user);
    });
  }
}
