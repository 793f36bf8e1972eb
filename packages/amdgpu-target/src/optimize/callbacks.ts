import {
  createLazy,
  type ExtensionPoint,
  getReferencedSymbols,
  type Global,
  isKernel,
  type Module,
  type Pass,
} from "@lto-sim/ir";
import { createInternalizePass, createModulePass, globalDce, specializeIndirectCalls } from "@lto-sim/optimizer";
import { bindPrintfPass } from "../codegen/printf.ts";
import type { Configuration } from "../config/configuration.ts";
import { createPromoteAllocaToVectorPass } from "../promote-alloca/vector-pass.ts";

/** mustPreserveGV: preserves kernels, sanitizer runtime functions and variables that have uses. */
function createMustPreservePredicate(module: Module): (global: Global) => boolean {
  const used = createLazy(
    () => new Set([...module.globals()].flatMap((global) => getReferencedSymbols(module, global))),
  );
  return (global) =>
    global.kind === "function"
      ? isKernel(global) || /^__(asan|sanitizer)_/.test(global.name)
      : used().has(global.symbol);
}

/** `-amdgpu-indirect-call-specialization-threshold` */
const MAX_SPECIALIZED_TARGETS = 3;

const attributorPass = createModulePass("amdgpu-attributor", "AMDGPUAttributorPass", (module, run) =>
  specializeIndirectCalls(module, MAX_SPECIALIZED_TARGETS, run),
);

/** AMDGPUTargetMachine::registerPassBuilderCallbacks, without the passes that change no call and no use of LDS. */
export function getOptimizerCallbacks(configuration: Configuration): [ExtensionPoint, Pass][] {
  const { optimization, internalize: shouldInternalize, behaviours } = configuration;
  if (optimization === 0) return [];
  const internalization = shouldInternalize ? [createInternalizePass(createMustPreservePredicate), globalDce] : [];
  const attributor = behaviours.specializesIndirectCalls ? [attributorPass] : [];
  const attachPasses = (point: ExtensionPoint, passes: readonly Pass[]) =>
    passes.map((pass): [ExtensionPoint, Pass] => [point, pass]);
  return [
    ...attachPasses("early-simplification", [bindPrintfPass, ...internalization]),
    ...attachPasses("cgscc-late", [createPromoteAllocaToVectorPass(configuration)]),
    ...attachPasses("full-lto-last", behaviours.fullLinkInternalizes ? internalization : []),
    ...attachPasses("full-lto-last", attributor),
    ...attachPasses("optimizer-last", attributor),
  ];
}
