import type { Difference, Verification } from "@lto-sim/api";
import { BUDGET_CODE } from "@lto-sim/simulator";
import { formatCount, formatInteger } from "../format/numbers.ts";
import { formatLinkSettings } from "../format/settings.ts";
import type { Verdict } from "../format/verdict.ts";
import {
  createSpan,
  formatSections,
  type Line,
  type NamingView,
  renderDiagnostic,
  renderHeader,
  renderHeading,
  renderIndented,
  renderOmittedCount,
  renderParagraph,
  takeVisible,
  type View,
  withNames,
} from "./lines.ts";
import { createNameColumn, createNumberColumn, renderTable } from "./table.ts";

const MESSAGES_SHOWN = 5;
const KERNELS_SHOWN = 7;
const SUBJECTS = { verdict: "Verdict", trap: "Traps", lds: "LDS", partitions: "Partitions" } as const;
const VERDICT_IS_UNCERTAIN = "The prediction was marked as uncertain.";
const SIZES_ARE_ESTIMATES = "The split depends on code sizes, which are estimates above -O0.";

function getVerdict({ real: actual, comparedKernels, differences }: Verification): Verdict {
  const outcome = `ld.lld ${actual.version} ${actual.linked ? "links" : "fails"}`;
  const compared = comparedKernels === 0 ? "" : ` LDS was compared in ${formatCount(comparedKernels, "kernel")}.`;
  const mismatchCount = differences.filter(({ foreseen: withinEstimate }) => !withinEstimate).length;
  if (mismatchCount > 0) {
    const sentence = `${outcome}, with ${formatCount(mismatchCount, "difference")} from the prediction.${compared}`;
    return { label: "differs", severity: "bad", sentence };
  }
  const closeness = differences.length > 0 ? "within the estimates" : "as predicted";
  return { label: "agrees", severity: "good", sentence: `${outcome}, ${closeness}.${compared}` };
}

function renderLdsDifferences(differences: readonly Difference[], view: NamingView): Line[] {
  const formatSize = (bytes: Difference["real"]): string =>
    bytes === null ? "no kernel" : formatInteger(Number(bytes));
  return renderTable(
    differences.filter(({ kind }) => kind === "lds"),
    [
      createNumberColumn("Predicted LDS", ({ predicted }) => formatSize(predicted)),
      createNumberColumn("Actual", ({ real: actual }) => formatSize(actual)),
      {
        title: "",
        cell: ({ foreseen: withinEstimate }) => (withinEstimate ? "within range" : [createSpan("mismatch", "bad")]),
      },
      createNameColumn("Kernel", ({ kernel = "" }) => view.formatName(kernel)),
    ],
    view,
  );
}

function renderOtherDifferences(differences: readonly Difference[], view: NamingView): Line[] {
  return differences
    .filter(({ kind }) => kind !== "lds")
    .flatMap(({ kind, predicted, real: actual, foreseen: withinEstimate }) => {
      const contrast =
        predicted === actual
          ? `both have ${actual}, with different contents`
          : `predicted ${predicted}, actual ${actual}`;
      const explanation = withinEstimate ? ` ${kind === "verdict" ? VERDICT_IS_UNCERTAIN : SIZES_ARE_ESTIMATES}` : "";
      return renderParagraph(`${contrast}.${explanation}`, view, {
        prefix: createSpan(`${SUBJECTS[kind]}: `, withinEstimate ? "warning" : "bad"),
        hangingIndent: 2,
      });
    });
}

/** Lists the kernels with the lowest occupancy first. */
function renderResources({ kernels }: Verification, view: NamingView): Line[] {
  if (kernels.length === 0) return [];
  const ranked = kernels.toSorted(
    (a, b) =>
      (a.occupancy ?? Infinity) - (b.occupancy ?? Infinity) || b.scratchBytes - a.scratchBytes || b.vgprs - a.vgprs,
  );
  const shown = takeVisible(ranked, KERNELS_SHOWN, view);
  const formatNonZero = (value: number): string => (value === 0 ? "" : formatInteger(value));
  return [
    renderHeading("Actual resources, lowest occupancy first"),
    ...renderTable(
      shown,
      [
        createNumberColumn("Waves", ({ occupancy }) => String(occupancy ?? "")),
        createNumberColumn("VGPRs", ({ vgprs }) => formatInteger(vgprs)),
        createNumberColumn("AGPRs", ({ agprs }) => formatNonZero(agprs)),
        createNumberColumn("SGPRs", ({ sgprs }) => formatInteger(sgprs)),
        createNumberColumn("Spills", ({ vgprSpills, sgprSpills }) => formatNonZero(vgprSpills + sgprSpills)),
        createNumberColumn(
          "Scratch",
          ({ scratchBytes, dynamicStack }) => formatInteger(scratchBytes) + (dynamicStack ? "+dyn" : ""),
        ),
        createNumberColumn("LDS", ({ ldsBytes }) => formatInteger(ldsBytes)),
        createNameColumn("Kernel", ({ name }) => view.formatName(name)),
      ],
      view,
    ),
    ...renderOmittedCount(kernels.length, shown.length, "kernel", view),
  ];
}

/** Deduplicates `messages`, because the linker repeats a warning for each access. */
function renderLinkerOutput(messages: readonly string[], view: NamingView): Line[] {
  if (messages.length === 0) return [];
  const distinct = [...new Set(messages)];
  const shown = takeVisible(distinct, MESSAGES_SHOWN, view);
  return [
    renderHeading("Linker output"),
    ...shown.flatMap((message) => renderIndented(message, view)),
    ...renderOmittedCount(distinct.length, shown.length, "message", view),
  ];
}

export function renderVerification(verification: Verification, terminal: View): string {
  const view = withNames(terminal, verification.report.kernels);
  const { real: actual, differences, report } = verification;
  const overBudget = report.diagnostics.filter(({ code }) => code === BUDGET_CODE);
  const miscompiled = "A kernel is predicted to be miscompiled; run `lto-sim link` for details.";
  return formatSections(
    [
      renderHeader(getVerdict(verification), formatLinkSettings(report), view),
      renderOtherDifferences(differences, view),
      renderLdsDifferences(differences, view),
      report.status === "miscompiled" ? renderParagraph(miscompiled, view, { style: "bad" }) : [],
      overBudget.flatMap((error) => renderDiagnostic(error, view)),
      renderResources(verification, view),
      renderLinkerOutput(actual.messages, view),
    ],
    view,
  );
}
