import type { Configuration } from "@lto-sim/amdgpu-target";
import { findAttachment, type Global, isUsedList, toText } from "@lto-sim/ir";
import type { OptimizedProgram } from "@lto-sim/lto-driver";

/** Their passes build tables or take decisions from the whole program. */
const WHOLE_PROGRAM_SYMBOLS: readonly [pattern: RegExp, feature: string][] = [
  [/^(__asan_|__sanitizer_|asan\.module_ctor)/, "a sanitizer"],
  [/^(__prof[cdn]_|llvm\.instrprof\.)/, "profile instrumentation"],
  [/^llvm\.(public\.)?type\.(test|checked\.load)/, "whole-program devirtualization"],
  [/^(__hipstdpar_|__enqueue_kernel)/, "a feature that rewrites the whole program"],
];

function describeObstacle(global: Global): string | undefined {
  const feature = WHOLE_PROGRAM_SYMBOLS.find(([pattern]) => pattern.test(global.name))?.[1];
  if (feature) return `belongs to ${feature}`;
  if (global.kind === "ifunc") return "is an ifunc";
  if (global.kind !== "variable") return undefined;
  if (findAttachment(global.attachments, "associated") !== undefined) return "is associated with another global";
  if (findAttachment(global.attachments, "absolute_symbol") !== undefined) return "has an address from an earlier link";
  const isKnownList =
    global.section === "llvm.metadata" || isUsedList(global) || /^llvm\.global_[cd]tors$/.test(global.name);
  return global.linkage === "appending" && !isKnownList ? "is an unknown appending array" : undefined;
}

/** Returns why `program` cannot be split before optimization, if it has a construct that no constraint covers. */
export function findObstacle(
  { merged, thinModules, diagnostics }: OptimizedProgram,
  { behaviours }: Configuration,
): string | undefined {
  if (!merged || thinModules.length > 0) return "the link uses ThinLTO";
  if (!behaviours.ldsAtEndOfLto) return "it needs LLVM 19 or later";
  const error = diagnostics.find(({ severity }) => severity === "error");
  if (error) return error.message;
  if (merged.header.asm.trim() !== "") return "an input has module-level assembly";
  for (const global of merged.globals()) {
    const obstacle = describeObstacle(global);
    if (obstacle) return `${toText(global.name)} ${obstacle}`;
  }
  return undefined;
}
