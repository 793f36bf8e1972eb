// Records LLVM's outcome of each link-failure case.
import { writeFileSync } from "node:fs";
import {
  EXPECTATION_FILE,
  getCaseInputs,
  LINK_FAILURE_CASES,
  listCaseSettings,
  type RecordedOutcome,
} from "@lto-sim/simulator/test/support/link-failure-cases";
import { type LlvmLinkOutcome, runLlvmLink } from "@lto-sim/testing";

function summarizeOutcome({ status, diagnostics, kernels }: LlvmLinkOutcome): RecordedOutcome {
  if (status === "ok") return kernels.map(({ name, ldsBytes }) => `${name}=${ldsBytes}`).join(" ");
  const message = diagnostics.find(({ severity }) => severity === "error")?.message ?? "crash";
  return `error: ${message.replace(/^.*?(error|ERROR): (<unknown>:0:0: )?/, "").replace(/: (0x|t\d).*/, "")}`;
}

const entries = Object.entries(LINK_FAILURE_CASES).map(([name, linkCase]) => {
  const runs = Map.groupBy(listCaseSettings(linkCase), ([, settings]) =>
    summarizeOutcome(runLlvmLink(getCaseInputs(linkCase, settings.release), settings)),
  );
  return [
    name,
    Object.fromEntries(Array.from(runs, ([outcome, group]) => [group.map(([key]) => key).join(", "), outcome])),
  ];
});
writeFileSync(EXPECTATION_FILE, `${JSON.stringify(Object.fromEntries(entries), undefined, 2)}\n`);
