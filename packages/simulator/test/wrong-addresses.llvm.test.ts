// LLVM does not diagnose these miscompilations, so each finding is checked against the actual machine code and notes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  getToolOutput,
  type LlvmLinkResult,
  type LlvmLinkSettings,
  REFERENCE_RELEASE,
  runLlvmLink,
} from "@lto-sim/testing";
import { expect, test } from "vitest";
import { getJobFiles, simulateJob } from "./support/lds-links.ts";

/** Returns the address of the first LDS store in each copy of the function `fn`. */
function findStoreAddresses({ directory }: LlvmLinkResult, fn: string): Set<number> {
  const listing = getToolOutput(REFERENCE_RELEASE, "llvm-objdump", ["-d", "--mcpu=gfx90a", join(directory, "out")]);
  const copies = listing.split("\n\n").filter((code) => code.includes(`<${fn}>:`));
  return new Set(
    copies.map((code) => {
      const store = /ds_write_b32 (v\d+), v\d+(?: offset:(\d+))?/.exec(code)!;
      const moves = code.slice(0, store.index).matchAll(new RegExp(`v_mov_b32_e32 ${store[1]}, (\\w+)`, "g"));
      return Number([...moves].at(-1)![1]) + Number(store[2] ?? 0);
    }),
  );
}

test.each<[job: string, kernel: string, Partial<LlvmLinkSettings>]>([
  ["lds-thinlto-cross-module", "kern", { lto: "thin" }],
  ["weak-helper-in-two-modules", "second", { lto: "thin" }],
  ["table-hides-overlap", "dispatch", { workaround: true, partitions: 2 }],
])("in %s, fill and %s store to the same bytes with %j", (job, kernel, overrides) => {
  const actual = runLlvmLink(getJobFiles(job), { ...overrides, optLevel: 0 });
  const { lto, partitions = 1, workaround } = overrides;
  const { diagnostics } = simulateJob(job, { lto, partitions, placement: workaround ? "codegen" : "both" }).report;
  const [, address] = /at address (\d+), overlapping own/.exec(diagnostics[0]!.message)!;

  expect(actual).toMatchObject({ status: "ok", diagnostics: [] });
  expect(findStoreAddresses(actual, "fill")).toEqual(new Set([Number(address)]));
  expect(findStoreAddresses(actual, kernel)).toEqual(new Set([Number(address)]));
});

test("with full LTO, each store uses its variable's offset", () => {
  const actual = runLlvmLink(getJobFiles("lds-thinlto-cross-module"), { optLevel: 0 });
  const [kern] = simulateJob("lds-thinlto-cross-module").report.kernels;
  const getOffsets = (variable: string) => new Set([kern!.variables.find(({ name }) => name === variable)!.offset]);
  expect(findStoreAddresses(actual, "fill")).toEqual(getOffsets("tile"));
  expect(findStoreAddresses(actual, "kern")).toEqual(getOffsets("own"));
});

test.each([
  [22, 1],
  [22, 2],
  [22, 4],
  [20, 4],
] as const)("as LLVM %i with %i partitions, the notes that list printf formats are counted", (release, partitions) => {
  const { directory } = runLlvmLink(getJobFiles("buffered-printf"), { release, partitions, optLevel: 0 });
  const notes = readFileSync(join(directory, "out"), "latin1").split("amdhsa.printf").length - 1;
  const { diagnostics } = simulateJob("buffered-printf", { release, partitions }).report;
  const [, reportedCount = 1] = /(\d+) partitions each write amdhsa\.printf/.exec(diagnostics[0]?.message ?? "") ?? [];
  expect(Number(reportedCount)).toBe(notes);
});
