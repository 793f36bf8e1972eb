import { computeWeightedSum } from "@lto-sim/amdgpu-target";
import { SeededRandom } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { fitWeights } from "../src/fit/regression.ts";
import { parseTraceTimes } from "../src/fit/trace.ts";

function generateSamples(computeSeconds) {
  const random = new SeededRandom(1);
  return Array.from({ length: 300 }, () => {
    const size = random.nextInteger(1, 100) * random.nextInteger(1, 100);
    const featureVector = { one: 1, size, square: size * size, other: random.nextInteger(0, 50) };
    return { featureVector, observed: computeSeconds(featureVector, random), sampleWeight: 1 };
  });
}

test("the fit recovers weights of very different magnitudes", () => {
  const expected = { one: 2e-3, size: 5e-5, square: 3e-9 };
  const noisy = generateSamples(
    (featureVector, random) => (computeWeightedSum(expected, featureVector) * random.nextInteger(95, 105)) / 100,
  );
  const fitted = fitWeights(noisy, ["one", "size", "square", "absent"]);
  expect(Object.keys(fitted)).toEqual(Object.keys(expected));
  for (const name in expected) expect(fitted[name] / expected[name]).toBeCloseTo(1, 1);
});

test("no weight is negative", () => {
  const samples = generateSamples(({ other }) => 100 - other);
  expect(Object.keys(fitWeights(samples, ["one", "other"]))).toEqual(["one"]);
});

test("attributes pass times to their function and distributes per-module time", () => {
  const createEvent = (name, detail, observed) => ({ name, args: { detail }, dur: observed * 1e6 });
  const traceEvents = [
    createEvent("PassManager<Function>", "f", 1),
    createEvent("PassManager<Function>", "f", 2),
    createEvent("RunPass", "Greedy Register Allocator", 3),
    createEvent("RunPass", "Machine Copy Propagation Pass", 1),
    createEvent("OptFunction", "f", 4),
    createEvent("RunPass", "Register Coalescer", 2),
    createEvent("OptFunction", "g", 4),
    { ...createEvent("OptModule", "", 10), ts: 9e6 },
    { ...createEvent("VerifierPass", "", 1), ts: 2e6 },
    createEvent("Total OpenMPOptPass", "", 2),
    createEvent("Total OpenMPOptCGSCCPass", "", 1),
    createEvent("Total InlinerPass", "", 1),
  ];
  expect(parseTraceTimes(JSON.stringify({ traceEvents }))).toEqual({
    merge: 2,
    serial: 9,
    openMpOpt: 3,
    inline: 1,
    optimize: { f: 3 },
    codegen: {
      f: { selection: 2, scheduling: 0, coalescing: 0, allocation: 3 },
      g: { selection: 3, scheduling: 0, coalescing: 2, allocation: 0 },
    },
  });
});
