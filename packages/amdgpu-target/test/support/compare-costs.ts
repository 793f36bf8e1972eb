// Compares the simulated cost of each instruction with the output of `opt -passes='print<cost-model>'`.
import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Context, type Module, Op, readBitcode, type Release } from "@lto-sim/ir";
import { getCachedDirectory, getToolPath } from "@lto-sim/testing";
import { type Configuration, resolveConfiguration } from "../../src/config/configuration.ts";
import { DEFAULT_SETTINGS } from "../../src/config/settings.ts";
import { getInstructionCosts } from "../../src/cost/index.ts";

export interface CostDifference {
  readonly instruction: string;
  readonly llvm: number;
  readonly simulated: number;
}

/** The cost that the splitter uses for an instruction whose InstructionCost is invalid. */
const INVALID_COST = 4;

/** Returns the cost of each instruction in module order. `gpu` applies to functions without a `target-cpu`. */
export function getLlvmCosts(bitcode: Uint8Array, release: Release, gpu: string): Omit<CostDifference, "simulated">[] {
  // instnamer avoids recomputing the function's slot numbers for each printed instruction.
  const passes = "-passes=function(instnamer,print<cost-model>)";
  const flags = [`-mcpu=${gpu}`, passes, "-cost-kind=code-size", "-disable-output"];
  const directory = getCachedDirectory(release, ["opt", ...flags, bitcode], (stagingDirectory) => {
    // opt's stderr is unbuffered, which is several times slower with a pipe than with a file.
    const output = openSync(join(stagingDirectory, "costs"), "w");
    const { status } = spawnSync(getToolPath(release, "opt"), flags, {
      input: bitcode,
      stdio: ["pipe", "ignore", output],
    });
    closeSync(output);
    if (status !== 0)
      throw new Error(`opt failed: ${readFileSync(join(stagingDirectory, "costs"), "utf8").slice(-500)}`);
  });
  const lines = readFileSync(join(directory, "costs"), "latin1").matchAll(
    /^Cost Model: (?:Found an estimated cost of (-?\d+)|Invalid cost) for instruction: +(.*)/gm,
  );
  return Array.from(lines, ([, cost, instruction = ""]) => ({ instruction, llvm: Number(cost ?? INVALID_COST) }));
}

/** Returns the costs in the order of `getLlvmCosts`. */
export function getSimulatedCosts(module: Module, configuration: Configuration): number[] {
  return module.getDefinedFunctions().flatMap((fn) => {
    const body = fn.body();
    const costs = getInstructionCosts(module, fn, configuration);
    const result: number[] = [];
    for (let id = body.entry; id < body.size; id++) if (body.op(id) !== Op.Label) result.push(costs[id] ?? 0);
    return result;
  });
}

export function compareCosts(file: string, bitcode: Uint8Array, release: Release, gpu: string) {
  const module = readBitcode(bitcode, new Context(), { file });
  const simulated = getSimulatedCosts(module, resolveConfiguration({ ...DEFAULT_SETTINGS, release, gpu }, [module]));
  const actual = getLlvmCosts(bitcode, release, gpu);
  if (actual.length !== simulated.length)
    throw new Error(`${file}: LLVM has ${actual.length} instructions, lto-sim has ${simulated.length}`);
  const differences = actual.flatMap((line, index): CostDifference[] => {
    const cost = simulated[index] ?? 0;
    return cost === line.llvm ? [] : [{ ...line, simulated: cost }];
  });
  return { instructionCount: actual.length, differences };
}
