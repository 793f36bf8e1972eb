// Formats the simulated settings and the machine that times refer to.
import type { Placement, SettingSources } from "@lto-sim/amdgpu-target";
import type { LinkSummary, Prediction, Report } from "@lto-sim/simulator";
import { findMax, formatCount, formatInteger, formatSeconds } from "./numbers.ts";

export const PLACEMENT_DESCRIPTIONS: Record<Placement, string> = {
  both: "LLVM default",
  codegen: "--workaround",
  "lto-last": "end of LTO only; in no LLVM release",
};

const SOURCE_DESCRIPTIONS: Record<SettingSources["llvm"], string> = {
  option: "",
  command: " (from the command)",
  driver: " (driver default)",
  producer: " (from the inputs)",
  default: " (default)",
};

function withSource(text: string, { sources }: LinkSummary, setting: keyof SettingSources): string {
  return text + (sources ? SOURCE_DESCRIPTIONS[sources[setting]] : "");
}

/** Lists the settings that `compare` and `bench` do not vary. */
export function formatCommonSettings(gpu: string, link: LinkSummary): string[] {
  const optimizer = link.optimizer === "llvm" ? " by LLVM" : "";
  return [
    gpu,
    formatCount(link.inputCount, "input"),
    withSource(`LLVM ${link.llvm}`, link, "llvm"),
    withSource(`-O${link.optimization}${optimizer}`, link, "optimization"),
    ...(link.internalize ? [] : [withSource("no internalization", link, "internalize")]),
  ];
}

export function formatLtoSettings({ lto, placement }: LinkSummary): string[] {
  return [`${lto} LTO`, ...(placement === "both" ? [] : [`LDS placement ${placement}`])];
}

export function formatLinkSettings({ gpu, link }: Report): string[] {
  const partitions =
    link.lto === "thin" ? [] : [withSource(formatCount(link.partitions, "partition"), link, "partitions")];
  return [...formatCommonSettings(gpu, link), ...formatLtoSettings(link), ...partitions];
}

export function formatPredictedTime({ wallSeconds, serialSeconds, cores }: Prediction): string {
  return `${formatSeconds(wallSeconds)} on ${formatCount(cores, "core")}, of which ${formatSeconds(serialSeconds)} is serial`;
}

export function formatCalibrationNote(calibrated: boolean): string {
  return calibrated
    ? "Times are estimates, calibrated to this machine."
    : "Times are estimates for a reference machine; run `lto-sim calibrate` to scale them.";
}

export function formatLdsLimit({ kernels }: Report): string {
  return `${formatInteger(findMax(kernels, ({ ldsLimit }) => ldsLimit))} bytes`;
}

export const ESTIMATED_PARTITIONS_NOTE =
  "The split depends on estimated code sizes; LLVM may group the kernels differently.";
