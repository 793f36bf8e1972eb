// The errors that LDS lowering causes when it does not see the whole program. They depend on which calls remain, so the
// link is repeated without any fold, and an error is certain or ruled out only if both links agree.
import { type CodeObject, type Configuration, createAmdgpuTarget, lowersAtEndOfLto } from "@lto-sim/amdgpu-target";
import {
  type Diagnostic,
  findAttachment,
  type Global,
  type GlobalVariable,
  hasAttribute,
  isDefinedFunction,
  type Module,
  toText,
} from "@lto-sim/ir";
import { isLdsVariable } from "@lto-sim/lds-pass";
import { generateCodeWithoutFolds, type Link } from "@lto-sim/lto-driver";
import type { Survival } from "@lto-sim/optimizer";
import { checkProgram } from "../check/index.ts";
import { CTOR_DTOR_LISTS } from "../check/linked-call-graph.ts";
import type { LinkBounds } from "./link-bounds.ts";
import { markPossible, markUncertain } from "./uncertain-diagnostics.ts";

const ABORT_CODE = "lds-mixed-absolute";
const ADDRESS_CODES = new Set(["lds-trap", "lds-overlap"]);

const isAbort = ({ code }: Diagnostic): boolean => code === ABORT_CODE;
const isAddressError = ({ severity, code }: Diagnostic): boolean => severity === "error" && ADDRESS_CODES.has(code);

const hasAbsoluteAddress = ({ attachments }: GlobalVariable): boolean =>
  findAttachment(attachments, "absolute_symbol") !== undefined;

/** Whether a lowering run may find both kinds of variable, although it sees the whole program. */
function mayMixAddresses(module: Module, { behaviours }: Configuration): boolean {
  return (
    CTOR_DTOR_LISTS.values().some((name) => module.getByName(name)) ||
    module.variables().some(hasAbsoluteAddress) ||
    (behaviours.softwareLds === "sanitized-kernels" &&
      module.getDefinedFunctions().some(({ attributes }) => hasAttribute(attributes.function, "sanitize_address")))
  );
}

/** Lowering at the end of LTO with transitive reachability gives every reachable access an address. */
function mayHaveLoweringErrors(link: Link<CodeObject>, bounds: LinkBounds, configuration: Configuration): boolean {
  const seesWholeProgram =
    link.thinModules.length === 0 &&
    lowersAtEndOfLto(configuration) &&
    configuration.behaviours.ldsReachability === "transitive";
  return new Set(bounds.boundsByUnit.values())
    .values()
    .some(
      (moduleBounds) =>
        (!seesWholeProgram && moduleBounds.hasLdsInCallees()) ||
        mayMixAddresses(moduleBounds.survival.module, configuration),
    );
}

function findNamedGlobals({ module }: Survival, { symbols }: Diagnostic): Global[] {
  const names = new Set(symbols);
  return [...module.globals()].filter(({ name }) => names.has(toText(name)));
}

/** Whether one of the functions that `diagnostic` names certainly keeps one of its variables. */
function proveAddressError(diagnostic: Diagnostic, survival: Survival): boolean {
  const globals = findNamedGlobals(survival, diagnostic);
  const variables = globals.filter(isLdsVariable);
  return globals.filter(isDefinedFunction).some((fn) => survival.proveAnyVariable(fn, variables));
}

/** The abort needs a variable that a run lowers, and one that it misses or a kernel that it skips. */
function proveAbort(diagnostic: Diagnostic, link: Link<CodeObject>, bounds: LinkBounds): boolean {
  const namesWithLds = link.units.flatMap((unit) =>
    unit.code.kernels
      .filter((kernel) => bounds.getLdsBounds(unit, kernel).ldsRange[0] > 0)
      .map(({ fn }) => toText(fn.name)),
  );
  const isNamed = (name: string): boolean => diagnostic.symbols.includes(name);
  const keepsMissedVariable = (survival: Survival): boolean =>
    findNamedGlobals(survival, diagnostic)
      .filter(isLdsVariable)
      .some((variable) => !hasAbsoluteAddress(variable) && survival.proveVariableUse(variable));
  return (
    !namesWithLds.every(isNamed) && (namesWithLds.some(isNamed) || bounds.listSurvivals().some(keepsMissedVariable))
  );
}

export function reviewLoweringErrors(
  diagnostics: readonly Diagnostic[],
  link: Link<CodeObject>,
  bounds: LinkBounds,
  configuration: Configuration,
): readonly Diagnostic[] {
  if (!diagnostics.some(isAbort) && !mayHaveLoweringErrors(link, bounds, configuration)) return diagnostics;
  const target = createAmdgpuTarget(configuration);
  const unfoldedLink = generateCodeWithoutFolds({ ...link, diagnostics: [] }, configuration.partitions, target);
  const unfolded = [...unfoldedLink.diagnostics, ...checkProgram(unfoldedLink, configuration)];
  const reviewed = diagnostics.map((diagnostic) => {
    if (diagnostic.uncertain || !(isAbort(diagnostic) || isAddressError(diagnostic))) return diagnostic;
    const isCertain =
      unfolded.some(({ code, severity }) => code === diagnostic.code && severity === "error") &&
      (isAbort(diagnostic)
        ? proveAbort(diagnostic, link, bounds)
        : bounds.listSurvivals().some((survival) => proveAddressError(diagnostic, survival)));
    return isCertain ? diagnostic : markUncertain(diagnostic, "LLVM may inline or remove that code");
  });
  const folded = [isAbort, isAddressError].flatMap((isKind) =>
    diagnostics.some(isKind) ? [] : unfolded.filter(isKind),
  );
  const reason = "this occurs only if LLVM does not inline or remove that code, which it is predicted to do";
  return [...reviewed, ...folded.map((diagnostic) => markPossible(diagnostic, reason))];
}
