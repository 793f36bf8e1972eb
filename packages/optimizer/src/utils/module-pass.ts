import type { Module, Pass, PassRun } from "@lto-sim/ir";

/** Creates a pass from `transform`, which returns whether it changed the module. */
export function createModulePass(
  name: string,
  className: string,
  transform: (module: Module, run: PassRun) => boolean,
): Pass {
  return { name, className, run: (module, run) => (transform(module, run) ? "none" : "all") };
}
