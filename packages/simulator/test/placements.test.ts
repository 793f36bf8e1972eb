// Compares each small link, for every placement, LTO mode and release, with the record of
// tools/src/record/placements.ts.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { simulateJob } from "./support/lds-links.ts";
import {
  formatRunName,
  listPlacementJobs,
  listPlacementRuns,
  type PlacementRecord,
  PLACEMENTS_FILE,
} from "./support/placements.ts";

const record: PlacementRecord = JSON.parse(readFileSync(PLACEMENTS_FILE, "utf8"));

describe.each([...listPlacementJobs().keys()])("%s", (job) => {
  const runs = listPlacementRuns(job).map(
    (run) => [formatRunName(run), run, record[job]![formatRunName(run)]!] as const,
  );

  test.each(runs)("%s", (_, { unified, ...settings }, expected) => {
    const { status, diagnostics, kernels } = simulateJob(job, settings, unified).report;
    const codes = diagnostics.map(({ code }) => code);
    const ldsBytes = Object.fromEntries(kernels.map((kernel) => [kernel.name, kernel.ldsBytes]));

    expect(status !== "failed").toBe(expected.links);
    expect(codes).toEqual(expect.arrayContaining([...expected.codes]));
    expect(ldsBytes).toMatchObject(expected.ldsBytes);
    if (!expected.links) return;
    expect(ldsBytes).toEqual(expected.ldsBytes);
    expect(codes.includes("lds-trap")).toBe(expected.codes.includes("lds-trap"));
  });
});
