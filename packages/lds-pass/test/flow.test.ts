import * as fc from "fast-check";
import { expect, test } from "vitest";
import { type FlowGraph, groupByReach, PathFinder } from "../src/analysis/flow.ts";

const graphs = fc.integer({ min: 1, max: 90 }).chain((count) => {
  const node = fc.nat(count - 1);
  const createPerNodeArbitrary = <T>(item: fc.Arbitrary<T>) =>
    fc.array(fc.array(item, { maxLength: 2 }), { minLength: count, maxLength: count });
  return fc.record({
    successors: createPerNodeArbitrary(node),
    items: createPerNodeArbitrary(fc.nat(30)),
    roots: fc.uniqueArray(node, { maxLength: count, size: "max" }),
  });
});

function findReachableItems({ successors, items }: FlowGraph<number>, root: number) {
  const nodes = new Set([root]);
  for (const node of nodes) for (const next of successors[node]!) nodes.add(next);
  return new Set([...nodes].flatMap((node) => items[node]!));
}

test("groups match a traversal from each root and have distinct root sets", async () => {
  const property = fc.property(graphs, (graph) => {
    const groups = groupByReach(graph, graph.roots);
    for (const root of graph.roots) {
      const found = groups.filter(({ roots }) => roots.includes(root)).flatMap(({ items }) => items);
      expect(new Set(found)).toEqual(findReachableItems(graph, root));
      expect(new Set(found).size).toBe(found.length);
    }
    expect(new Set(groups.map(({ roots }) => roots.join())).size).toBe(groups.length);
  });
  await fc.assert(property, { seed: 1 });
});

test("a path follows edges from the root to a node that has the item", async () => {
  const property = fc.property(graphs, (graph) => {
    const finder = new PathFinder(graph, 0);
    expect(new Set(finder.listItems())).toEqual(findReachableItems(graph, 0));
    for (const item of finder.listItems()) {
      const path = finder.findPath(item);
      expect(path[0]).toBe(0);
      expect(graph.items[path.at(-1)!]).toContain(item);
      path.slice(1).forEach((node, step) => expect(graph.successors[path[step]!]).toContain(node));
    }
    expect(finder.findPath(-1)).toEqual([]);
  });
  await fc.assert(property, { seed: 2 });
});

test("10,000 roots with one common successor share one group with its 10,000 targets", () => {
  const count = 10_000;
  const roots = Array.from({ length: count }, (_, index) => index);
  const targets = roots.map((index) => count + 1 + index);
  const groups = groupByReach(
    {
      successors: [...roots.map(() => [count]), targets, ...targets.map(() => [])],
      items: [...roots.map(() => []), [], ...targets.map((target) => [target])],
    },
    roots,
  );
  expect(groups.map((group) => [group.roots.length, group.items.length])).toEqual([[count, count]]);
});
