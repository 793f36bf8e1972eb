// Marks the errors that depend on the optimizer's folds as uncertain, and adds a warning for each error that only a fold
// of the model removed.
import type { CodeObject, Configuration } from "@lto-sim/amdgpu-target";
import { type Diagnostic, type Global, isDeclaration, isLocal, toText } from "@lto-sim/ir";
import type { Link } from "@lto-sim/lto-driver";
import { findReachableWithoutDiagnostics } from "@lto-sim/optimizer";
import { reviewCodegenCrashes } from "./codegen-crashes.ts";
import { reviewDroppedTargets } from "./dropped-targets.ts";
import type { LinkBounds } from "./link-bounds.ts";
import { reviewLoweringErrors } from "./lowering-errors.ts";
import { markUncertain } from "./uncertain-diagnostics.ts";

/** An `lds-limit` error is certain if the lower bound of one of its kernels exceeds the limit. */
function reviewOverflow(diagnostic: Diagnostic, link: Link<CodeObject>, bounds: LinkBounds, limit: number): Diagnostic {
  const names = new Set(diagnostic.symbols);
  const kernelBounds = link.units.flatMap((unit) =>
    unit.code.kernels
      .filter(({ ldsBytes, fn }) => ldsBytes > limit && names.has(toText(fn.name)))
      .map((kernel) => bounds.getLdsBounds(unit, kernel)),
  );
  const [first] = kernelBounds;
  if (!first || kernelBounds.some(({ ldsRange }) => ldsRange[0] > limit)) return diagnostic;
  return markUncertain(
    diagnostic,
    `the size may be as low as ${first.ldsRange[0]} bytes, because ${first.doubts?.[0]}`,
  );
}

function reviewUndefinedSymbol(diagnostic: Diagnostic, bounds: LinkBounds): Diagnostic {
  const isCertain = bounds.listSurvivals().some((survival) => {
    const global = [...survival.module.globals()].find(({ name }) => toText(name) === diagnostic.symbols[0]);
    return global && isDeclaration(global) && survival.proveReference(global);
  });
  return isCertain ? diagnostic : markUncertain(diagnostic, "LLVM may remove the code that references it");
}

/** Returns a warning for each undefined symbol that is referenced before optimization, but not in the simulated code. */
function findFoldedUndefinedSymbols(link: Link<CodeObject>, bounds: LinkBounds): Diagnostic[] {
  const reported = new Set(
    link.diagnostics.filter(({ code }) => code === "undefined-symbol").map(({ symbols }) => symbols[0]),
  );
  const isUnreported = (global: Global): boolean =>
    isDeclaration(global) && link.isUndefined?.(global) === true && !reported.has(toText(global.name));
  return [...Map.groupBy(bounds.boundsByUnit, ([, { survival }]) => survival.module)].flatMap(([module, entries]) => {
    const declarations = [...module.globals()].filter(isUnreported);
    if (declarations.length === 0) return [];
    const roots = entries.flatMap(([{ emitted, compiled }]) =>
      [...emitted].filter(
        (symbol) => !isLocal(compiled.get(symbol) as Global) && !isLocal(module.get(symbol) ?? { linkage: "internal" }),
      ),
    );
    const reachable = findReachableWithoutDiagnostics(module, roots);
    return declarations
      .filter((global) => reachable.has(global.symbol))
      .map(({ name, file }): Diagnostic => ({
        severity: "warning",
        uncertain: true,
        code: "undefined-symbol",
        message: `undefined symbol: ${toText(name)}; the link succeeds only if LLVM removes the code that references it, as predicted`,
        symbols: [toText(name)],
        files: file ? [file] : [],
      }));
  });
}

/** `diagnostics` are those of `link`, including the results of `checkProgram`. */
export function applyBoundsToDiagnostics(
  diagnostics: readonly Diagnostic[],
  link: Link<CodeObject>,
  bounds: LinkBounds,
  configuration: Configuration,
): Diagnostic[] {
  if (bounds.boundsByUnit.size === 0) return [...diagnostics];
  const survivals = bounds.listSurvivals();
  for (const survival of survivals) survival.reserveVerdictBudget();
  let reviewed: readonly Diagnostic[] = diagnostics.map((diagnostic) => {
    if (diagnostic.severity !== "error" || diagnostic.uncertain) return diagnostic;
    if (diagnostic.code === "lds-limit") return reviewOverflow(diagnostic, link, bounds, configuration.gpu.ldsLimit);
    return diagnostic.code === "undefined-symbol" ? reviewUndefinedSymbol(diagnostic, bounds) : diagnostic;
  });
  reviewed = reviewLoweringErrors(reviewed, link, bounds, configuration);
  reviewed = reviewCodegenCrashes(reviewed, survivals, configuration);
  if (link.thinModules.length > 0) reviewed = reviewDroppedTargets(reviewed, survivals, configuration);
  return [...reviewed, ...findFoldedUndefinedSymbols(link, bounds)];
}
