import { Context, readModule } from "@lto-sim/ir";
import { mergeModules } from "../src/full/merge.ts";
import { resolveSymbols } from "../src/symbols/resolve.ts";
import { SummaryIndex } from "../src/symbols/summary-index.ts";
import { prepareThinBackends } from "../src/thin/backends.ts";
import { isArchiveMember } from "./merged-globals.ts";

function buildSummaryIndex(files, mode, run) {
  const context = new Context();
  const inputs = files.map((file) => ({
    module: readModule(file.bytes, context, { file: file.name }),
    lazy: isArchiveMember(file),
  }));
  return new SummaryIndex(resolveSymbols(inputs, { allowMultipleDefinition: false }, run), mode);
}

export function mergeFiles(files) {
  const diagnostics = [];
  const run = { report: (diagnostic) => diagnostics.push(diagnostic) };
  const index = buildSummaryIndex(files, "full", run);
  return { module: mergeModules(index.resolved.modules, index, run), diagnostics };
}

export function prepareThinModules(files, optimization) {
  const index = buildSummaryIndex(files, "thin", { report: () => {} });
  return prepareThinBackends(index.resolved.modules, index, {
    optimization,
    forceImportAll: true,
    keepsNonPrevailingCopies: true,
    instructionLimit: 100,
  });
}
