// The device runtime prints only in assertions and warnings, behind a constant that `-fopenmp-target-debug` sets. An
// optimized link always folds that constant, so these calls need no `printf`, which may well be undefined.
import { getReferencedSymbols, type Global, isKernel, type Module, type SymbolId } from "@lto-sim/ir";
import { getIntegerValue } from "../analysis/constant-arithmetic.ts";
import { getConstantInitializer } from "../analysis/constant-folding-loads.ts";
import { Runtime } from "./runtime.ts";

const DEBUG_FLAG = "__omp_rtl_debug_kind";

const isPrintFunction = (global: Global | undefined): boolean => /printf|assert_fail/.test(global?.name ?? "");

/** Like `findReachableSymbols`, without the OpenMP runtime's disabled diagnostics. */
export function findReachableWithoutDiagnostics(module: Module, roots: Iterable<SymbolId>): Set<SymbolId> {
  const runtimeFile = findRuntimeFileWithoutDiagnostics(module);
  const reached = new Set(roots);
  for (const symbol of reached) {
    const global = module.get(symbol);
    if (!global) continue;
    const hasDisabledDiagnostics = global.file === runtimeFile && !isPrintFunction(global);
    for (const next of getReferencedSymbols(module, global))
      if (!hasDisabledDiagnostics || !isPrintFunction(module.get(next))) reached.add(next);
  }
  return reached;
}

/** Undefined if the diagnostics may be enabled, or if the runtime shares its file with a kernel. */
function findRuntimeFileWithoutDiagnostics(module: Module): string | undefined {
  const flag = module.getByName(DEBUG_FLAG);
  const value = flag && getConstantInitializer(module, flag.symbol);
  if (value === undefined || getIntegerValue(module.context, value) !== 0n) return undefined;
  const file = module.getByName(Runtime.initializeKernel)?.file;
  return module.getDefinedFunctions().some((fn) => isKernel(fn) && fn.file === file) ? undefined : file;
}
