// Compiles probes for each subtarget, with as few modules as possible.
import type { Release } from "@lto-sim/ir";
import { type ProbeTarget, sendRequests } from "./probe-server.ts";
import { formatModuleHeader, formatProbes, type Probe } from "./probe.ts";

/** LLVM's message, `SUPPORTED` or `INVALID`. */
export type Outcome = string;
export const SUPPORTED = "";
/** The probe is not valid IR in this release. */
export const INVALID = "invalid";

const BATCH_SIZE = 24;
/** Probes are compiled for these first. A generic operation that the first two reject is rejected everywhere. */
const SAMPLED_SUBTARGETS = ["gfx90a", "gfx1200", "gfx950", "gfx803", "gfx1100", "gfx1250"];
/** For each other subtarget, by the first matching pattern, the sampled ones from which it takes its instructions. */
const RELATED_SUBTARGETS: readonly (readonly [RegExp, readonly string[]])[] = [
  [/^gfx9(4|-4)/, ["gfx90a", "gfx950", "gfx1200"]],
  [/^gfx[89]/, ["gfx803", "gfx90a"]],
  [/^gfx10/, ["gfx803", "gfx90a", "gfx1100"]],
  [/^gfx1[12]/, ["gfx90a", "gfx1100", "gfx1200"]],
  [/^/, SAMPLED_SUBTARGETS],
];

export function getCodeObjectVersion(release: Release): number {
  return release > 18 ? 600 : 500;
}

/** Removes the details of the probe from LLVM's message. */
function parseResponse(response: string, probeCount: number): Outcome {
  if (response === INVALID) return INVALID;
  if (response === "crash") return "LLVM crashes";
  if (response === "timeout") return "LLVM does not terminate";
  if (response.startsWith("ok")) {
    const missing = / -(\S+)/.exec(response)?.[1];
    if (missing) return `undefined symbol: ${missing}`;
    return (response.match(/ \+probe\d+(?!\S)/g)?.length ?? 0) === probeCount ? SUPPORTED : "removed";
  }
  return response
    .replace(/^error (<unknown>:0:0: )?(in function @?\w+ void \(.*?\)\): )?/, "")
    .replace(/^(Cannot select):.*/, "$1")
    .replace(/ in `TypeSize.*/, "")
    .replace(/^(unsupported (?:atomicrmw|atomic \w+|cmpxchg))( add)?: .*/, "$1")
    .replace(/(unsupported call to variadic function|Unsupported dynamic alloca).*/, "$1")
    .replaceAll(/ ?'?(probe|variable)\d+'?| ?'?llvm\.[\w.]+'?/g, "")
    .trim();
}

/** Compiles the probes that `isLikelySupported` in batches, and bisects a batch that fails. */
function runProbes(
  target: ProbeTarget,
  probes: readonly Probe[],
  isLikelySupported: (probe: Probe) => boolean,
): Map<Probe, Outcome> {
  const outcomes = new Map<Probe, Outcome>();
  const splitIntoBatches = (items: readonly Probe[], size: number): Probe[][] =>
    Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));
  let batches = [
    ...splitIntoBatches(probes.filter(isLikelySupported), BATCH_SIZE),
    ...probes.filter((probe) => !isLikelySupported(probe)).map((probe) => [probe]),
  ];
  const header = formatModuleHeader(getCodeObjectVersion(target.release));
  while (batches.length > 0) {
    const responses = sendRequests(
      target,
      batches.map((batch) => `C${header}\n${formatProbes(batch)}`),
    );
    batches = batches.flatMap((batch, index) => {
      const outcome = parseResponse(responses[index] as string, batch.length);
      if (outcome !== SUPPORTED && batch.length > 1) return splitIntoBatches(batch, Math.ceil(batch.length / 5));
      for (const probe of batch) outcomes.set(probe, outcome);
      return [];
    });
  }
  return outcomes;
}

/** Returns the outcome of each valid probe on each of `subtargets`. */
export function probeSubtargets(
  release: Release,
  level: ProbeTarget["level"],
  subtargets: readonly string[],
  probes: readonly Probe[],
): Map<Probe, Map<string, Outcome>> {
  const results = new Map(probes.map((probe) => [probe, new Map<string, Outcome>()]));
  const sampled = SAMPLED_SUBTARGETS.filter((subtarget) => subtargets.includes(subtarget));
  const isSupportedOn = (probe: Probe, names: readonly string[]): boolean =>
    names.some((name) => results.get(probe)?.get(name) === SUPPORTED);
  const probeSubtarget = (subtarget: string, shouldProbe: (probe: Probe) => boolean, previous?: string): void => {
    const selected = [...results.keys()].filter(shouldProbe);
    const isLikelySupported = (probe: Probe): boolean => isSupportedOn(probe, previous ? [previous] : []);
    for (const [probe, outcome] of runProbes({ release, subtarget, level }, selected, isLikelySupported)) {
      if (outcome === INVALID) results.delete(probe);
      else results.get(probe)?.set(subtarget, outcome);
    }
  };
  for (const [index, subtarget] of sampled.entries()) {
    const previous = subtarget === "gfx1100" || subtarget === "gfx1250" ? "gfx1200" : "gfx90a";
    probeSubtarget(
      subtarget,
      (probe) => index < 2 || probe.isTargetSpecific || isSupportedOn(probe, sampled),
      previous,
    );
    for (const outcomes of results.values()) outcomes.getOrInsert(subtarget, outcomes.get(previous) as Outcome);
  }

  // A rejected operation costs a module of its own, so a rejection is inferred where the related subtargets agree on
  // it. An operation that no sampled subtarget supports may belong to any other one.
  const isUniform = (probe: Probe): boolean =>
    sampled.every((name) => isSupportedOn(probe, [name])) || !isSupportedOn(probe, sampled);
  for (const [index, subtarget] of subtargets.entries()) {
    if (sampled.includes(subtarget)) continue;
    const related = RELATED_SUBTARGETS.find(([pattern]) => pattern.test(subtarget))?.[1] ?? [];
    const shouldProbe = (probe: Probe): boolean =>
      isUniform(probe)
        ? probe.isTargetSpecific === true
        : isSupportedOn(probe, related) || probe.name.startsWith("feature.");
    const wave32 = /^(.*):/.exec(subtarget)?.[1];
    probeSubtarget(subtarget, shouldProbe, wave32 ?? subtargets[index - 1] ?? "gfx803");
    for (const outcomes of results.values())
      outcomes.getOrInsert(subtarget, related.map((name) => outcomes.get(name)).find(Boolean) ?? SUPPORTED);
  }
  return results;
}

/** Returns the probes of `optimized` whose verdict on `subtarget` differs at -O0. */
export function findLevelDependentProbes(
  release: Release,
  subtarget: string,
  optimized: ReadonlyMap<Probe, ReadonlyMap<string, Outcome>>,
): Probe[] {
  const isSupported = (probe: Probe): boolean => optimized.get(probe)?.get(subtarget) === SUPPORTED;
  const outcomes = runProbes({ release, subtarget, level: 0 }, [...optimized.keys()], isSupported);
  return [...optimized.keys()].filter((probe) => (outcomes.get(probe) === SUPPORTED) !== isSupported(probe));
}
