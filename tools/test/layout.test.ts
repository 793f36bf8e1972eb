// Enforces the package table of docs/architecture.md, which each package.json states as its dependencies.
import { globSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { ROOT } from "@lto-sim/testing";
import { parseSync } from "oxc-parser";
import { expect, test } from "vitest";

const getPackage = (file) => /^(packages\/[^/]+|tools)/.exec(file)[0];
const readManifest = (directory) => JSON.parse(readFileSync(join(ROOT, directory, "package.json"), "utf8"));

const imports = globSync("{packages/*,tools}/{src,test}/**/*.ts", { cwd: ROOT }).flatMap((file) =>
  parseSync(file, readFileSync(join(ROOT, file), "utf8")).program.body.flatMap(({ source }) =>
    source ? { file, specifier: source.value } : [],
  ),
);
const isSource = (file) => file.startsWith(`${getPackage(file)}/src/`);
const relativeImports = imports
  .filter(({ specifier }) => specifier.startsWith("."))
  .map(({ file, specifier }) => [file, normalize(join(dirname(file), specifier))]);

/** Returns the edges that remain after repeatedly removing those that cannot be part of a cycle. */
function findCyclicEdges(edges) {
  const [sources, targets] = [0, 1].map((end) => new Set(edges.map((edge) => edge[end])));
  const remaining = edges.filter(([from, to]) => from !== to && targets.has(from) && sources.has(to));
  return remaining.length === edges.length
    ? [...new Set(edges.map((edge) => edge.join(" -> ")))]
    : findCyclicEdges(remaining);
}

test("a package imports only the packages that it declares", () => {
  const undeclared = imports.filter(({ file, specifier }) => {
    const [name] = /^@lto-sim\/[^/]+/.exec(specifier) ?? [];
    if (!name || (name === "@lto-sim/testing" && !isSource(file))) return false;
    return !(name in readManifest(getPackage(file)).dependencies);
  });
  expect(undeclared).toEqual([]);
});

test("relative imports stay inside their package", () => {
  const isOutside = ([from, to]) => to !== "package.json" && !to.startsWith(`${getPackage(from)}/`);
  expect(relativeImports.filter(isOutside)).toEqual([]);
});

test("files import no cycle, even through types", () => {
  expect(findCyclicEdges(relativeImports)).toEqual([]);
});

test("source directories import no cycle", () => {
  const edges = relativeImports.filter(([from]) => isSource(from)).map((edge) => edge.map((file) => dirname(file)));
  expect(findCyclicEdges(edges)).toEqual([]);
});
