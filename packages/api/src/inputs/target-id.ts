// A target ID is a GPU and the features that the code depends on: `gfx942:sramecc+:xnack-`.

export function getGpuName(targetId: string): string {
  return targetId.split(":", 1).join("");
}

/** clang::isCompatibleTargetID: code that does not specify a feature runs with it on or off. */
export function isCompatibleTargetId(code: string, target: string): boolean {
  const parts = target.split(":");
  return code.split(":").every((part) => parts.includes(part));
}

/** Sorts the features. */
export function canonicalizeTargetId(targetId: string): string {
  return [getGpuName(targetId), ...targetId.split(":").slice(1).sort()].join(":");
}

/** Returns the canonical target IDs that are not a less specific form of another; each gets one link. */
export function getDistinctTargets(targetIds: Iterable<string>): string[] {
  const all = [...new Set(Array.from(targetIds, canonicalizeTargetId))].sort();
  return all.filter((id) => !all.some((other) => other !== id && isCompatibleTargetId(id, other)));
}

/** object::areTargetsCompatible: the same GPU, and no feature that is on in one and off in the other. */
export function haveNoConflict(left: string, right: string): boolean {
  const negate = (feature: string) => feature.slice(0, -1) + (feature.endsWith("+") ? "-" : "+");
  const [gpu, ...features] = left.split(":");
  return gpu === getGpuName(right) && !features.some((feature) => right.split(":").includes(negate(feature)));
}
