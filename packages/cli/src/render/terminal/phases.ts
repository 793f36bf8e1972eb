// The table of a link's phases, for `bench`.
import { sumBy } from "@lto-sim/ir";
import type { Bench, PhaseReport } from "@lto-sim/simulator";
import { formatContributors } from "../format/bench.ts";
import { formatCount, formatPercent, formatSeconds } from "../format/numbers.ts";
import { type Line, type NamingView, renderHeading, renderIndented } from "./lines.ts";
import { type Column, createNumberColumn, renderTable } from "./table.ts";

/** Contributors are listed for the phases with at least this share of the link. */
const MIN_PHASE_SHARE = 0.1;

export function renderPhases({ phases, recommended }: Bench, view: NamingView): Line[] {
  const total = sumBy(phases, ({ seconds }) => seconds);
  const columns: Column<PhaseReport>[] = [
    createNumberColumn("Time", ({ seconds }) => formatSeconds(seconds)),
    createNumberColumn("Share", ({ seconds }) => formatPercent(seconds, total)),
    { title: "Phase", cell: ({ name }) => name },
  ];
  const renderContributors = (phase: PhaseReport): Line[] => {
    const list = formatContributors(phase, view.formatName);
    return renderIndented(
      list === "" ? `${phase.name} is spread over many functions.` : `Largest in ${phase.name}: ${list}.`,
      view,
    );
  };
  const explained = phases.filter(
    ({ name, seconds, contributors }) =>
      name !== "codegen" && contributors.length > 0 && (view.all || seconds >= total * MIN_PHASE_SHARE),
  );
  return [
    renderHeading(`Time by phase, with ${formatCount(recommended, "partition")}`),
    ...renderTable(phases, columns, view),
    ...explained.flatMap(renderContributors),
  ];
}
