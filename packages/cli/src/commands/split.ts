import { dirname } from "node:path";
import {
  checkSetMember,
  createModuleFile,
  createNotAmdgpuError,
  createOverwritePolicy,
  createPartitionWriter,
  type EmitFormat,
  resolveSettings,
  writeOutputSet,
} from "@lto-sim/api";
import { isAmdgpuTriple, type Module, type Release } from "@lto-sim/ir";
import { simulateSplit } from "@lto-sim/simulator";
import type { Arguments } from "../arguments/options.ts";
import { renderSplit } from "../render/terminal/link.ts";
import { showProgress } from "../system/terminal.ts";
import { type ExitStatus, getExitStatus } from "./exit-status.ts";
import { parseModuleRequest, readOneModule } from "./one-module.ts";
import { printResults } from "./print-results.ts";

export async function runSplit(args: Arguments): Promise<ExitStatus> {
  const request = parseModuleRequest(args);
  const { inputs, options } = request;
  const format = options.emitFormat ?? "bc";
  const settings = resolveSettings(options);
  const writers = [
    ...(options.emit === undefined ? [] : [createPartitionWriter(options.emit, format, inputs)]),
    ...(args.output === undefined ? [] : [createNumberedWriter(args.output, format, inputs)]),
  ];
  const module = await readOneModule(request, writers.length > 0);
  if (!isAmdgpuTriple(module.header.triple)) throw createNotAmdgpuError(module);

  const { report, modules } = simulateSplit(module, settings, { progress: showProgress });
  showProgress("Writing the partitions");
  for (const write of writers) await write(modules, settings.release);
  printResults([report], args, renderSplit);
  return getExitStatus([report]);
}

/** Names the files as llvm-split does. */
function createNumberedWriter(prefix: string, format: EmitFormat, inputs: readonly string[]) {
  return (modules: readonly Module[], release: Release): Promise<void> => {
    const files = modules.map((module, index) => createModuleFile(`${prefix}${index}`, module, format, release));
    const policy = createOverwritePolicy(inputs);
    for (const { path } of files) checkSetMember(path, policy);
    return writeOutputSet(dirname(`${prefix}0`), files, () => []);
  };
}
