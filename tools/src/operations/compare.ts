// Compares the verdict on random modules with that of `llc`, which runs once for each.
import { spawnSync } from "node:child_process";
import type { Release } from "@lto-sim/ir";
import { runSimulation } from "@lto-sim/simulator/test/support/compare-links";
import { createTextInput, getToolPath, runTool, SeededRandom } from "@lto-sim/testing";
import { listInstructionProbes } from "./instruction-probes.ts";
import { listIntrinsicProbes } from "./intrinsic-probes.ts";
import { generateModule, type RandomModule } from "./random-module.ts";

export interface VerdictComparison extends RandomModule {
  readonly seed: number;
  /** Empty if LLVM succeeds. */
  readonly llvmError: string;
  readonly isFailurePredicted: boolean;
  readonly isExact: boolean;
}

/** `llc` loops forever on some operations. */
const TIMEOUT_MS = 20_000;

/** Returns undefined if the module is not valid IR. A call of a missing library function counts as an error. */
function findLlvmError(release: Release, { gpu, level, text }: RandomModule): string | undefined {
  const { status, stdout, stderr } = spawnSync(
    getToolPath(release, "llc"),
    [`-mcpu=${gpu}`, `-O${level}`, "-filetype=obj", "-o", "-"],
    { input: text, timeout: TIMEOUT_MS, env: { LLVM_DISABLE_SYMBOLIZATION: "1" } },
  );
  const [message = ""] = stderr.toString().split("\n");
  if (/<stdin>:\d+:\d+: error|cannot be verified|input module is broken|does not dominate/.test(stderr.toString()))
    return undefined;
  if (status !== 0) return message || "crash";
  return stdout.includes("__") ? runTool(release, "llvm-nm", ["--undefined-only", "-"], stdout).stdout.trim() : "";
}

/** Yields a comparison for each seed from `firstSeed` on whose module is valid. */
export function* compareVerdicts(release: Release, firstSeed: number): Generator<VerdictComparison> {
  const probes = [...listInstructionProbes(), ...[...listIntrinsicProbes(release).values()].flat()];
  for (let seed = firstSeed; ; seed++) {
    const module = generateModule(new SeededRandom(seed), probes, release);
    const llvmError = findLlvmError(release, module);
    if (llvmError === undefined) continue;
    const { report } = runSimulation(
      [createTextInput("module.ll", module.text)],
      { release, gpu: module.gpu, optLevel: 0, internalize: false },
      { codegenOptimization: module.level },
    );
    yield { ...module, seed, llvmError, isFailurePredicted: report.status === "failed", isExact: report.statusExact };
  }
}

export const isVerdictWrong = ({ llvmError, isFailurePredicted }: VerdictComparison): boolean =>
  isFailurePredicted !== (llvmError !== "");

export const isFalseFailure = ({ llvmError, isFailurePredicted, isExact }: VerdictComparison): boolean =>
  isFailurePredicted && isExact && llvmError === "";
