// The single-pass test cases, shared by passes.test.ts and tools/src/record/passes.ts. A case is the file
// fixtures/passes/PASS/NAME.ll; its expectation is the entry NAME of expected.json in the same directory.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Context, type Module, readModule } from "@lto-sim/ir";
import { type OptimizerTuning } from "../src/analysis/target-tuning.ts";

export const CASE_DIRECTORY = join(import.meta.dirname, "fixtures/passes");

/** The entries of the AMDGPU data layout that the cases depend on. `opt` takes the full layout from the triple. */
const DATA_LAYOUT = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-n32:64-S32-A5-G1";

export const TRIPLE = "amdgcn-amd-amdhsa";

/** LLVM 22's AMDGPU parameters, with uniform instruction costs: no case is near the inline threshold. */
export const TUNING: OptimizerTuning = {
  flatAddressSpace: 0,
  constantAddressSpaces: new Set([4]),
  sharedAddressSpace: 3,
  addressSpacesOverlap: (left, right) => left === right,
  getIntrinsicRange: () => undefined,
  pureIntrinsics: /^llvm\.amdgcn\.workitem\.id/,
  promotesUnmodifiedArguments: true,
  promotesArgumentsEarly: true,
  infersParameterRanges: true,
  fullLinkRunsCgsccCallbacks: false,
  localCopies: { copiesFunctions: false },
  openMp: { parallelEntry: "__kmpc_parallel_60", pointerTests: new Set() },
  unroll: {
    threshold: 300,
    decisionBonus: 200,
    privateArrayThreshold: 2700,
    maxPrivateArrayBytes: 960,
    backEdgeCost: 5,
  },
  inliner: {
    thresholdMultiplier: 11,
    lastCallBonus: 165_000,
    getThresholdBonus: () => 0,
    getAllocaPenalty: () => 0,
    areInlineCompatible: () => true,
    blockLimit: 1100,
    getInstructionCosts: (_module, fn) => new Uint8Array(fn.body().size).fill(1),
  },
};

export const getCasePath = (passName: string, caseName: string): string =>
  join(CASE_DIRECTORY, passName, `${caseName}.ll`);

export const getExpectationPath = (passName: string): string => join(CASE_DIRECTORY, passName, "expected.json");

export function listCases(passName: string): string[] {
  return readdirSync(join(CASE_DIRECTORY, passName))
    .filter((name) => name.endsWith(".ll"))
    .map((name) => name.slice(0, -".ll".length))
    .toSorted();
}

export function parseModule(bytes: Uint8Array, file: string): Module {
  return readModule(bytes, new Context({ preservesFullIr: true }), {
    file,
    triple: TRIPLE,
    defaultDataLayout: () => DATA_LAYOUT,
  });
}
