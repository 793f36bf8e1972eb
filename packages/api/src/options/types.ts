import type { OptionValues } from "@lto-sim/amdgpu-target";
import type {
  ExplainedVariable,
  Explanation,
  LinkSymbol,
  Report,
  SourceLine,
  SymbolExplanation,
} from "@lto-sim/simulator";
import type { API_OPTIONS, MODULE_FORMATS } from "./table.ts";

/** A string is the path of a file, whose format is detected from its content, or of a CMake build directory. */
export type Input = string | InputFile | InputCommand;

export interface InputCommand {
  /** A link command: the compiler or linker, then its arguments. It is not run. */
  readonly command: readonly string[];
  /** The command's working directory. Default: the current one. */
  readonly directory?: string;
}

export const LOAD_MODES = ["all", "needed-members", "if-needed"] as const;

export interface InputFile {
  readonly path: string;
  /** `needed-members` is as after `--no-whole-archive`, and `if-needed` as after `--start-lib`. Default: `all`. */
  readonly load?: (typeof LOAD_MODES)[number];
}

export type EmitFormat = (typeof MODULE_FORMATS)[number];

type ApiTable = typeof API_OPTIONS;

/** The options that the library function `Name` accepts. */
type FunctionOptions<Name> = OptionValues<{
  [
    Key in keyof ApiTable as ApiTable[Key] extends { functions: readonly (infer Accepting)[] }
      ? Name extends Accepting
        ? Key
        : never
      : Key
  ]: ApiTable[Key];
}>;

export interface SweepOptions extends FunctionOptions<"compare"> {}
export interface BenchOptions extends FunctionOptions<"bench"> {}
/** Each has the default of the command line's option. */
export interface LinkOptions extends Pick<
  FunctionOptions<"link">,
  keyof FunctionOptions<"link"> & keyof SweepOptions
> {}
export interface EmitOptions extends Omit<FunctionOptions<"link">, keyof SweepOptions> {}

export interface LinkResult {
  readonly report: Report;
  /** Explains the LDS size and the partition of the kernel with this symbol name. */
  readonly explain: (kernel: string) => Explanation;
  /** The `variables` of `explain(kernel)`; fast enough to call for every kernel. */
  readonly variablesOf: (kernel: string) => readonly ExplainedVariable[];
  /** The definition of the kernel, if its input has debug information. */
  readonly getLocation: (kernel: string) => SourceLine | undefined;
  /** Lists the kernels, functions and variables of the link, with their display names and the references between them. */
  readonly listSymbols: () => readonly LinkSymbol[];
  /** Explains the time, the LDS and the users of the functions or variables with these symbol names. */
  readonly explainSymbols: (names: readonly string[]) => SymbolExplanation;
}
