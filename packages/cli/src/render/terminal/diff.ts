import {
  type Diff,
  getGrowth,
  type GpuDiff,
  type KernelChange,
  type TimeChange,
  type VariableChange,
} from "@lto-sim/api";
import { sumBy } from "@lto-sim/ir";
import { formatLdsSize } from "../format/kernels.ts";
import type { DisplayNamed } from "../format/names.ts";
import {
  formatCount,
  formatInteger,
  formatList,
  formatPercent,
  formatSeconds,
  formatSigned,
} from "../format/numbers.ts";
import {
  createSpan,
  formatSections,
  type Line,
  type NamingView,
  renderDiagnostic,
  renderFootnote,
  renderHeader,
  renderHeading,
  renderOmittedCount,
  renderParagraph,
  takeVisible,
  type View,
  withNames,
} from "./lines.ts";
import { createFileColumn, createNameColumn, createNumberColumn, renderTable } from "./table.ts";

const KERNELS_SHOWN = 8;
const VARIABLES_SHOWN = 3;
const ERRORS_SHOWN = 3;

function renderSummary(
  { gpu, regressions, kernels, addedKernels, removedKernels, outcome }: GpuDiff,
  view: NamingView,
): Line[] {
  const regressedCount = kernels.filter(({ regression }) => regression).length;
  const phrases = {
    outcome: `the verdict changed from "${outcome.before}" to "${outcome.after}"`,
    errors: "there are new errors",
    lds: `LDS grew in ${formatCount(regressedCount, "kernel")}`,
    time: "the predicted link time grew",
  };
  const facts = [
    gpu,
    outcome.before === outcome.after
      ? `verdict "${outcome.after}" in both`
      : `"${outcome.before}" → "${outcome.after}"`,
    `LDS changed in ${formatCount(kernels.length, "kernel")}`,
    `${formatInteger(addedKernels.length)} added`,
    `${formatInteger(removedKernels.length)} removed`,
  ];
  if (regressions.length === 0)
    return renderHeader({ label: "ok", severity: "good", sentence: "No regression." }, facts, view);
  const reasons = formatList(regressions, (kind) => phrases[kind]);
  const sentence = `${reasons.replace(/^./, (first) => first.toUpperCase())}.`;
  return renderHeader({ label: "regression", severity: "bad", sentence }, facts, view);
}

function renderErrors({ newErrors }: GpuDiff, view: NamingView): Line[] {
  const shown = takeVisible(newErrors, ERRORS_SHOWN, view);
  return [
    ...shown.flatMap((error) => renderDiagnostic(error, view, "new ")),
    ...renderOmittedCount(newErrors.length, shown.length, "new error", view),
  ];
}

function buildChangeRows(kernel: KernelChange, view: NamingView) {
  const formatSize = (ldsBytes: number): string => formatLdsSize({ exact: kernel.exact, ldsBytes });
  const style = kernel.regression ? "bad" : kernel.after < kernel.before ? "good" : undefined;
  const buildDetailRow = (change: number, name: string, file = "", sizes = "") => ({
    change: [createSpan(formatSigned(change), "faint")],
    sizes,
    file,
    name: `  ${view.formatName(name)}`,
  });
  const buildVariableRow = ({ name, file, before, after }: VariableChange) => {
    const sizes =
      before === undefined
        ? "added"
        : after === undefined
          ? "removed"
          : `${formatInteger(before)} → ${formatInteger(after)}`;
    return buildDetailRow(getGrowth({ before, after }), name, file, sizes);
  };
  const shown = takeVisible(kernel.variables, VARIABLES_SHOWN, view);
  const hidden = kernel.variables.slice(shown.length);
  return [
    {
      change: [createSpan(formatSigned(getGrowth(kernel)), style)],
      sizes: `${formatSize(kernel.before)} → ${formatSize(kernel.after)}`,
      file: "",
      name: view.formatName(kernel.name),
    },
    ...shown.map(buildVariableRow),
    ...(hidden.length === 0
      ? []
      : [buildDetailRow(sumBy(hidden, getGrowth), `(${formatInteger(hidden.length)} more)`)]),
    ...(kernel.paddingChange === 0 ? [] : [buildDetailRow(kernel.paddingChange, "(padding)")]),
  ];
}

function renderKernels({ kernels }: GpuDiff, view: NamingView): Line[] {
  if (kernels.length === 0) return [];
  const shown = takeVisible(kernels, KERNELS_SHOWN, view);
  const rows = shown.flatMap((kernel) => buildChangeRows(kernel, view));
  return [
    renderHeading("LDS, in bytes"),
    ...renderTable(
      rows,
      [
        createNumberColumn("Change", ({ change }) => change),
        { title: "", cell: ({ sizes }) => sizes },
        createFileColumn("File", ({ file }) => file),
        createNameColumn("Kernel / variable", ({ name }) => name),
      ],
      view,
    ),
    ...renderOmittedCount(kernels.length, shown.length, "kernel", view),
    ...(shown.every(({ exact }) => exact) ? [] : renderFootnote("~ marks an estimate.", view)),
  ];
}

function renderAddedAndRemoved({ addedKernels, removedKernels }: GpuDiff, view: NamingView): Line[] {
  const { formatName } = view;
  const renderList = (label: string, kernels: GpuDiff["addedKernels"]): Line[] => {
    if (kernels.length === 0) return [];
    const maxCount = view.all ? Infinity : VARIABLES_SHOWN;
    const names = formatList(
      kernels,
      ({ name, ldsBytes }) => `${formatName(name)} (${formatCount(ldsBytes, "byte")})`,
      maxCount,
    );
    return renderParagraph(names, view, { prefix: createSpan(label, "strong"), hangingIndent: 2 });
  };
  return [...renderList("Added: ", addedKernels), ...renderList("Removed: ", removedKernels)];
}

function renderTimeChange({ before, after, comparable }: TimeChange, view: NamingView): Line[] {
  const change =
    after === before
      ? "unchanged"
      : `${formatPercent(Math.abs(after - before), before)} ${after > before ? "slower" : "faster"}`;
  const remark = comparable ? change : "not compared: the calibration differs";
  return renderParagraph(`${formatSeconds(before)} → ${formatSeconds(after)} (${remark})`, view, {
    prefix: createSpan("Predicted link time: ", "strong"),
  });
}

function renderSettingChanges({ settings }: GpuDiff, view: NamingView): Line[] {
  if (settings.length === 0) return [];
  const changes = settings.map(({ name, before, after }) => `${name} ${before} → ${after}`).join(", ");
  return renderParagraph(changes, view, { prefix: createSpan("Settings differ: ", "warning") });
}

export function renderDiff(diff: Diff, terminal: View, kernels: readonly DisplayNamed[] = []): string {
  const view = withNames(terminal, kernels);
  return formatSections(
    [
      ...diff.gpus.flatMap((gpu) => [
        renderSummary(gpu, view),
        renderErrors(gpu, view),
        renderKernels(gpu, view),
        [...renderAddedAndRemoved(gpu, view), ...renderTimeChange(gpu.time, view), ...renderSettingChanges(gpu, view)],
      ]),
      [
        ...diff.removedGpus.flatMap((gpu) => renderParagraph(`Only the old file has a report for ${gpu}.`, view)),
        ...diff.addedGpus.flatMap(({ gpu, outcome, regression }) =>
          renderParagraph(`Only the new file has a report for ${gpu}; its verdict is "${outcome}".`, view, {
            prefix: createSpan(regression ? "REGRESSION  " : "", "bad"),
          }),
        ),
      ],
    ],
    view,
  );
}
