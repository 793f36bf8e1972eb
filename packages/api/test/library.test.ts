import { EXAMPLE } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { bench, compare, InputError, link } from "../src/library.ts";

test.each([
  ["one path in place of a list", link, EXAMPLE[0], {}, "inputs: "],
  ["a level as text", link, EXAMPLE, { optimization: "3" }, "options.optimization: "],
  ["an unknown release", compare, EXAMPLE, { release: 17 }, "options.release: "],
  ["an unknown placement", bench, EXAMPLE, { placement: "late" }, "options.placement: "],
  ["a budget with a unit", link, EXAMPLE, { ldsBudget: "32K" }, "options.ldsBudget: "],
  ["an unknown behaviour", link, EXAMPLE, { behaviours: { fast: true } }, "options.behaviours.fast: "],
  ["a mistyped option", link, EXAMPLE, { partition: 8 }, "did you mean partitions?"],
  ["another function's option", compare, EXAMPLE, { emit: "parts" }, "compare has no option 'emit'"],
])("%s is rejected", async (_, run, inputs, options, words) => {
  const error = await run(inputs, options).catch((reason) => reason);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(words);
});

test("an option that is undefined has its default", async () => {
  const inputs = EXAMPLE.map((path) => ({ path }));
  const [{ report }] = await link(inputs, { optimization: 0, partitions: undefined, timeScale: 1 });
  expect(report.link).toMatchObject({ optimization: 0, partitions: 1 });
});
