import {
  Context,
  type Diagnostic,
  getCalledFunctions,
  getReferencedSymbols,
  isDeclaration,
  isKernel,
  isLocal,
  readModule,
  sumBy,
} from "@lto-sim/ir";
import { generateCallGraph, SeededRandom } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { splitBalanced } from "../src/balanced.ts";
import { buildPartitionModules } from "../src/partition-modules.ts";
import { splitBySearch } from "../src/recursive-search.ts";

const getSize = (fn) => fn.body().size;
const parseModule = (text) => readModule(Buffer.from(text), new Context(), { file: "in.ll" });
const runBalancedSplitter = (module, getCost = getSize) => splitBalanced(module, getCost, { isPerKernel: () => false });
const getBottleneckCost = ({ partitions }, getCost) =>
  Math.max(...partitions.map((functions) => sumBy(functions, getCost)));
const makeIndices = (count) => Array.from({ length: count }, (_, index) => index);

/** Each of `functions` is `[name, cost, ...callees]`. A name that starts with k denotes a kernel. */
function makeProgram(functions) {
  const definitions = functions.map(([name, , ...callees]) => {
    const calls = callees.map((callee) => `call void @${callee}()\n`).join("");
    return `define ${name.startsWith("k") ? "amdgpu_kernel" : "internal"} void @${name}() {\n${calls}ret void\n}`;
  });
  const costs = new Map(functions.map(([name, cost]) => [name, cost]));
  return { module: parseModule(definitions.join("\n")), costOf: ({ name }) => costs.get(name) };
}

test.each([
  ["keeps the baseline's assignment for a small predicted gain", [5, 3, 4, 3, 3], 10],
  ["replaces it for a large one", [1, 1, 1, 9, 9], 11],
])("%s", (_, costs, expectedCost) => {
  const { module, costOf } = makeProgram(costs.map((cost, index) => [`k${index}`, cost]));
  const kernels = module.getDefinedFunctions();
  const partitions = [kernels.slice(0, 2), kernels.slice(2)];
  const baseline = { proposeSplit: () => ({ partitions }) };
  const split = splitBalanced(module, costOf, { isPerKernel: () => false, baseline });
  expect(getBottleneckCost(split.proposeSplit(2), costOf)).toBe(expectedCost);
});

describe("on seeded call graphs with aliases, cycles and indirect calls", () => {
  const splits = makeIndices(120).map((seed) => {
    const source = parseModule(generateCallGraph(seed + 1));
    const count = 2 + (seed % 7);
    const proposal = runBalancedSplitter(source).proposeSplit(count);
    const diagnostics: Diagnostic[] = [];
    const modules = buildPartitionModules(proposal, { report: (diagnostic) => diagnostics.push(diagnostic) });
    const definitions = modules.map((module) => [...module.globals()].filter((global) => !isDeclaration(global)));
    return { seed, source, count, proposeSplit: proposal, faults: diagnostics, modules, definitions };
  });

  test("every function is assigned without diagnostics, and no partition is empty", () => {
    for (const { seed, source, count, proposeSplit: proposal, faults: diagnostics } of splits) {
      const assigned = new Set(proposal.partitions.flat().map(({ name }) => name));
      expect(assigned, `seed ${seed}`).toEqual(new Set(source.getDefinedFunctions().map(({ name }) => name)));
      expect(diagnostics, `seed ${seed}`).toEqual([]);
      expect(proposal.partitions.length).toBeLessThanOrEqual(count);
      expect(proposal.partitions).not.toContainEqual([]);
    }
  });

  test("each exported or referenced symbol has exactly one external definition", () => {
    for (const { seed, source, modules, definitions } of splits) {
      const exported = definitions.flat().flatMap((global) => (isLocal(global) ? [] : global.symbol));
      expect(new Set(exported).size, `seed ${seed}`).toBe(exported.length);
      const needed = modules.flatMap((module, index) =>
        definitions[index]
          .flatMap((global) => getReferencedSymbols(module, global))
          .filter((symbol) => isDeclaration(module.get(symbol))),
      );
      const wasExported = [...source.globals()].flatMap((global) => (isLocal(global) ? [] : global.symbol));
      expect(exported, `seed ${seed}`).toEqual(expect.arrayContaining([...needed, ...wasExported]));
    }
  });

  test("a kernel shares a partition with its callees, and an alias with its target", () => {
    for (const { seed, modules, definitions } of splits) {
      modules.forEach((module, index) => {
        const callees = new Set(module.getDefinedFunctions().filter(isKernel));
        for (const fn of callees)
          if (fn.body) for (const next of getCalledFunctions(module, fn.body())) callees.add(next);
        const targets = definitions[index]
          .filter(({ kind }) => kind === "alias")
          .flatMap((alias) => getReferencedSymbols(module, alias).map((symbol) => module.get(symbol)));
        expect([...callees, ...targets].filter(isDeclaration), `seed ${seed}`).toEqual([]);
      });
    }
  });

  test("a kernel and a variable are never copied", () => {
    for (const { seed, definitions } of splits) {
      const names = definitions
        .flat()
        .flatMap((global) => (global.kind === "variable" || isKernel(global) ? global.name : []));
      expect(new Set(names).size, `seed ${seed}`).toBe(names.length);
    }
  });

  test("the maximum code size is within 15% of LLVM's split, and lower on average", () => {
    const ratios = splits.flatMap(({ source, count, proposeSplit: proposal }) => {
      const llvmProposal = splitBySearch(source, getSize, { dropsEmptyPartitions: true }).proposeSplit(count);
      return llvmProposal.dropped.length > 0
        ? []
        : getBottleneckCost(proposal, getSize) / getBottleneckCost(llvmProposal, getSize);
    });
    expect(Math.max(...ratios)).toBeLessThan(1.15);
    expect(sumBy(ratios, Number) / ratios.length).toBeLessThan(1);
  });
});

test("small programs get a near-optimal split", () => {
  const ratios = makeIndices(40).map((seed) => {
    const random = new SeededRandom(seed + 1);
    const helpers = makeIndices(4).map((index) => [`f${index}`, random.nextInteger(10, 100)]);
    const kernels = makeIndices(7).map((index) => [
      `k${index}`,
      random.nextInteger(1, 40),
      ...random.generateList(0, 2, () => random.pickItem(helpers)[0]),
    ]);
    const used = helpers.filter(([name]) => kernels.some((kernel) => kernel.includes(name)));
    const { module, costOf: getCost } = makeProgram([...used, ...kernels]);
    const computeLoad = (assignedKernels) =>
      sumBy(new Set(assignedKernels.flatMap(([name, , ...callees]) => [name, ...callees])), (name) =>
        getCost({ name }),
      );
    const computeBottleneck = (choice) =>
      Math.max(
        ...makeIndices(3).map((partitionIndex) =>
          computeLoad(kernels.filter((_, index) => Math.floor(choice / 3 ** index) % 3 === partitionIndex)),
        ),
      );
    return (
      getBottleneckCost(runBalancedSplitter(module, getCost).proposeSplit(3), getCost) /
      Math.min(...makeIndices(3 ** 6).map(computeBottleneck))
    );
  });
  expect(Math.min(...ratios)).toBe(1);
  expect(Math.max(...ratios)).toBeLessThan(1.2);
  expect(sumBy(ratios, Number) / ratios.length).toBeLessThan(1.02);
});

test("kernels with a common callee share a partition", () => {
  const { module, costOf: getCost } = makeProgram([
    ...makeIndices(12).map((family) => [`f${family}`, 1000]),
    ...makeIndices(80).map((index) => [`k${index}`, 5, `f${index % 12}`]),
  ]);
  const countHelpers = (count) =>
    runBalancedSplitter(module, getCost)
      .proposeSplit(count)
      .partitions.map((functions) => functions.filter((fn) => !isKernel(fn)).length);
  expect(countHelpers(4)).toEqual([3, 3, 3, 3]);
  expect(Math.max(...countHelpers(8))).toBe(2);
});

test("a dominant kernel gets its own partition, and no callee is copied", () => {
  const { module, costOf: getCost } = makeProgram([
    ["kslow", 10_000],
    ...makeIndices(3).map((family) => [`f${family}`, 100]),
    ...makeIndices(14).map((index) => [`k${index}`, 1, `f${Math.floor(index / 5)}`]),
  ]);
  const { partitions } = runBalancedSplitter(module, getCost).proposeSplit(4);
  expect(partitions.map((functions) => sumBy(functions, getCost)).sort((a, b) => a - b)).toEqual([
    104, 105, 105, 10_000,
  ]);
});

test("an exported helper is copied, where LLVM would keep its callers in one partition", () => {
  const kernel = (name) => `define amdgpu_kernel void @${name}() {\ncall void @shared()\nret void\n}\n`;
  const getLinkages = (linkage) => {
    const module = parseModule(
      `define ${linkage} void @shared() {\nret void\n}\n${kernel("first")}${kernel("second")}`,
    );
    const symbol = module.getDefinedFunctions()[0].symbol;
    return buildPartitionModules(runBalancedSplitter(module).proposeSplit(2), {}).map(
      (partition) => partition.get(symbol).linkage,
    );
  };
  expect(getLinkages("")).toEqual(["external", "internal"]);
  // A weak definition is interposable, so it must not be copied.
  expect(getLinkages("weak")).toEqual(["weak"]);
});

test("balances kernels that enter a long call chain at every depth", () => {
  const depth = 10_000;
  const { module, costOf: getCost } = makeProgram([
    ...makeIndices(depth).map((index) => [`f${index}`, 1, ...(index + 1 < depth ? [`f${index + 1}`] : [])]),
    ...makeIndices(depth).map((index) => [`k${index}`, 1, `f${index}`]),
  ]);
  expect(getBottleneckCost(runBalancedSplitter(module, getCost).proposeSplit(8), getCost)).toBeLessThan(depth * 1.15);
});
