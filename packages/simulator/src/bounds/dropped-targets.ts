// Whether ThinLTO's loss of a call target depends on the optimizer. It needs an imported function that is still called
// directly and through a pointer after inlining.
import type { Configuration } from "@lto-sim/amdgpu-target";
import {
  type DefinedFunction,
  type Diagnostic,
  findAddressTaken,
  getReferences,
  hasAttribute,
  isConstant,
  type Module,
  toText,
} from "@lto-sim/ir";
import { createDiagnostic, formatNameAndFile } from "@lto-sim/lds-pass";
import { isOptimizable, type Survival } from "@lto-sim/optimizer";
import { markPossible, markUncertain } from "./uncertain-diagnostics.ts";

const CODE = "dropped-call-target";

/** Returns the imported functions whose address is taken, if `module` has an indirect call. */
function findPossibleTargets(module: Module): DefinedFunction[] {
  const functions = module.getDefinedFunctions();
  const callsIndirectly = (fn: DefinedFunction): boolean =>
    isOptimizable(fn) && getReferences(fn.body()).unnamedCalls.some((call) => !isConstant(fn.body().callee(call)));
  if (!functions.some(callsIndirectly)) return [];
  const addressTaken = findAddressTaken(module, { ignoreUsedLists: true });
  return functions.filter(({ linkage, symbol }) => linkage === "available_externally" && addressTaken.has(symbol));
}

function proveDroppedTarget({ symbols: [callerName, targetName] }: Diagnostic, survival: Survival): boolean {
  const findFunction = (name?: string) => survival.module.getDefinedFunctions().find((fn) => toText(fn.name) === name);
  const [caller, target] = [findFunction(callerName), findFunction(targetName)];
  if (!caller || !target || !hasAttribute(target.attributes.function, "noinline")) return false;
  return survival.proveDirectAndSelectedCall(caller, target);
}

export function reviewDroppedTargets(
  diagnostics: readonly Diagnostic[],
  survivals: readonly Survival[],
  { behaviours, importTuning }: Configuration,
): readonly Diagnostic[] {
  if (!behaviours.specializesIndirectCalls || !importTuning.functionsBecomeLocal) return diagnostics;
  if (diagnostics.some(({ code }) => code === CODE))
    return diagnostics.map((diagnostic) =>
      diagnostic.code !== CODE || survivals.some((survival) => proveDroppedTarget(diagnostic, survival))
        ? diagnostic
        : markUncertain(diagnostic, "LLVM may inline or remove one of the calls"),
    );
  const [target] = survivals.flatMap(({ module }) => findPossibleTargets(module));
  if (!target) return diagnostics;
  const message = `an indirect call may lose its target ${formatNameAndFile(target)}, which ThinLTO imports`;
  const reason = "this occurs only if a direct call of it remains too, against the prediction; use full LTO";
  return [...diagnostics, markPossible(createDiagnostic([target], { code: CODE, message, silent: true }), reason)];
}
