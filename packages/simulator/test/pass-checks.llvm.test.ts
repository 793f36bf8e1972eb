// Compares the pass manager's trace and checks, and kernarg preloading, with LLVM's.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "@lto-sim/amdgpu-target";
import { Context, readBitcode, type Release, writeBitcode } from "@lto-sim/ir";
import { getCachedDirectory, getToolOutput, readJob, REFERENCE_RELEASE, runTool, toBitcode } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { simulateLink } from "../src/simulate/simulate.ts";
import { runPasses } from "../src/simulate/single-module.ts";
import { createSettings, getJobFiles, readInputs } from "./support/lds-links.ts";

const PRELOAD = "amdgpu-preload-kernel-arguments";
const LOWERING = "Running pass: AMDGPULowerModuleLDSPass on [module]";
const fixtures = readJob(join(import.meta.dirname, "fixtures/preload"));

function runPreloadPass(bitcode: Uint8Array, settings: Partial<Settings>) {
  const module = readBitcode(bitcode, new Context({ preservesFullIr: true }), { file: "input.bc" });
  return { module, diagnostics: runPasses(module, [PRELOAD], createSettings(settings)) };
}

const disassembleBitcode = (bitcode: Uint8Array, flags: string[] = []) =>
  getToolOutput(REFERENCE_RELEASE, "opt", ["-S", ...flags], bitcode);

describe.each(fixtures)("$name", (fixture) => {
  test.each([
    ["gfx942", 0, true],
    ["gfx942", 2, true],
    ["gfx942", 100, true],
    ["gfx942", 100, false],
    ["gfx90a", 100, true],
    ["gfx1250", 100, true],
    ["gfx1100", 100, true],
  ] as const)("on %s with a count of %i, enabled: %s", (gpu, kernargPreloadCount, kernargPreload) => {
    const bitcode = toBitcode(fixture, 22);
    const { module } = runPreloadPass(bitcode, { gpu, kernargPreloadCount, kernargPreload });
    const flags = [`-amdgpu-kernarg-preload-count=${kernargPreloadCount}`, `-amdgpu-kernarg-preload=${kernargPreload}`];
    expect(disassembleBitcode(writeBitcode(module), [`-mcpu=${gpu}`])).toBe(
      disassembleBitcode(bitcode, [`-mcpu=${gpu}`, `-passes=${PRELOAD}`, ...flags]),
    );
  });

  test.each([21, 22] as const)("fails the expensive checks as LLVM %i does", (release) => {
    const bitcode = toBitcode(fixture, release);
    const flags = ["-mcpu=gfx942", `-passes=${PRELOAD}`, "-verify-analysis-invalidation", "-disable-output"];
    const { stderr } = runTool(release, "opt", flags, bitcode);
    const { diagnostics } = runPreloadPass(bitcode, { release, gpu: "gfx942", expensiveChecks: true });
    expect(diagnostics.map(({ message }) => message)).toEqual(stderr.match(/Module changed by .*/)?.slice() ?? []);
  });
});

function readLlvmTrace(job: string, release: Release, optimization: number, lto: "full" | "thin") {
  const modules = getJobFiles(job).map((file) => toBitcode(file, release, lto));
  const flags = ["-shared", `--lto-O${optimization}`, "--thinlto-jobs=1", "--lto-debug-pass-manager"];
  flags.push("-plugin-opt=mcpu=gfx90a", "-plugin-opt=-amdgpu-internalize-symbols");
  const directory = getCachedDirectory(release, [...flags, ...modules], (stagingDirectory) => {
    const paths = modules.map((_, index) => join(stagingDirectory, `${index}.bc`));
    paths.forEach((path, index) => writeFileSync(path, modules[index]!));
    writeFileSync(
      join(stagingDirectory, "trace"),
      runTool(release, "ld.lld", [...flags, ...paths, "-o", join(stagingDirectory, "out")]).stderr,
    );
  });
  return readFileSync(join(directory, "trace"), "utf8")
    .split("\n")
    .map((line) => line.trim());
}

test.each([
  [18, 0, "full"],
  [19, 0, "full"],
  [22, 0, "full"],
  [22, 2, "full"],
  [22, 0, "thin"],
  [22, 2, "thin"],
] as const)("each simulated pass run appears in the trace of LLVM %i -O%i %s", (release, optimization, lto) => {
  const job = "lds-dynamic-rerun";
  const lines: string[] = [];
  simulateLink(readInputs(job), createSettings({ release, optimization, lto }), { trace: (line) => lines.push(line) });
  const stripInstructionCount = (line: string) => line.replace(/\d+ instructions?/, "instructions");
  const actual = readLlvmTrace(job, release, optimization, lto).map(stripInstructionCount);
  const simulated = lines.filter((line) => line.startsWith("Running pass")).map(stripInstructionCount);

  expect(simulated.filter((line) => !actual.includes(line))).toEqual([]);
  expect(simulated.includes(LOWERING)).toBe(actual.includes(LOWERING));
  expect(lines).toContain("    Lower uses of LDS variables from non-kernel functions");
});
