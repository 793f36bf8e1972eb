import { REFERENCE_RELEASE } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { compareLinks } from "../src/compare/compare.ts";
import { createSettings, readInputs, simulateJob } from "./support/lds-links.ts";
import { listPlacementJobs } from "./support/placements.ts";

const jobs = [...listPlacementJobs().keys()];

test.each([
  ...jobs.map((job) => [job, { release: REFERENCE_RELEASE, optimization: 0 }] as const),
  ...jobs.map((job) => [job, { release: 19, optimization: 0 }] as const),
  ...jobs.filter((job) => job.startsWith("lds-")).map((job) => [job, { optimization: 3 }] as const),
])("every run of %s with %j equals the report of a separate link", (job, settings) => {
  const { runs } = compareLinks(readInputs(job), createSettings(settings), [4, 1]);
  expect(runs).toHaveLength(12);
  expect(runs[0]).toMatchObject({ lto: "full", placement: "both", partitions: 1 });
  for (const { report, ...choice } of runs) expect(report).toEqual(simulateJob(job, { ...settings, ...choice }).report);
});

test("settings.lto restricts the comparison to that mode", () => {
  const { runs } = compareLinks(readInputs("lds-dynamic-rerun"), createSettings({ lto: "thin" }), [1]);
  expect(runs.map(({ lto, placement }) => `${lto} ${placement}`)).toEqual([
    "thin both",
    "thin lto-last",
    "thin codegen",
  ]);
});
