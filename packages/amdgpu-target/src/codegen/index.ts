import type { Pass } from "@lto-sim/ir";
import {
  createLowerExecSyncPass,
  createLowerModuleLdsPass,
  createSoftwareLdsPass,
  type LdsOptions,
} from "@lto-sim/lds-pass";
import type { Configuration } from "../config/configuration.ts";
import { lowerConstructorsPass } from "./constructors.ts";
import { createForcedInliningPass, resolveFunctionAliasesPass } from "./forced-inlining.ts";
import { bindPrintfPass } from "./printf.ts";

export { type CodeObject, emitCode } from "./emit.ts";
export type { KernelCode } from "./frame.ts";

export function getLdsOptions(
  { behaviours, ldsStrategy, superAlignLds }: Configuration,
  verified: boolean,
): LdsOptions {
  return { ...behaviours, strategy: ldsStrategy, superAlign: superAlignLds, verified };
}

export function createLowerLdsPass(configuration: Configuration, { verified = true } = {}): Pass {
  return createLowerModuleLdsPass(getLdsOptions(configuration, verified));
}

export function createExecSyncLoweringPass(configuration: Configuration): Pass {
  return createLowerExecSyncPass(getLdsOptions(configuration, true));
}

export function createSoftwareLdsPasses(configuration: Configuration): Pass[] {
  return configuration.behaviours.softwareLds === "none"
    ? []
    : [createSoftwareLdsPass(getLdsOptions(configuration, true))];
}

/** Creates the passes of AMDGPUPassConfig::addIRPasses that affect the input of codegen's LDS lowering. */
export function createPreLoweringPasses({ behaviours }: Configuration): Pass[] {
  return [bindPrintfPass, lowerConstructorsPass, resolveFunctionAliasesPass, createForcedInliningPass(behaviours)];
}
