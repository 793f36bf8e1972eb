// Invariants of every splitter, on seeded call graphs. The target's tests compare partitions with LLVM's.
import {
  Context,
  type DefinedFunction,
  type Diagnostic,
  getCalledFunctions,
  getReferencedSymbols,
  isDeclaration,
  isKernel,
  isLocal,
  type Module,
  readModule,
  sumBy,
} from "@lto-sim/ir";
import { generateCallGraph } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { splitGenerically } from "../src/generic.ts";
import { splitGreedily } from "../src/greedy.ts";
import { buildPartitionModules } from "../src/partition-modules.ts";
import { splitBySearch } from "../src/recursive-search.ts";
import type { SplitProposal, Splitter } from "../src/splitter.ts";

const getSize = (fn: DefinedFunction): number => fn.body().size;
const runSearchSplitter: Splitter = (module) => splitBySearch(module, getSize, { dropsEmptyPartitions: true });
const SPLITTERS: Record<string, Splitter> = {
  search: runSearchSplitter,
  greedy: (module) => splitGreedily(module, getSize, {}),
  generic: (module) => splitGenerically(module, { assignsLargestSetFirst: true }),
};
const SEEDS = Array.from({ length: 15 }, (_, index) => 1001 + index);
const COUNTS = [1, 2, 7, 1024];

const parseModule = (text: string, preservesFullIr = false): Module =>
  readModule(Buffer.from(text), new Context({ preservesFullIr }), { file: "graph.ll" });
const getNames = (globals: Iterable<{ name: string }>): string[] => Array.from(globals, ({ name }) => name);
const getPartitionContents = ({ partitions }: SplitProposal): string[][] => partitions.map(getNames);
const buildModules = (proposal: SplitProposal): Module[] => buildPartitionModules(proposal, { report: () => {} });

function defineFunction(name: string, callees: readonly string[], size = 0): string {
  const calls = callees.map((callee) => `call void @${callee}()\n`).join("");
  const head = name.startsWith("k") ? "amdgpu_kernel" : "internal";
  return `define ${head} void @${name}() {\n${calls}${"fence acquire\n".repeat(size)}ret void\n}\n`;
}

const concatRepeated = (count: number, formatItem: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => formatItem(index)).join("");

describe.each(Object.entries(SPLITTERS))("the %s splitter", (_, splitter) => {
  test.each(SEEDS)("assigns or drops every function of graph %i, and splits no group", (seed) => {
    const module = parseModule(generateCallGraph(seed));
    const split = splitter(module);
    for (const count of COUNTS) {
      const proposal = split.proposeSplit(count);
      const contents = getPartitionContents(proposal);
      const accounted = [...new Set(contents.flat()), ...getNames(proposal.dropped)];
      const isTogether = (names: string[]): boolean =>
        contents.some((partitionNames) => names.every((name) => partitionNames.includes(name)));

      expect(contents.length).toBeLessThanOrEqual(count);
      expect(accounted.sort()).toEqual(getNames(module.getDefinedFunctions()).sort());
      expect(proposal.dropped.filter(isKernel)).toEqual([]);
      expect(split.groups.map(({ entries }) => getNames(entries)).filter((names) => !isTogether(names))).toEqual([]);
    }
  });

  test.each(SEEDS)("does not modify graph %i, and proposes the same split after other counts", (seed) => {
    const module = parseModule(generateCallGraph(seed));
    const before = [...module.globals()];
    const split = splitter(module);
    for (const count of COUNTS) split.proposeSplit(count);
    buildModules(split.proposeSplit(3));

    expect([...module.globals()]).toEqual(before);
    expect(getPartitionContents(split.proposeSplit(4))).toEqual(getPartitionContents(splitter(module).proposeSplit(4)));
  });

  test.each(SEEDS)(
    "declares every referenced global of graph %i, and has the same definitions with full IR",
    (seed) => {
      const [minimal, full] = [false, true].map((preservesFullIr) =>
        buildModules(splitter(parseModule(generateCallGraph(seed), preservesFullIr)).proposeSplit(4)),
      );
      const getDefinitionNames = (module: Module): string[] =>
        getNames([...module.globals()].filter((global) => !isDeclaration(global)));
      const undeclared = minimal!.flatMap((module) =>
        [...module.globals()]
          .flatMap((global) => getReferencedSymbols(module, global))
          .filter((symbol) => !module.get(symbol)),
      );

      expect(undeclared).toEqual([]);
      expect(minimal!.map(getDefinitionNames)).toEqual(full!.map(getDefinitionNames));
    },
  );

  test("follows a call chain deeper than the stack", () => {
    const depth = 30_000;
    const chain = concatRepeated(depth, (index) =>
      defineFunction(`f${index}`, index + 1 < depth ? [`f${index + 1}`] : []),
    );
    const proposal = splitter(
      parseModule(defineFunction("k0", ["f0"]) + defineFunction("k1", ["f1"]) + chain),
    ).proposeSplit(1024);
    expect(new Set(getPartitionContents(proposal).flat()).size).toBe(depth + 2);
  });
});

describe("the search", () => {
  test.each(SEEDS)("keeps callees with their callers in graph %i, and copies only local functions", (seed) => {
    const split = runSearchSplitter(parseModule(generateCallGraph(seed)));
    for (const count of COUNTS) {
      const { module, partitions } = split.proposeSplit(count);
      const exported = getNames(partitions.flat().filter((fn) => !isLocal(fn)));
      const missing = partitions.flatMap((functions) => {
        const callees = functions.flatMap((fn) => getNames(getCalledFunctions(module, fn.body())));
        return callees.filter((name) => !getNames(functions).includes(name));
      });

      expect(missing).toEqual([]);
      expect(exported).toEqual([...new Set(exported)]);
    }
  });

  test("counts each function once in a group's cost, and reports the non-copyable dependency", () => {
    const diamond =
      defineFunction("left", ["leaf"]) +
      defineFunction("right", ["leaf"]) +
      defineFunction("leaf", []).replace("internal", "");
    const module = parseModule(defineFunction("k0", ["left", "right"]) + defineFunction("k1", ["right"]) + diamond);
    const split = runSearchSplitter(module);

    expect(split.computeGroupCosts(getSize)).toEqual([sumBy(module.getDefinedFunctions(), getSize)]);
    expect(split.groups[0]!.nonCopyableDependencies).toMatchObject([
      { dependency: { name: "leaf" }, reason: { kind: "exported" } },
    ]);
  });

  test("stops with a warning when the branch limit is exceeded", () => {
    const kernels = concatRepeated(
      60,
      (index) => defineFunction(`k${index}`, ["shared", `own${index}`]) + defineFunction(`own${index}`, [], 40 + index),
    );
    const options = { dropsEmptyPartitions: true, largeThreshold: 0.01 };
    const proposal = splitBySearch(
      parseModule(kernels + defineFunction("shared", [], 60)),
      getSize,
      options,
    ).proposeSplit(8);
    const diagnostics: Diagnostic[] = [];
    buildPartitionModules(proposal, { report: (diagnostic) => diagnostics.push(diagnostic) });

    expect(proposal.dropped).toEqual([]);
    expect(diagnostics).toMatchObject([{ code: "split-search-explodes", severity: "warning" }]);
  });

  test("rejects a depth above LLVM's maximum", () => {
    const options = { dropsEmptyPartitions: true, maxDepth: 17 };
    expect(() => splitBySearch(parseModule(defineFunction("k0", [])), getSize, options)).toThrow(
      "search depth of 17 is too high",
    );
  });
});
