import { createVerification, isVerificationPassed } from "@lto-sim/api";
import { createDiagnostic, createKernel, createReport, VIEW } from "@lto-sim/api/test/support/samples";
import { expect, test } from "vitest";
import { renderVerification } from "../../src/render/terminal/verify.ts";

const LIMIT = 65536;
const overLimit = { status: "failed", diagnostics: [createDiagnostic("lds-limit", "too much", { symbols: ["k"] })] };
const nearLimit = { exact: false, ldsRange: [LIMIT - 8, LIMIT + 8] };
const createObservation = (linked, ldsBytes) => ({
  version: "22",
  linked,
  messages: [],
  kernels: [],
  ldsBytes: new Map(ldsBytes),
});

test.each([
  [
    "fails within the range",
    createReport([createKernel("k", LIMIT, nearLimit)], { statusExact: false }),
    createObservation(false, [["k", LIMIT + 4]]),
    true,
    false,
  ],
  [
    "links within the range",
    createReport([createKernel("k", LIMIT + 4, nearLimit)], { ...overLimit, statusExact: false }),
    createObservation(true, [["k", LIMIT]]),
    true,
    true,
  ],
  [
    "fails for another cause",
    createReport([createKernel("k", LIMIT, nearLimit)], { statusExact: false }),
    createObservation(false, []),
    false,
    false,
  ],
  [
    "succeeds despite an exact size over the limit",
    createReport([createKernel("k", LIMIT + 4)], overLimit),
    createObservation(true, [["k", LIMIT]]),
    false,
    false,
  ],
])("the actual link %s", (_, predicted, actual, withinEstimate, passing) => {
  const result = createVerification(predicted, actual);
  expect(result.differences[0]).toMatchObject({ kind: "verdict", foreseen: withinEstimate });
  expect(isVerificationPassed(result)).toBe(passing);
});

test("an exceeded budget is shown, because it determines the exit status", () => {
  const predicted = createReport([createKernel("k", 64)], {
    diagnostics: [createDiagnostic("lds-budget", "over the LDS budget")],
  });
  const result = createVerification(predicted, createObservation(true, [["k", 64]]));
  expect(isVerificationPassed(result)).toBe(false);
  expect(renderVerification(result, VIEW)).toContain("error[lds-budget]: over the LDS budget");
});
