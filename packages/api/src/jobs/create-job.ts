// Reads the modules of one device link, and resolves its settings: options, then the command, then the driver.
import { join } from "node:path";
import type { SettingSource } from "@lto-sim/amdgpu-target";
import { type Diagnostic, isAmdgpuTriple } from "@lto-sim/ir";
import { isOpenMpDevice } from "@lto-sim/optimizer";
import type { DeviceLink } from "../inputs/device-links.ts";
import type { InputImage, ModuleReader } from "../inputs/input-set.ts";
import type { DeviceInput, Job } from "../inputs/job.ts";
import { readMachineCodeKernels } from "../inputs/machine-code.ts";
import { createNotAmdgpuError } from "../inputs/modules.ts";
import {
  createMissingRuntimeWarning,
  definesRuntime,
  DEVICE_LIBRARY_DIRECTORY,
  findOpenMpLibraries,
  isRuntimeSymbol,
  listToolchainDirectories,
} from "../inputs/openmp-runtime.ts";
import { getGpuName, isCompatibleTargetId } from "../inputs/target-id.ts";
import { createUndefinedSymbolExplainer } from "../inputs/undefined-symbols.ts";
import { type LinkLine, readLinkLine } from "../link-command/link-line.ts";
import { getDeviceLinkerArguments, linksOpenMpRuntime, usesThinLto } from "../link-command/offload-driver.ts";
import type { InputFile, LinkOptions } from "../options/types.ts";
import { getDriverDefaults, getProducerDefaults } from "./driver-defaults.ts";
import type { LinkPlan } from "./link-plan.ts";
import { omitUndefined, resolveSettings } from "./resolve-settings.ts";

export const UNMODELLED_FLAG_CODE = "unmodelled-flag";

function createUnmodelledFlagWarning(flag: readonly string[]): Diagnostic {
  const message = `${flag.join(" ")} is not simulated, and could change the result; verify passes it to the real linker`;
  return { severity: "warning", code: UNMODELLED_FLAG_CODE, message, symbols: [], files: [] };
}

function findToolchainDirectories({ release, command }: LinkPlan, { llvmBin }: LinkOptions): string[] {
  return listToolchainDirectories(release, llvmBin, command?.program);
}

/** Parses what the command adds to the ld.lld line of the link for `gpu`. */
function readCommandFlags(plan: LinkPlan, gpu: string, options: LinkOptions): LinkLine | undefined {
  const { command, driver } = plan;
  if (command?.kind !== "driver" || !driver) return plan.linkLine;
  const args = getDeviceLinkerArguments(command, driver, gpu);
  const directories = args.some((argument) => argument.startsWith("-l")) ? findToolchainDirectories(plan, options) : [];
  const searchPath = directories.map((directory) => `-L${join(directory, DEVICE_LIBRARY_DIRECTORY)}`);
  return readLinkLine([...args, ...searchPath], { directory: command.directory });
}

/** Returns the images of `files`, which the device linker receives without the driver's selection. */
function openLinkerInputs({ inputSet }: LinkPlan, files: readonly InputFile[], targetId = ""): InputImage[] {
  inputSet.open(
    files.map(({ path }) => path),
    false,
  );
  return inputSet.getImages(files).filter((image) => isCompatibleTargetId(image.targetId ?? targetId, targetId));
}

function readInputs(images: readonly InputImage[], reader: ModuleReader): DeviceInput[] {
  const seen = new Set<Uint8Array>();
  return images.map((image) => {
    // A file that is named twice is two inputs.
    const module = seen.has(image.bytes) ? reader.readCopy(image) : reader.read(image);
    seen.add(image.bytes);
    if (!isAmdgpuTriple(module.header.triple)) throw createNotAmdgpuError(module);
    return { image, module, lazy: image.lazy, isMachineCode: image.isMachineCode };
  });
}

function needsOpenMpRuntime({ command, driver }: LinkPlan, inputs: readonly DeviceInput[]): boolean {
  if (command && !(command.kind === "driver" && driver && linksOpenMpRuntime(command, driver))) return false;
  const modules = inputs.map(({ module }) => module);
  return modules.some(isOpenMpDevice) && !definesRuntime(modules);
}

export function createJob(
  plan: LinkPlan,
  { targetId, images }: DeviceLink,
  reader: ModuleReader,
  requested: LinkOptions,
): Job {
  const { command, driver, inputSet, release } = plan;
  const gpu = getGpuName(targetId ?? "");
  const line = readCommandFlags(plan, gpu, requested);
  const added = driver ? openLinkerInputs(plan, line?.inputs ?? [], targetId) : [];
  const inputs = readInputs(driver === "hip-old" ? [...added, ...images] : [...images, ...added], reader);

  const major = plan.producer?.major ?? release;
  const needsRuntime = needsOpenMpRuntime(plan, inputs);
  const libraries = needsRuntime ? findOpenMpLibraries(findToolchainDirectories(plan, requested), major) : [];
  const archives = libraries.map((path): InputFile => ({ path, load: "needed-members" }));
  inputs.push(...readInputs(openLinkerInputs(plan, archives, targetId), reader));
  const lacksRuntime = needsRuntime && !definesRuntime(inputs.map(({ module }) => module));

  const isThin =
    command?.kind === "driver" && driver
      ? usesThinLto(command, driver, gpu)
      : inputs.some(({ module }) => module.header.summary === "thin");
  const commandOptions = omitUndefined(line?.options ?? {});
  const ownOptions = omitUndefined(requested);
  const options: LinkOptions = {
    ...commandOptions,
    ...(ownOptions.optimization !== undefined && { codegenOptimization: undefined }),
    ...ownOptions,
    unmodelledFlags: [...(commandOptions.unmodelledFlags ?? []), ...(ownOptions.unmodelledFlags ?? [])],
  };
  const driverDefaults = getDriverDefaults(plan, isThin);
  const producerDefaults = command ? {} : getProducerDefaults(inputs);
  const layers = [
    ["option", ownOptions],
    ["command", commandOptions],
    ["driver", driverDefaults],
    ["producer", producerDefaults],
  ] as const;
  const findSource = (key: "optimization" | "partitions" | "internalize"): SettingSource =>
    layers.find(([, values]) => values[key] !== undefined)?.[0] ?? "default";
  const settings = resolveSettings({
    ...producerDefaults,
    ...driverDefaults,
    ...options,
    importTuning: { ...driverDefaults.importTuning, ...options.importTuning },
    release,
    gpu: targetId,
  });
  const sources = {
    llvm: plan.releaseSource,
    optimization: findSource("optimization"),
    partitions: findSource("partitions"),
    internalize: findSource("internalize"),
  };

  const diagnostics = [
    ...plan.diagnostics,
    ...(options.unmodelledFlags ?? []).map(createUnmodelledFlagWarning),
    ...(lacksRuntime ? [createMissingRuntimeWarning(major)] : []),
  ];
  return {
    targetId,
    driver,
    inputs,
    settings: { ...settings, sources },
    options,
    hooks: {
      diagnostics,
      trace: options.onPass,
      progress: options.onProgress,
      missingLibrary: lacksRuntime ? { defines: isRuntimeSymbol } : undefined,
      explainUndefinedSymbol: createUndefinedSymbolExplainer({ inputSet, inputs, driver, settings }),
      machineCodeKernels: new Map(
        inputs
          .filter(({ isMachineCode }) => isMachineCode)
          .map(({ image, module }) => [module, readMachineCodeKernels(image)]),
      ),
      unknownInputs:
        plan.unknownInputs ??
        (needsRuntime && plan.producer?.isSnapshot ? "ROCm's driver may add a library that defines it" : undefined),
      skipsCodegen: line?.skipsCodegen,
    },
  };
}
