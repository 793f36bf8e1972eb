// LLVM codegen crashes that can be predicted from the IR.
import { type DefinedFunction, type Diagnostic, getCalledFunctions, type Module, type SymbolId } from "@lto-sim/ir";
import { createDiagnostic, formatNameAndFile } from "@lto-sim/lds-pass";
import { isOptimizable } from "@lto-sim/optimizer";
import type { Behaviours } from "../config/behaviours.ts";
import type { Configuration } from "../config/configuration.ts";
import { combinesNarrowAtomic } from "./narrow-atomics.ts";

function createMissingCodeDiagnostic(fn: DefinedFunction): Diagnostic {
  const cause =
    fn.linkage === "available_externally"
      ? "an available_externally function; link with -O1 or above"
      : "a local function without callers; link with -O1 or above, or with LLVM 20 or later";
  const message = `LLVM crashes in its register usage analysis on ${formatNameAndFile(fn)}, ${cause}`;
  return createDiagnostic([fn], { code: "codegen-crash", message });
}

/**
 * AMDGPUResourceUsageAnalysis reads the machine code of functions that have none, which only an -O0 link retains. Up to
 * LLVM 19 it visits every defined function; later releases visit only the callees of emitted functions.
 */
function findCrashOnMissingCode(
  module: Module,
  emitted: ReadonlySet<SymbolId>,
  behaviours: Behaviours,
): Diagnostic | undefined {
  const functions = module.getDefinedFunctions();
  const withoutCode = functions.filter(({ symbol }) => !emitted.has(symbol));
  if (behaviours.crashesOnUnvisitedFunctions) return withoutCode[0] && createMissingCodeDiagnostic(withoutCode[0]);

  const copies = withoutCode.filter(({ linkage }) => linkage === "available_externally");
  if (copies.length === 0) return undefined;
  const callers = functions.filter(({ symbol }) => emitted.has(symbol));
  const called = new Set(callers.flatMap((fn) => [...getCalledFunctions(module, fn.body())]));
  const copy = copies.find((fn) => called.has(fn));
  return copy && createMissingCodeDiagnostic(copy);
}

function findCrashOnAtomic(module: Module, emitted: ReadonlySet<SymbolId>, maxBits: number): Diagnostic | undefined {
  const fn = module
    .getDefinedFunctions()
    .find(
      (candidate) =>
        emitted.has(candidate.symbol) && isOptimizable(candidate) && combinesNarrowAtomic(module, candidate, maxBits),
    );
  if (!fn) return undefined;
  const message =
    `LLVM crashes in instruction selection on ${formatNameAndFile(fn)}, which has a uniform atomic operation narrower than ` +
    "32 bits; link with LLVM 21 or later, or make the atomic 32 bits wide";
  return createDiagnostic([fn], { code: "codegen-crash", message });
}

export function findCrash(
  module: Module,
  emitted: ReadonlySet<SymbolId>,
  { behaviours, codegenOptimization }: Configuration,
): Diagnostic | undefined {
  const maxBits = codegenOptimization > 0 ? behaviours.crashingAtomicBits : 0;
  return (
    (maxBits > 0 ? findCrashOnAtomic(module, emitted, maxBits) : undefined) ??
    findCrashOnMissingCode(module, emitted, behaviours)
  );
}
