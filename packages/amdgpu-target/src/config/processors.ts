import type { Release } from "@lto-sim/ir";
import recorded from "./processors.json" with { type: "json" };

const PROCESSORS: Readonly<Record<string, string>> = recorded;

/** Whether `llc -mcpu=help` of `release` lists `name`. */
export function isProcessorKnown(name: string, release: Release): boolean {
  return PROCESSORS[release]?.split(" ").includes(name) ?? false;
}
