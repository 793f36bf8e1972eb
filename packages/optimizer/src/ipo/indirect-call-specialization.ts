// AAIndirectCallInfo in a target's attributor: an indirect call with few known targets becomes direct calls.
import {
  BodyEditor,
  type DefinedFunction,
  type Diagnostic,
  getReferences,
  type GlobalFunction,
  isConstant,
  isKernel,
  type Module,
  Op,
  type PassRun,
  toText,
  withBody,
} from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import { changeToUnreachable } from "../utils/basic-block-utils.ts";
import { promoteIndirectCall } from "../utils/call-promotion-utils.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import { removeDeadBlocks } from "../utils/local.ts";
import { createTargetFinder, getCalleesMetadata } from "./called-value-propagation.ts";
import { isLocalCopy } from "./elim-avail-extern.ts";

/**
 * `!callees` takes precedence: a target missing from `listed` is never called, even if the pointer equals its address.
 */
function intersectTargets(found: GlobalFunction[], listed: GlobalFunction[]): GlobalFunction[] {
  if (found.length === 0) return listed;
  return listed.length === 0 ? found : found.filter((target) => listed.includes(target));
}

function makeDroppedTargetDiagnostic(caller: DefinedFunction, target: GlobalFunction): Diagnostic {
  const [targetName, callerName] = [toText(target.name), toText(caller.name)];
  return {
    severity: "error",
    silent: true,
    code: "dropped-call-target",
    message:
      `an indirect call in ${callerName} (${caller.file}) cannot call ${targetName}, even if the pointer is its address; ` +
      `ThinLTO made a local copy of ${targetName} for direct calls, and !callees then excludes the original; use full LTO`,
    symbols: [callerName, targetName],
    files: [caller.file],
  };
}

/** Keeps the function pointers, so the targets remain address-taken. */
export function specializeIndirectCalls(module: Module, targetLimit: number, run: PassRun): boolean {
  const findTargets = createTargetFinder(module);
  const specializeCalls = (fn: DefinedFunction): DefinedFunction[] => {
    const body = fn.body();
    const calls = getReferences(body).unnamedCalls.flatMap((call) => {
      if (body.op(call) !== Op.Call || isConstant(body.callee(call))) return [];
      const [found, listed] = [findTargets(fn, call), getCalleesMetadata(module, body, call)];
      const targets = intersectTargets(found, listed);
      if (found.length + listed.length === 0 || targets.length > targetLimit || targets.some(isKernel)) return [];
      const wasCopied = (target: GlobalFunction): boolean => listed.some((copy) => isLocalCopy(copy, target));
      for (const target of found.filter(wasCopied)) run.report(makeDroppedTargetDiagnostic(fn, target));
      return { call, targets };
    });
    if (calls.length === 0) return [];
    const [editor, cfg] = [new BodyEditor(body), getCfg(body)];
    for (const { call, targets } of calls) {
      const terminator = cfg.terminator(cfg.getBlock(call));
      if (!editor.isLinked(call)) continue;
      if (targets.length > 0) promoteIndirectCall(module, editor, call, targets, terminator);
      else changeToUnreachable(editor, call, terminator);
    }
    return [withBody(fn, removeDeadBlocks(editor.finish()))];
  };
  const changed = module.getDefinedFunctions().filter(isOptimizable).flatMap(specializeCalls);
  for (const fn of changed) module.set(fn);
  return changed.length > 0;
}
