import {
  createTextInput,
  generateRandomLink,
  getToolOutput,
  REFERENCE_RELEASE,
  runTool,
  toBitcode,
} from "@lto-sim/testing";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { RELEASES } from "../src/support/releases.ts";
import { printModuleText } from "./bitcode-fixtures.ts";
import { PARSE_ERROR_CASES } from "./text-errors.ts";
import { normalizeIrText, parseModule, readFixture } from "./text-fixtures.ts";

const roundTripThroughLlvm = (text: string) =>
  getToolOutput(REFERENCE_RELEASE, "llvm-dis", [], toBitcode(createTextInput("a.ll", text), REFERENCE_RELEASE));

test.each(PARSE_ERROR_CASES)("llvm-as also rejects %j", (text) => {
  expect(runTool(REFERENCE_RELEASE, "llvm-as", ["-disable-output"], text).status).toBe(1);
});

test("floating-point numbers print as LLVM prints them", async () => {
  const short = fc.tuple(fc.integer({ min: -999_999, max: 999_999 }), fc.integer({ min: -30, max: 30 }));
  const numbers = fc.oneof(
    fc.double(),
    short.map(([digits, exponent]) => Number(`${digits}e${exponent}`)),
  );
  const formatHex = (value) => `0x${new BigUint64Array(Float64Array.of(value).buffer)[0].toString(16)}`;
  const text = (await fc.sample(numbers, { seed: 1, numRuns: 3000 }))
    .map(
      (value, index) =>
        `@g${index} = global { double, float } { double ${formatHex(value)}, float ${formatHex(Math.fround(value))} }`,
    )
    .join("\n");
  const expected = roundTripThroughLlvm(text);
  expect(normalizeIrText(printModuleText(parseModule(text)))).toBe(normalizeIrText(expected));
  expect(normalizeIrText(printModuleText(parseModule(expected)))).toBe(normalizeIrText(expected));
});

test("llvm-stress output prints as LLVM prints it", () => {
  for (let seed = 1; seed <= 10; seed++) {
    const text = getToolOutput(REFERENCE_RELEASE, "llvm-stress", [`-seed=${seed}`, "-size=300"]);
    expect(normalizeIrText(printModuleText(parseModule(text)))).toBe(normalizeIrText(roundTripThroughLlvm(text)));
  }
});

test.each(RELEASES.filter((release) => release <= REFERENCE_RELEASE))(
  "text from LLVM %i is upgraded as LLVM 22 upgrades it",
  (release) => {
    const inputs = [...generateRandomLink(release), { name: "older.ll", bytes: readFixture("bitcode/older.ll") }];
    for (const input of release === 18 ? inputs : inputs.slice(0, -1)) {
      const bitcode = toBitcode(input, release);
      const simulated = printModuleText(parseModule(getToolOutput(release, "llvm-dis", [], bitcode)));
      expect(normalizeIrText(roundTripThroughLlvm(simulated))).toBe(
        normalizeIrText(getToolOutput(REFERENCE_RELEASE, "llvm-dis", [], bitcode)),
      );
    }
  },
);
