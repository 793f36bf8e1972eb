import type { SlowdownCause, Workload } from "@lto-sim/amdgpu-target";
import { isKernel, type SymbolId, toText } from "@lto-sim/ir";

export interface CompiledFunction {
  readonly symbol: SymbolId;
  readonly name: string;
  readonly file: string;
  readonly isKernel: boolean;
  /** The predicted time of code generation, which is 0 for a function that is not emitted. */
  readonly seconds: number;
  readonly cause: SlowdownCause;
}

/** Lists the functions of the unsplit module and of each ThinLTO backend. */
export function listCompiledFunctions({ unsplitTask, backends }: Workload): CompiledFunction[] {
  return [...(unsplitTask ? [unsplitTask] : []), ...backends].flatMap(({ functions, getSeconds, getCause }) =>
    functions.map((fn) => ({
      symbol: fn.symbol,
      name: toText(fn.name),
      file: fn.file,
      isKernel: isKernel(fn),
      seconds: getSeconds(fn),
      cause: getCause(fn),
    })),
  );
}
