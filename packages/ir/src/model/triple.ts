/** `amdgcn`, or since LLVM 23 `amdgpu` with an optional sub-architecture such as `9.0a` or `9.4`. */
const AMDGPU_ARCHITECTURE = /^(?:amdgcn|amdgpu(?:(\d+)(?:\.([\da-f]{1,2}))?)?)(?=-|$)/;

/** `triple` may also be the architecture component alone. */
export function isAmdgpuTriple(triple: string): boolean {
  return AMDGPU_ARCHITECTURE.test(triple);
}

/** Returns the processor that the sub-architecture of `triple` names: a GPU, or the generic processor of a family. */
export function getTripleGpuName(triple: string): string | undefined {
  const [, major, minor = ""] = AMDGPU_ARCHITECTURE.exec(triple) ?? [];
  if (major === undefined) return undefined;
  if (minor.length === 2) return `gfx${major}${minor}`;
  // Generations before 9 have no generic processor.
  return Number(major) < 9 ? undefined : `gfx${major}${minor && `-${minor}`}-generic`;
}

/** The members of each family whose sub-architecture is not simply a prefix of their names. */
const FAMILY_MEMBERS: Readonly<Record<string, RegExp>> = {
  "9": /^gfx(90[02469c]|9-generic)$/,
  "9.4": /^gfx(9[45]\d|9-4-generic)$/,
  "11": /^gfx(11[05]\d|11-generic)$/,
  "12": /^gfx(120\d|12-generic)$/,
};

/** Whether the sub-architecture of `triple`, if it has one, includes the processor `gpu`. */
export function isGpuInSubarchitecture(triple: string, gpu: string): boolean {
  const [, major, minor = ""] = AMDGPU_ARCHITECTURE.exec(triple) ?? [];
  if (major === undefined || !gpu.startsWith("gfx") || gpu === getTripleGpuName(triple)) return true;
  return FAMILY_MEMBERS[minor ? `${major}.${minor}` : major]?.test(gpu) ?? gpu.startsWith(`gfx${major}${minor}`);
}

/** Triple::merge: returns the first of `triples`, or a later one that narrows its sub-architecture. */
export function mergeTriples(triples: readonly string[]): string {
  return triples.reduce((merged, triple) => {
    const gpu = getTripleGpuName(triple);
    return gpu !== undefined && isGpuInSubarchitecture(merged, gpu) ? triple : merged;
  });
}

/** Replaces an `amdgpu` architecture with the spelling that every release knows. */
export function toAmdgcnTriple(triple: string): string {
  return triple.replace(AMDGPU_ARCHITECTURE, "amdgcn");
}
