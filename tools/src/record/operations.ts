// Records which operations and assembly instructions LLVM rejects on each subtarget. Two CPU minutes per release.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Release, RELEASES } from "@lto-sim/ir";
import { runTool } from "@lto-sim/testing";
import { probeAssembly } from "../operations/assembly.ts";
import { listInstructionProbes } from "../operations/instruction-probes.ts";
import { listIntrinsicProbes } from "../operations/intrinsic-probes.ts";
import type { Probe } from "../operations/probe.ts";
import { findLevelDependentProbes, type Outcome, probeSubtargets, SUPPORTED } from "../operations/run-probes.ts";

const TARGET_DIRECTORY = join(import.meta.dirname, "../../../packages/amdgpu-target/src");

/** One GPU of each family with the same instructions. Bit N of a mask in the table stands for element N. */
const SUBTARGETS = `gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx9-4-generic gfx950 gfx1010 gfx1012 gfx1013
  gfx1030 gfx1100 gfx1170 gfx1200 gfx1250 gfx1310 gfx1030:wave64 gfx1100:wave64 gfx1200:wave64`.split(/\s+/);

/** The mask of the subtargets that reject an operation, and LLVM's message. */
type Rejection = readonly [mask: number, message: string];

function listProcessors(release: Release): string[] {
  const { stderr } = runTool(release, "llc", ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=help"], "");
  return [...new Set(stderr.match(/(?<=^ +)\S+(?= +- Select the \S+ processor)/gm))];
}

function toMask(flags: readonly boolean[]): number {
  return flags.reduce((mask, flag, index) => mask | (Number(flag) << index), 0);
}

function summarizeOutcomes(outcomes: ReadonlyMap<string, Outcome>): Rejection {
  const messages = [...outcomes.values()].filter((outcome) => outcome !== SUPPORTED);
  const [commonest = []] = [...Map.groupBy(messages, String).values()].sort(
    (left, right) => right.length - left.length,
  );
  return [toMask(SUBTARGETS.map((subtarget) => Boolean(outcomes.get(subtarget)))), commonest[0] ?? ""];
}

/** Returns the rejections by operation name. A name that starts with `O0:` applies to unoptimized codegen. */
function probeRelease(release: Release): Map<string, Rejection> {
  const processors = listProcessors(release);
  const subtargets = SUBTARGETS.filter((subtarget) => processors.includes(subtarget.replace(/:.*/, "")));
  const allMask = toMask(SUBTARGETS.map((subtarget) => subtargets.includes(subtarget)));
  const intrinsics = listIntrinsicProbes(release);
  const optimized = probeSubtargets(release, 2, subtargets, [
    ...listInstructionProbes(),
    ...intrinsics.values().flatMap((probes) => probes),
  ]);
  const rejections = new Map(Array.from(optimized, ([{ name }, outcomes]) => [name, summarizeOutcomes(outcomes)]));
  const getMask = ({ name }: Probe): number => rejections.get(name)?.[0] ?? allMask;

  for (const [baseName, probes] of intrinsics) {
    // An overload that was not probed is rejected where all the probed ones are.
    const baseMask = probes.reduce((mask, probe) => mask & getMask(probe), allMask);
    const [first] = probes.filter((probe) => optimized.has(probe));
    if (!first) continue;
    const base: Rejection = [baseMask, baseMask === 0 ? "" : (rejections.get(first.name)?.[1] as string)];
    for (const probe of probes) {
      const isUnproven = probe.isSpeculative === true && baseMask === allMask;
      if (isUnproven || getMask(probe) === baseMask) rejections.delete(probe.name);
      if (isUnproven) optimized.delete(probe);
    }
    if (optimized.has(first)) rejections.set(baseName, base);
  }
  const levelDependent = findLevelDependentProbes(release, "gfx90a", optimized);
  for (const [{ name }, outcomes] of probeSubtargets(release, 0, subtargets, levelDependent))
    rejections.set(`O0:${name}`, summarizeOutcomes(outcomes));
  console.error(`LLVM ${release}: ${optimized.size} operations on ${subtargets.length} subtargets`);
  return rejections;
}

/** Groups the names whose values are equal, which makes the table several times smaller. */
function groupNames<Value>(names: Iterable<string>, getValue: (name: string) => Value): [Value, string][] {
  const groups = Map.groupBy([...new Set(names)].sort(), (name) => JSON.stringify(getValue(name)));
  return Array.from(groups.values(), (members) => [getValue(members[0] as string), members.join(" ")]);
}

const byRelease = RELEASES.toReversed().map(probeRelease).reverse();
const messages = [
  ...new Set(byRelease.flatMap((rejections) => Array.from(rejections.values(), ([, message]) => message))),
].sort();
const operations = groupNames(
  byRelease
    .flatMap((rejections) => [...rejections.keys()])
    // An instruction that is absent from the table is supported.
    .filter((name) => /^(llvm\.|O0:)/.test(name) || byRelease.some((rejections) => rejections.get(name)?.[0])),
  (name) =>
    byRelease
      .map((rejections) => {
        const [mask, message] = rejections.get(name) ?? [];
        return mask ? `${mask.toString(16)}:${messages.indexOf(message as string)}` : (mask ?? "-");
      })
      .join(" "),
);
const assembly = probeAssembly(RELEASES.at(-1) as Release, SUBTARGETS);
const table = {
  subtargets: SUBTARGETS.join(" "),
  releases: RELEASES,
  messages,
  operations: Object.fromEntries(operations),
  assembly: Object.fromEntries(groupNames(assembly.keys(), (word) => toMask(assembly.get(word) ?? []).toString(16))),
};
const processors = Object.fromEntries(RELEASES.map((release) => [release, listProcessors(release).join(" ")]));
for (const [path, data] of Object.entries({
  "config/operation-table.json": table,
  "config/processors.json": processors,
}))
  writeFileSync(join(TARGET_DIRECTORY, path), `${JSON.stringify(data, undefined, 2)}\n`);
