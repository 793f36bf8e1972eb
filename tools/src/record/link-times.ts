// Builds fixtures/link-times from packages/testing/programs/slow-link.hip, and records the duration of LLVM's link.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildProgram, readJob, REFERENCE_RELEASE, writeJob } from "@lto-sim/testing";
import { getTimings } from "../fit/measure.ts";

const FIXTURE_DIRECTORY = fileURLToPath(new URL("../../../fixtures/link-times", import.meta.url));

const inputs = readJob(buildProgram("slow-link.hip"));
const byLevel = ([3, 0] as const).map((level) => {
  const { serial, codegen, peakBytes, toReference } = getTimings({
    inputs,
    level,
    gpu: "gfx90a",
    isThin: false,
    release: REFERENCE_RELEASE,
    internalize: true,
  });
  const scaleSeconds = (_: string, value: unknown) =>
    typeof value === "number" ? Number((value * toReference).toFixed(3)) : value;
  return [`O${level}`, { ...JSON.parse(JSON.stringify({ serial, codegen }, scaleSeconds)), peakBytes }];
});
writeJob(FIXTURE_DIRECTORY, inputs);
writeFileSync(join(FIXTURE_DIRECTORY, "seconds.json"), `${JSON.stringify(Object.fromEntries(byLevel), null, 2)}\n`);
