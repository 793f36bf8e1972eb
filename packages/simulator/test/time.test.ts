// tools/src/record/link-times.ts records the measured times, for a program that the model was not fitted to.
import { readdirSync, readFileSync } from "node:fs";
import { DEFAULT_SETTINGS, getFeatureCounts, getRegisterPressure } from "@lto-sim/amdgpu-target";
import { Context, readModule, sumBy } from "@lto-sim/ir";
import { REFERENCE_RELEASE } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { benchLink } from "../src/bench/bench.ts";
import { simulateLink } from "../src/simulate/simulate.ts";
import { rescheduleReport, scheduleLink } from "../src/time/schedule.ts";

const readFixture = (path) => readFileSync(new URL(`../../../fixtures/${path}`, import.meta.url));
const MEASURED = JSON.parse(readFixture("link-times/seconds.json"));
const INVERT = "_Z6invertILi16EEvPd";
const HEADER = 'target triple = "amdgcn-amd-amdhsa"\n';

function parseInputs(...contents) {
  const context = new Context();
  return contents.map((bytes, index) => ({ module: readModule(Buffer.from(bytes), context, { file: `${index}` }) }));
}

const createSettings = (overrides) => ({
  ...DEFAULT_SETTINGS,
  release: REFERENCE_RELEASE,
  optimization: 3,
  cores: 64,
  ...overrides,
});
const readSlowLinkInputs = () => parseInputs(readFixture("link-times/device.bc"));
const runBench = (
  overrides = {},
  counts = [1, 2, 4, 8, 64],
  inputs = readSlowLinkInputs(),
  measuredLinks = new Map(),
) => benchLink(inputs, createSettings(overrides), counts, {}, measuredLinks);
const sumValues = (parts) => sumBy(Object.values(parts), Number);
const getRatio = (left, right) => Math.max(left / right, right / left);
const getFunctionSeconds = ({ functions }, name) => functions.find((fn) => fn.name === name).seconds;

describe("against a measured link", () => {
  test.each([3, 0])("the seconds at -O%i are within a factor of 2", (optimization) => {
    const { serial, codegen } = MEASURED[`O${optimization}`];
    const { runs, serialSeconds } = runBench({ optimization }, [1]);
    expect(getRatio(runs[0].predictedSeconds, serial + sumBy(Object.values(codegen), sumValues))).toBeLessThan(2);
    expect(getRatio(serialSeconds, serial)).toBeLessThan(2);
  });

  test("identifies the slowest functions and the dominant cause of each", () => {
    const causes = { selection: "size", scheduling: "long blocks", coalescing: "branches", allocation: "spills" };
    const measured = Object.entries(MEASURED.O3.codegen)
      .sort(([, left], [, right]) => sumValues(right) - sumValues(left))
      .map(([name, parts]) => [name, causes[Object.keys(parts).reduce((a, b) => (parts[a] >= parts[b] ? a : b))]]);
    const simulated = runBench().functions.map(({ name, cause }) => [name, cause]);
    expect(Object.fromEntries(simulated.slice(0, 4))).toEqual(Object.fromEntries(measured.slice(0, 4)));
    expect(new Set(measured.slice(0, 4).map(([, cause]) => cause)).size).toBe(4);
  });
});

describe("the sweep", () => {
  const sweep = runBench();

  test("agrees with a link at each count", () => {
    for (const { partitions, predictedSeconds, splitSeconds } of sweep.runs) {
      const { predicted } = simulateLink(readSlowLinkInputs(), createSettings({ partitions })).report;
      expect(predicted.wallSeconds).toBe(predictedSeconds);
      expect(predicted.serialSeconds).toBeCloseTo(sweep.serialSeconds + splitSeconds, 3);
    }
  });

  test("converges to the lower bound, and recommends the fewest partitions that reach it", () => {
    const last = sweep.runs.at(-1);
    expect(last.slowestPartitionSeconds).toBe(sweep.floor.seconds);
    expect(last.predictedSeconds).toBeCloseTo(sweep.serialSeconds + last.splitSeconds + sweep.floor.seconds, 2);
    const sufficientRun = sweep.runs.find(({ predictedSeconds }) => predictedSeconds <= last.predictedSeconds * 1.03);
    expect(sweep.recommended).toBe(sufficientRun.partitions);
    expect(sweep.recommended).toBeGreaterThan(1);
  });

  test("recommends no split on one core", () => {
    expect(runBench({ cores: 1 }).recommended).toBe(1);
  });

  test("reports non-copyable dependencies", () => {
    expect(sweep.welds).toMatchObject([
      { reason: expect.stringContaining("boundaries"), kernels: ["bound_x", "bound_y"] },
    ]);
  });

  test("has a timeline in which no two functions of a thread overlap", () => {
    const getEnd = ({ startSeconds, seconds }) => startSeconds + seconds;
    const functions = sweep.timeline.filter(({ kind }) => kind === "function");
    expect(functions.map(({ name }) => name).sort()).toEqual(sweep.functions.map(({ name }) => name).sort());
    functions.slice(1).forEach((span, index) => {
      if (span.core === functions[index].core) expect(span.startSeconds).toBeCloseTo(getEnd(functions[index]));
    });
    const { predictedSeconds } = sweep.runs.find(({ partitions }) => partitions === sweep.recommended);
    expect(Math.max(...sweep.timeline.map(getEnd))).toBeCloseTo(predictedSeconds, 2);
  });

  test("scales with a calibration", () => {
    const slower = runBench({ timeScale: 2 });
    expect([sweep.calibrated, slower.calibrated]).toEqual([false, true]);
    slower.runs.forEach((run, index) =>
      expect(run.predictedSeconds / sweep.runs[index].predictedSeconds).toBeCloseTo(2),
    );
  });

  test("never recommends a count at which the measured link failed", () => {
    const measuredLinks = new Map([
      [1, { seconds: 9 }],
      [4, { failure: "it crashed" }],
    ]);
    expect(runBench({}, [1, 4], readSlowLinkInputs(), measuredLinks)).toMatchObject({
      recommended: 1,
      runs: [
        { status: "ok", measuredSeconds: 9 },
        { status: "failed", problem: "it crashed" },
      ],
    });
  });

  test("counts the copies of a shared helper", () => {
    const formatKernel = (name) =>
      `define amdgpu_kernel void @${name}(ptr %p) {\ncall void @shared(ptr %p)\nret void\n}\n`;
    const helper = "define internal void @shared(ptr %p) noinline {\nstore volatile i32 1, ptr %p\nret void\n}\n";
    const result = runBench({}, [1, 2], parseInputs(HEADER + helper + formatKernel("first") + formatKernel("second")));
    expect(result.runs.map((run) => run.duplicatedSeconds)).toEqual([0, getFunctionSeconds(result, "shared")]);
  });
});

describe("a count is unsafe", () => {
  const readCaseInputs = (name) =>
    parseInputs(
      ...readdirSync(new URL(`../../../fixtures/cases/${name}`, import.meta.url))
        .filter((file) => file.endsWith(".ll"))
        .map((file) => readFixture(`cases/${name}/${file}`)),
    );

  test.each([
    ["lds-workaround-breaks-partitions", { placement: "codegen" }],
    ["alias-breaks-partitions", {}],
  ])("when its link fails or miscompiles: %s", (name, overrides) => {
    const settings = { ...overrides, optimization: 0 };
    const { runs, recommended } = runBench(settings, [1, 2, 4], readCaseInputs(name));
    for (const { partitions, status } of runs) {
      expect(status).toBe(
        simulateLink(readCaseInputs(name), createSettings({ ...settings, partitions })).report.status,
      );
    }
    expect(runs[0].problem).toBeUndefined();
    expect(runs.at(-1).problem).toBeDefined();
    expect(runs.find(({ partitions }) => partitions === recommended).problem).toBeUndefined();
  });
});

describe("spilling", () => {
  const loads = Array.from({ length: 1500 }, (_, index) => `%v${index} = load volatile double, ptr %p\n`).join("");
  const stores = Array.from({ length: 1500 }, (_, index) => `store volatile double %v${index}, ptr %p\n`).join("");
  const predictCalleeSeconds = (...workgroups) => {
    const kernels = workgroups.map(
      (size, index) =>
        `define amdgpu_kernel void @k${index}(ptr %p) "amdgpu-flat-work-group-size"="1,${size}" {\ncall void @held(ptr %p)\nret void\n}\n`,
    );
    const text = `${HEADER}define internal void @held(ptr %p) noinline {\n${loads}${stores}ret void\n}\n${kernels.join("")}`;
    return getFunctionSeconds(runBench({}, [1], parseInputs(text)), "held");
  };

  test("is slower in a function that only small workgroups call", () => {
    expect(predictCalleeSeconds(256)).toBeGreaterThan(predictCalleeSeconds(1024));
    expect(predictCalleeSeconds(256, 1024)).toBe(predictCalleeSeconds(1024));
  });

  test("costs nothing at -O0", () => {
    expect(runBench({ optimization: 0 }).functions.find(({ name }) => name === INVERT).cause).toBe("size");
  });
});

test("features of a small loop", () => {
  const [{ module }] = parseInputs(`define void @f(ptr %p, i64 %n) {
    entry:
      br label %loop
    loop:
      %row = phi <4 x i32> [ zeroinitializer, %entry ], [ %next, %loop ]
      %x = load i64, ptr %p
      %share = udiv i64 %x, %n
      %half = udiv i64 %share, 2
      store i64 %half, ptr %p
      %next = xor <4 x i32> %row, %row
      %more = icmp ne i64 %half, 0
      br i1 %more, label %loop, label %done
    done:
      ret void
    }`);
  const body = module.getDefinedFunctions()[0].body();
  expect(getFeatureCounts(body)).toMatchObject({
    instructions: 10,
    blocks: 3,
    loops: 1,
    phis: 1,
    accesses: 2,
    xors: 1,
    divisions: 0,
    longDivisions: 1,
    storePairs: 2,
  });
  // The two arguments take two registers each, and are live into the first two blocks.
  expect(getRegisterPressure(body)).toEqual({ liveIntoBlocks: 8, laneJoins: 8, overflow: 0, evictions: 0 });
});

describe("cores", () => {
  const createTasks = (...seconds) => seconds.map((taskSeconds) => ({ seconds: taskSeconds }));
  const serial = [{ name: "Merge", seconds: 1 }];
  const getEndTimes = ({ slots }) => slots.map(({ end }) => end);

  test("are shared by all partitions at once", () => {
    const workload = {
      serial,
      backends: [],
      predictPeakBytes: () => 0,
      createSplitTasks: () => ({ seconds: 1, partitions: createTasks(4, 1, 2, 1) }),
    };
    expect(getEndTimes(scheduleLink(workload, {}, 4))).toEqual([6, 3, 4, 3]);
    expect(getEndTimes(scheduleLink(workload, {}, 2))).toEqual([7, 4, 5, 4]);
    expect(scheduleLink(workload, {}, 1).wallSeconds).toBe(10);
  });

  test("run ThinLTO backends in descending order of size, after the full-LTO part", () => {
    const workload = {
      predictPeakBytes: () => 0,
      serial,
      unsplitTask: { seconds: 1 },
      backends: createTasks(1, 4, 2, 2),
    };
    expect(getEndTimes(scheduleLink(workload, undefined, 2))).toEqual([2, 7, 6, 4, 6]);
  });
});

describe("phases and memory", () => {
  test("the phases add up to the wall time, and name the function that dominates code generation", () => {
    const { predicted } = simulateLink(readSlowLinkInputs(), createSettings({ partitions: 4 })).report;
    expect(predicted.phases.map(({ name }) => name)).toEqual(["merge", "inline", "optimize", "split", "codegen"]);
    expect(sumBy(predicted.phases, ({ seconds }) => seconds)).toBeCloseTo(predicted.wallSeconds, 2);
    expect(predicted.phases.at(-1).contributors[0].function).toBe(runBench().functions[0].name);
  });

  test("the peak memory is within a factor of 2 of the measured one", () => {
    for (const { partitions, peakBytes } of runBench({}, [1, 8]).runs) {
      expect(getRatio(peakBytes, MEASURED.O3.peakBytes[partitions])).toBeLessThan(2);
    }
  });

  test("a count that needs more than `memoryBytes` is not recommended", () => {
    const unlimited = runBench();
    const { peakBytes } = unlimited.runs.find(({ partitions }) => partitions === 2);
    const { recommended, runs } = runBench({ memoryBytes: peakBytes });
    expect(unlimited.recommended).toBeGreaterThan(2);
    expect(recommended).toBe(2);
    expect(runs.at(-1).problem).toContain("MiB of memory");
  });

  test("a report is rescheduled to the wall time of a link on other cores", () => {
    const [many, few] = [64, 2].map(
      (cores) => simulateLink(readSlowLinkInputs(), createSettings({ partitions: 8, cores })).report,
    );
    expect(rescheduleReport(many, 2)).toBeCloseTo(few.predicted.wallSeconds, 2);
  });
});
