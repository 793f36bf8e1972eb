import { bench, link } from "@lto-sim/api/library";
import { demangleSymbol, getShortName } from "@lto-sim/simulator";
import recorded from "@lto-sim/simulator/test/fixtures/names.json" with { type: "json" };
import { EXAMPLE, formatModuleHeader } from "@lto-sim/testing";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { searchKernels, searchSymbols } from "../../src/html/client/search.ts";
import { describeResult } from "../../src/html/describe.ts";
import { findSymbols } from "../../src/render/format/match-symbols.ts";
import { renderSymbolExplanation } from "../../src/render/terminal/explain-symbols.ts";

const VIEW = { color: false, width: 200, all: false };
const [FLOAT_SUM, INT_SUM, INLINED] = ["_ZN3app3sumIfEEvv", "_ZN3app3sumIiEEvv", "_ZN3app4tinyEv"];
const TILE = "_ZZN3app3sumIfEEvvE4tile";
const KERNELS = Object.keys(recorded.kernels);

/** Every kernel of the recorded names calls both instances of `app::sum`. */
const PROGRAM = `
@${TILE} = internal addrspace(3) global [16 x float] undef
define internal void @${INLINED}() alwaysinline {
  store volatile float 1.0, ptr addrspace(3) @${TILE}
  ret void
}
define internal void @${FLOAT_SUM}() noinline {
  call void @${INLINED}()
  ret void
}
define internal void @${INT_SUM}() noinline {
  fence seq_cst
  ret void
}
${KERNELS.map((name) => `define amdgpu_kernel void @"${name}"() {\ncall void @${FLOAT_SUM}()\ncall void @${INT_SUM}()\nret void\n}`).join("\n")}
`;

async function simulateProgram() {
  using directory = mkdtempDisposableSync(join(tmpdir(), "lto-sim-names-"));
  const path = join(directory.path, "app.ll");
  writeFileSync(path, [...formatModuleHeader("app.ll"), PROGRAM].join("\n"));
  return [(await link([path], { optimization: 3 }))[0], (await bench([path], { optimization: 3, counts: [1] }))[0]];
}

const [result, benchResult] = await simulateProgram();
const [example] = await link(EXAMPLE, { optimization: 3 });

const explainQuery = ({ report, listSymbols, explainSymbols }, query) =>
  renderSymbolExplanation(explainSymbols(findSymbols(report.kernels, listSymbols, query)), VIEW, listSymbols());

describe.each([
  ["templates and lambdas", result],
  ["the example", example],
])("every name of %s", (_, linked) => {
  const listNames = ({ name, displayName, kind }) => [
    name,
    displayName,
    demangleSymbol(name),
    ...(kind === "kernel" ? [] : [getShortName(name)]),
  ];

  test("is accepted by explain", () => {
    for (const symbol of linked.listSymbols()) {
      for (const query of listNames(symbol))
        expect(findSymbols(linked.report.kernels, linked.listSymbols, query), query).toContain(symbol.name);
    }
  });

  test("is found by the page's search", () => {
    const page = describeResult(linked).link;
    for (const symbol of linked.listSymbols()) {
      for (const query of [...listNames(symbol), symbol.construct]) {
        const symbols = searchSymbols(page, query);
        const found = [
          ...symbols.flatMap(({ names }) => names),
          ...searchKernels(page, query, symbols).map(({ kernel }) => kernel.symbol),
        ];
        expect(found, query).toContain(symbol.name);
      }
    }
  });
});

test("the functions and constructs of bench resolve to their symbols", () => {
  const resolveName = (query) => findSymbols(result.report.kernels, result.listSymbols, query);
  for (const { name, displayName, construct } of benchResult.functions) {
    expect(resolveName(displayName)).toEqual([name]);
    expect(resolveName(construct).length).toBeGreaterThan(0);
  }
  expect(resolveName("app::sum").sort()).toEqual([FLOAT_SUM, INT_SUM]);
});

test("the page's search leads from a device function to its kernels", () => {
  const page = describeResult(result).link;
  const found = searchKernels(page, "app::sum<int>", searchSymbols(page, "app::sum<int>"));
  expect(found.filter(({ matchedText }) => matchedText?.endsWith("reaches: app::sum<int>"))).toHaveLength(
    KERNELS.length,
  );
});

test.each([
  ["app::sum", /^CONSTRUCT {2}app::sum has 2 instances[^]*app::sum<int>[^]*64 +app::sum<float>::tile/],
  ["app::sum<float>", /^FUNCTION {2}app::sum<float> is predicted to take[^]*Compiled in 1 partition/],
  ["app::tiny", /^FUNCTION {2}app::tiny has no code of its own[^]*Referenced by app::sum<float>\./],
  [
    "app::sum<float>::tile",
    new RegExp(`^VARIABLE .* has 64 bytes of LDS in ${KERNELS.length} kernels[^]*→ app::sum<float>\n`),
  ],
])("explains %s", (query, expected) => expect(explainQuery(result, query)).toMatch(expected));
