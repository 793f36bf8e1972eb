import {
  createModuleFile,
  createNotAmdgpuError,
  createOverwritePolicy,
  getGpuName,
  resolveSettings,
  serializeModule,
  writeOutput,
} from "@lto-sim/api";
import { hasAttribute, InputError, isAmdgpuTriple, type Module, withFunctionAttribute } from "@lto-sim/ir";
import { runPasses } from "@lto-sim/simulator";
import type { Arguments } from "../arguments/options.ts";
import { printError, printOutput } from "../system/terminal.ts";
import { ExitStatus } from "./exit-status.ts";
import { parseModuleRequest, readOneModule } from "./one-module.ts";

/** The legacy pass manager's flag syntax, which LLVM still accepts for codegen passes. */
const PASS_FLAGS =
  /^--?amdgpu-(lower-(module-lds|ctor-dtor)|always-inline|printf-runtime-binding|promote-alloca|preload-kernel-arguments)$/;
/** Flags of the ThinLTO bitcode writer. For AMDGPU code they only add the summary. */
const THIN_WRITER_FLAGS = /^--?thinlto-(bc|split-lto-unit)$/;

export async function runOpt(args: Arguments): Promise<ExitStatus> {
  const isPassFlag = (word: string) => PASS_FLAGS.test(word);
  const passes = [...args.rest.filter(isPassFlag).map((word) => word.replace(/^--?/, "")), ...(args.passes ?? [])];
  const rest = args.rest.filter((word) => !isPassFlag(word) && !THIN_WRITER_FLAGS.test(word));
  const request = parseModuleRequest({ ...args, rest });
  const { inputs, options } = request;
  const settings = resolveSettings(options);
  const format = options.emitFormat ?? (args.emitText ? "ll" : "bc");
  const path = args.output === "-" ? undefined : args.output;
  if (path === undefined && format !== "ll" && process.stdout.isTTY && !args.disableOutput) {
    throw new InputError("will not write a binary module to a terminal; pass -S or -o FILE");
  }

  const module = await readOneModule(request, true);
  if (options.gpu !== undefined) setDefaultGpu(module, getGpuName(options.gpu));
  if (passes.length > 0) {
    if (!isAmdgpuTriple(module.header.triple)) throw createNotAmdgpuError(module);
    const diagnostics = runPasses(module, passes, settings, { trace: options.onPass });
    for (const { severity, message } of diagnostics) printError(`${severity}: ${message}`);
    if (diagnostics.some(({ severity }) => severity === "error")) return ExitStatus.Failure;
  }
  if (args.disableOutput) return ExitStatus.Success;

  const isThin = args.moduleSummary || args.rest.some((word) => /^--?thinlto-bc$/.test(word));
  module.header = { ...module.header, summary: isThin ? "thin" : "none", unified: args.unifiedLto ?? false };
  if (path === undefined) printOutput(serializeModule(module, format, settings.release));
  else await writeOutput(createModuleFile(path, module, format, settings.release), createOverwritePolicy(inputs));
  return ExitStatus.Success;
}

/** codegen::setFunctionAttributes: `-mcpu` is recorded on each function that names no GPU. */
function setDefaultGpu(module: Module, gpu: string): void {
  const attribute = { kind: "string", name: "target-cpu", value: gpu } as const;
  for (const fn of module.functions()) {
    if (hasAttribute(fn.attributes.function, attribute.name)) continue;
    module.set({ ...fn, attributes: withFunctionAttribute(fn.attributes, attribute) });
  }
}
