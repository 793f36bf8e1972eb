import { availableParallelism } from "node:os";
import { DEFAULT_SETTINGS, findGpu, getBehaviours, listGpuNames, type Settings } from "@lto-sim/amdgpu-target";
import { InputError, MAX_PARTITIONS, type Release, RELEASES } from "@lto-sim/ir";
import { formatSuggestion } from "../options/suggest.ts";
import type { LinkOptions } from "../options/types.ts";
import { loadTimeScale } from "../system/calibration.ts";
import { getMachineMemory } from "../system/memory.ts";

export function omitUndefined<T extends object>(record: T): T {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as T;
}

function checkPartitionCount(count: number): void {
  if (!Number.isInteger(count) || count < 1 || count > MAX_PARTITIONS) {
    throw new InputError(`the number of partitions must be from 1 to ${MAX_PARTITIONS}, not ${count}`);
  }
}

/** Applies the defaults, including the core count and the calibration, and rejects invalid values. */
export function resolveSettings(options: LinkOptions): Settings {
  const settings: Settings = {
    ...DEFAULT_SETTINGS,
    cores: availableParallelism(),
    memoryBytes: getMachineMemory(),
    timeScale: options.timeScale ?? loadTimeScale(),
    ...omitUndefined(options),
  };
  validateOptions(settings, settings.release);
  return settings;
}

/** Without `release`, a GPU of any release is valid. */
export function validateOptions(
  { partitions = 1, cores = 1, gpu, linkerGpu }: LinkOptions,
  release: Release | undefined,
): void {
  checkPartitionCount(partitions);
  if (!Number.isInteger(cores) || cores < 1) throw new InputError("--cores must be 1 or more");
  const targetId = gpu ?? linkerGpu;
  if (targetId === undefined) return;
  if (!(release ? [release] : RELEASES).some((each) => findGpu(targetId, getBehaviours(each)))) {
    throw new InputError(`unknown GPU '${targetId}'${formatSuggestion(targetId, listGpuNames())}`);
  }
  if (!/^[^:]+(:(xnack|sramecc)[+-])*$/.test(targetId)) {
    throw new InputError(
      `'${targetId}' is not a target ID; its features may be xnack and sramecc, as in gfx90a:xnack+`,
    );
  }
}

/** Validates `counts` and returns them sorted, without duplicates. */
export function normalizeCounts(counts: readonly number[]): number[] {
  if (counts.length === 0) throw new InputError("no partition counts to try");
  counts.forEach(checkPartitionCount);
  return [...new Set(counts)].sort((left, right) => left - right);
}
