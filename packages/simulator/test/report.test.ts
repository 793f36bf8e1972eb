import { expect, test } from "vitest";
import { computeVerdict } from "../src/model/outcome.ts";
import { deduplicateDiagnostics } from "../src/simulate/build-report.ts";

const createDiagnostic = (overrides) => ({
  severity: "error",
  code: "c",
  message: "m",
  symbols: [],
  files: [],
  ...overrides,
});

test("a duplicate diagnostic is reported once, with every symbol and file", () => {
  const diagnostics = [
    createDiagnostic({ symbols: ["k", "a"], files: ["a.bc"] }),
    createDiagnostic({ symbols: ["k", "b"], files: ["b.bc"] }),
  ];
  expect(deduplicateDiagnostics(diagnostics)).toEqual([
    createDiagnostic({ symbols: ["k", "a", "b"], files: ["a.bc", "b.bc"] }),
  ]);
});

test.each([{ severity: "warning" }, { silent: true }, { code: "lds-budget" }])(
  "an error is not merged with a diagnostic that has the same message and %o",
  (other) => {
    expect(computeVerdict(deduplicateDiagnostics([createDiagnostic(), createDiagnostic(other)])).status).toBe("failed");
  },
);

test.each([
  [[], "ok", true],
  [[{ severity: "warning" }], "ok", true],
  [[{ severity: "warning", uncertain: true }], "ok", false],
  [[{ uncertain: true }], "failed", false],
  [[{ uncertain: true }, {}], "failed", true],
  [[{ silent: true }, { severity: "warning", uncertain: true }], "miscompiled", false],
  [[{ silent: true }, { silent: true, uncertain: true }], "miscompiled", true],
])("the diagnostics %j give the status %s, exact: %s", (overrides, status, statusExact) => {
  expect(computeVerdict(overrides.map((fields) => createDiagnostic(fields)))).toEqual({ status, statusExact });
});
