import type { PreSplitProgram } from "@lto-sim/lto-driver";
import { BUDGET_CODE, computeVerdict } from "../model/outcome.ts";
import type { Report } from "../model/report.ts";

/** For a link that stops before codegen: the errors that only compiling its output would cause become warnings. */
export function withoutCodegenErrors(report: Report, program: PreSplitProgram): Report {
  const keptCodes = new Set([BUDGET_CODE, ...program.diagnostics.map(({ code }) => code)]);
  const diagnostics = report.diagnostics.map((diagnostic) =>
    keptCodes.has(diagnostic.code) || diagnostic.severity === "note"
      ? diagnostic
      : { ...diagnostic, severity: "warning" as const, uncertain: undefined, silent: undefined },
  );
  return { ...report, ...computeVerdict(diagnostics), diagnostics };
}
