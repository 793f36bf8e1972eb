// The settings that an offload driver passes to ld.lld without being asked.
import { getBehaviours } from "@lto-sim/amdgpu-target";
import { hasAttribute, isLocal } from "@lto-sim/ir";
import type { DeviceInput } from "../inputs/job.ts";
import type { SettingOverrides } from "../options/llvm-options.ts";
import type { LinkPlan } from "./link-plan.ts";

/** The release that ROCm 7.0 and 7.1 are a snapshot of. Their HIP driver partitions as that of the next release does. */
const ROCM_7_RELEASE = 20;

export function getDriverDefaults(
  { driver, behaviours, producer, release, command }: LinkPlan,
  isThin: boolean,
): SettingOverrides {
  if (!driver) return {};
  // On the command line of clang-linker-wrapper, clang's defaults are already spelled out.
  const isExplicit = command?.programKind === "linker-wrapper";
  const isRocm7 = release === ROCM_7_RELEASE && producer?.major === release && producer.isSnapshot;
  const hipPartitions = (isRocm7 ? getBehaviours(21) : behaviours).hipDriverPartitions;
  const noImports = { forceImportAll: false, functionsBecomeLocal: false, ldsBecomesLocal: false };
  return {
    partitions: driver === "openmp" || isExplicit ? 1 : hipPartitions,
    internalize:
      driver === "hip-old" || (driver === "openmp" && isThin && !isExplicit && behaviours.thinOpenMpInternalizes),
    ...(command && (!isThin || isExplicit) && { importTuning: noImports }),
  };
}

/** At -O0, clang marks each function `optnone` unless it must be inlined. Device libraries become local. */
function isCompiledWithoutOptimization(inputs: readonly DeviceInput[]): boolean {
  const compiled = inputs.filter(({ image }) => image.driver && image.targetId);
  const objects = compiled.filter(({ image }) => !image.inArchive);
  const attributes = (objects.length > 0 ? objects : compiled)
    .flatMap(({ module }) => module.getDefinedFunctions().filter((fn) => !isLocal(fn)))
    .map((fn) => fn.attributes.function)
    .filter((set) => !hasAttribute(set, "alwaysinline"));
  return attributes.filter((set) => hasAttribute(set, "optnone")).length * 2 > attributes.length;
}

/** Returns the settings that bare `inputs` imply. */
export function getProducerDefaults(inputs: readonly DeviceInput[]): SettingOverrides {
  return {
    ...(isCompiledWithoutOptimization(inputs) && { optimization: 0 }),
    // Internalization would remove the functions that only machine code calls.
    ...(inputs.some(({ isMachineCode }) => isMachineCode) && { internalize: false }),
  };
}
