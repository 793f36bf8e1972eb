// Writes modules for each release, and gives them to that release's tools.
import { execFileSync } from "node:child_process";
import { devNull } from "node:os";
import {
  DEVICE_BITCODE,
  findRoundTripMismatches,
  getSignificantLines,
  getToolOutput,
  getToolPath,
  ROUTES,
  runInToolchain,
  runTool,
} from "@lto-sim/testing";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { OLDEST_WRITTEN_RELEASE } from "../src/downgrade/features.ts";
import { RELEASES } from "../src/support/releases.ts";
import { writeModule } from "../src/write-module.ts";
import { parseModule, readFixture } from "./text-fixtures.ts";

const WRITTEN_RELEASES = RELEASES.filter((release) => release >= OLDEST_WRITTEN_RELEASE);

const assembleIr = (release, input) => execFileSync(getToolPath(release, "llvm-as"), [], { input });
const disassembleIr = (release, input) => getSignificantLines(getToolOutput(release, "llvm-dis", [], input));

/** Returns the text that the clang of `release` writes for the HIP fixture. */
function compileFixture(release) {
  const input = readFixture("bitcode/debug-info.hip");
  const args = [
    "-x",
    "hip",
    "-O2",
    "-g",
    "-nogpuinc",
    "-nogpulib",
    ...DEVICE_BITCODE,
    "-S",
    "-emit-llvm",
    "-",
    "-o",
    "-",
  ];
  const isInToolchain = release === 21 || release === 23;
  const run = isInToolchain
    ? runInToolchain([`clang-${release}`, ...args], { input })
    : runTool(release, "clang", args, input);
  expect(run.stderr).toBe("");
  return run.stdout;
}

/** Checks that `release` compiles both formats without a warning, and returns its disassembly of the bitcode. */
function expectAccepted(module, release) {
  const [bitcode, text] = ["bc", "ll"].map((format) => writeModule(module, format, { release }));
  for (const input of [bitcode, text]) {
    const { status, stderr } = runTool(release, "llc", ["-O0", "-filetype=obj", "-o", devNull], input);
    // A newer clang lists target features that are implied by the GPU. They are written as they were read.
    expect([status, stderr.replaceAll(/^.* is not a recognized feature .*\n/gm, "")]).toEqual([0, ""]);
  }
  return disassembleIr(release, bitcode);
}

describe.each([19, 21, 22, 23])("debug information from clang %i", (producer) => {
  let text;
  const getText = () => (text ??= compileFixture(producer));

  // The declarations of older lifetime markers are upgraded, which moves them to the end of the module.
  test.runIf(producer >= 22)("round-trips in that release", () => {
    const bitcode = assembleIr(producer, getText());
    expect(findRoundTripMismatches(bitcode, "a.bc", Object.keys(ROUTES), producer)).toEqual([]);
    for (const input of [getText(), bitcode]) {
      const written = writeModule(parseModule(input), "ll", { release: producer });
      expect(disassembleIr(producer, assembleIr(producer, written))).toEqual(disassembleIr(producer, bitcode));
    }
  });

  test.each(WRITTEN_RELEASES)("is valid for LLVM %i", (release) => {
    const lines = expectAccepted(parseModule(getText()), release);
    expect(lines.filter((line) => line.includes("DIGlobalVariable(name"))).toHaveLength(3);
  });
});

test("LLVM 23's additions round-trip, from its text and from its bitcode", () => {
  const source = readFixture("bitcode/llvm-23.ll");
  const bitcode = assembleIr(23, source);
  expect(findRoundTripMismatches(bitcode, "a.bc", Object.keys(ROUTES), 23)).toEqual([]);
  for (const input of [source, getToolOutput(23, "llvm-dis", [], bitcode)]) {
    const written = assembleIr(23, writeModule(parseModule(input), "ll", { release: 23 }));
    expect(disassembleIr(23, written).slice(1)).toEqual(disassembleIr(23, bitcode).slice(1));
  }
});

test.each(WRITTEN_RELEASES)("a module of LLVM 23 keeps its meaning in LLVM %i", (release) => {
  const text = expectAccepted(parseModule(readFixture("bitcode/downgrades.ll")), release).join("\n");
  expect(text).toContain(release < 22 ? "lifetime.start.p5(i64 12, " : "lifetime.start.p5(ptr");
  expect(text).toContain(release < 22 ? "%out, i32 8, " : "align 8 %out");
  expect(text).toContain(release < 21 ? "ptr nocapture %flat" : "ptr captures(none) %flat");
  expect(text).toContain(release < 21 ? "memory(readwrite, inaccessiblemem: read)" : "errnomem: write");
  expect(text).toContain(
    release < 23 ? '"denormal-fp-math-f32"="preserve-sign,' : "denormal_fpenv(float: preservesign)",
  );
  expect(text).toContain(release < 23 ? '"target-cpu"="gfx90a" "uniform-work-group-size"="true"' : "amdgpu9.0a");
});

test("decimal literals are rounded as LLVM 23 rounds them", async () => {
  const ranges = {
    half: [-12, -3],
    bfloat: [-45, 30],
    float: [-50, 30],
    double: [-328, 300],
    x86_fp80: [-4900, 4900],
    fp128: [-4900, 4900],
  };
  const literals = Object.entries(ranges).map(([type, [min, max]]) =>
    fc
      .tuple(fc.integer({ min: 100_000, max: 9_999_999 }), fc.integer({ min, max }))
      .map(([digits, power]) => `${type} ${digits}.0e${power}`),
  );
  const samples = await fc.sample(fc.oneof(...literals), { seed: 1, numRuns: 1000 });
  const text = samples.map((literal, index) => `@g${index} = global ${literal}`).join("\n");
  const written = writeModule(parseModule(text), "bc", { release: 23 });
  expect(disassembleIr(23, written).slice(1)).toEqual(disassembleIr(23, assembleIr(23, text)).slice(1));
});
