import { expect, test } from "vitest";
import { runFuzzer } from "../src/fuzz/run.ts";

test("mutated inputs of every format yield a report or an error that names the file", async () => {
  const findings: string[] = [];
  const counts = await runFuzzer(1, 1000, (caseIndex, failure) => findings.push(`case ${caseIndex}: ${failure}`));
  expect(findings).toEqual([]);
  // Each format needs both outcomes: reports exercise the link, and rejections exercise input validation.
  expect(Object.entries(counts).filter(([, { report, rejection }]) => report === 0 || rejection === 0)).toEqual([]);
}, 600_000);
