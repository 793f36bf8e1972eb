import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  findRoundTripMismatches,
  generateRandomLink,
  getToolOutput,
  getToolPath,
  REFERENCE_RELEASE,
  type Route,
  ROUTES,
} from "@lto-sim/testing";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { writeBitcode } from "../src/bitcode/write/write-bitcode.ts";
import { Context } from "../src/model/context.ts";
import { Module } from "../src/model/module.ts";
import { readModule } from "../src/read-module.ts";
import { RELEASES } from "../src/support/releases.ts";

const ALL_ROUTES = Object.keys(ROUTES) as Route[];
const RECORDED = join(import.meta.dirname, "fixtures/bitcode/recorded");
const DEVICE_LIBRARIES = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";

const temporaryDirectory = mkdtempSync(join(tmpdir(), "round-trip-"));
afterAll(() => rmSync(temporaryDirectory, { recursive: true }));

const assembleIr = (release, text: string | Uint8Array) =>
  execFileSync(getToolPath(release, "llvm-as"), [], { input: text });

// LLVM's reader renames blocks called phi.constexpr, so that fixture also fails LLVM's own round trip.
test.each(readdirSync(RECORDED).filter((name) => /^(?!phi|two|summary).*\.bc$/.test(name)))(
  "round-trips the fixture %s",
  (name) => {
    expect(findRoundTripMismatches(readFileSync(join(RECORDED, name)), name, ALL_ROUTES)).toEqual([]);
  },
);

test.each(["ocml.bc", "ockl.bc", "hip.bc", "asanrtl.bc"])("round-trips the device library %s", (name) => {
  expect(findRoundTripMismatches(readFileSync(join(DEVICE_LIBRARIES, name)), name, ALL_ROUTES)).toEqual([]);
});

test("round-trips random functions from llvm-stress", async () => {
  const property = fc.property(fc.nat(), (seed) => {
    const text = getToolOutput(REFERENCE_RELEASE, "llvm-stress", [`-seed=${seed}`, "-size=300"]);
    expect(findRoundTripMismatches(assembleIr(REFERENCE_RELEASE, text), "stress.bc", ALL_ROUTES)).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 15, endOnFailure: true });
});

test("round-trips the modules of random links, assembled by each release", async () => {
  const property = fc.property(fc.nat(100_000), fc.constantFrom(...RELEASES), (seed, release) => {
    for (const { name, bytes } of generateRandomLink(seed)) {
      const reader = Math.max(release, REFERENCE_RELEASE);
      expect(findRoundTripMismatches(assembleIr(release, bytes), name, ALL_ROUTES, reader)).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 10, endOnFailure: true });
});

test("a merged module, whose inputs have conflicting struct types and address spaces, compiles and links", () => {
  const context = new Context({ preservesFullIr: true });
  const header = { triple: "amdgcn-amd-amdhsa", dataLayout: "e-p1:64:64-p3:32:32-p5:32:32-A5-G1" };
  const merged = new Module(context, header);
  const inputs = [
    `%item = type { i8 }
     @counter = external addrspace(4) global i32
     define amdgpu_kernel void @read(ptr addrspace(1) %out) {
       %value = load %item, ptr addrspace(4) @counter
       store %item %value, ptr addrspace(1) %out
       ret void
     }`,
    `%item = type { i32 }
     @counter = protected addrspace(1) global %item { i32 7 }`,
  ];
  for (const text of inputs) {
    for (const global of readModule(Buffer.from(text), context, { file: "input.ll" }).globals()) merged.set(global);
  }
  const file = join(temporaryDirectory, "merged.bc");
  writeFileSync(file, writeBitcode(merged));

  const text = getToolOutput(REFERENCE_RELEASE, "llvm-dis", [file, "-o", "-"]);
  expect(text.match(/^%item.* = type /gm)).toHaveLength(2);
  expect(text).toContain("ptr addrspace(4) addrspacecast (ptr addrspace(1) @counter to ptr addrspace(4))");
  getToolOutput(REFERENCE_RELEASE, "ld.lld", [
    "-shared",
    "--no-undefined",
    "-plugin-opt=mcpu=gfx90a",
    file,
    "-o",
    join(temporaryDirectory, "out"),
  ]);
  expect(getToolOutput(REFERENCE_RELEASE, "llvm-nm", [join(temporaryDirectory, "out")])).toContain("read.kd");
});
