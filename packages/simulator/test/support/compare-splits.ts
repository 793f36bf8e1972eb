// Computes the definitions in each partition, with `llvm-split` and with lto-sim.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createSplitter, DEFAULT_SETTINGS, resolveConfiguration, type Settings } from "@lto-sim/amdgpu-target";
import { Context, isDeclaration, isLocal, type Module, readModule, type Release } from "@lto-sim/ir";
import { buildPartitionModules } from "@lto-sim/partitioner";
import { generateCallGraph, getCachedDirectory, getToolOutput, SeededRandom } from "@lto-sim/testing";

export interface SplitCase {
  readonly text: string;
  readonly settings: Pick<Settings, "release" | "partitions" | "splitter" | "splitTuning">;
}

/** `seed` determines the module, the partition count and, for some seeds, non-default options. */
export function generateSplitCase(seed: number, release: Release): SplitCase {
  const random = new SeededRandom(-seed);
  const tuning = {
    largeThreshold: random.pickItem([0, 0.5, 1.2]),
    mergeThreshold: random.pickItem([0.1, 0.5]),
    externalizeGlobals: random.nextBoolean(0.5),
    ...(release > 19 && { maxDepth: random.nextInteger(0, 4), externalizeAddressTaken: random.nextBoolean(0.5) }),
  };
  const splitter = release === 18 || random.nextBoolean(0.15) ? "generic" : "amdgpu";
  const splitTuning = splitter === "amdgpu" && random.nextBoolean(0.3) ? tuning : {};
  return {
    text: generateCallGraph(seed),
    settings: { release, partitions: random.pickItem([2, 3, 4, 8, 16]), splitter, splitTuning },
  };
}

function getLlvmSplitFlags({ release, splitter, splitTuning }: SplitCase["settings"]): string[] {
  if (splitter === "generic") return [];
  const { maxDepth, largeThreshold, mergeThreshold, externalizeGlobals, externalizeAddressTaken } = splitTuning;
  const options = {
    "max-depth": maxDepth,
    [release === 19 ? "large-function-threshold" : "large-threshold"]: largeThreshold,
    [release === 19 ? "large-function-merge-overlap" : "merge-threshold"]: mergeThreshold,
    "no-externalize-globals": externalizeGlobals === false || undefined,
    "no-externalize-address-taken": externalizeAddressTaken === false || undefined,
  };
  const specifiedOptions = Object.entries(options).filter(([, value]) => value !== undefined);
  return [
    "-mtriple=amdgcn-amd-amdhsa",
    "-mcpu=gfx90a",
    ...specifiedOptions.map(([name, value]) => `-amdgpu-module-splitting-${name}=${value}`),
  ];
}

/** Returns the sorted names of the definitions, with local ones in parentheses. */
function formatDefinitions(module: Module): string {
  const defined = [...module.globals()].filter((global) => !isDeclaration(global));
  return defined
    .map((global) => (isLocal(global) ? `(${global.name})` : global.name))
    .sort()
    .join(" ");
}

/** Returns undefined if LLVM's verifier rejects a partition because it has an alias of a declaration. */
export function runLlvmSplit({ text, settings }: SplitCase): string[] | undefined {
  const flags = [...getLlvmSplitFlags(settings), `-j${settings.partitions}`];
  try {
    const directory = getCachedDirectory(settings.release, ["llvm-split", ...flags, text], (stagingDirectory) => {
      getToolOutput(settings.release, "llvm-split", [...flags, "-o", join(stagingDirectory, "part")], text);
    });
    const files = readdirSync(directory).map((_, index) => join(directory, `part${index}`));
    return files.map((file) => formatDefinitions(readModule(readFileSync(file), new Context(), { file })));
  } catch (error) {
    if (error instanceof Error && error.message.includes("Alias must point to a definition")) return undefined;
    throw error;
  }
}

export function simulateSplit({ text, settings }: SplitCase): string[] {
  const module = readModule(Buffer.from(text), new Context(), { file: "graph.ll" });
  const splitter = createSplitter(resolveConfiguration({ ...DEFAULT_SETTINGS, ...settings }, [module]));
  return buildPartitionModules(splitter(module).proposeSplit(settings.partitions), { report: () => {} }).map(
    formatDefinitions,
  );
}
