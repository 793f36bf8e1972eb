import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createNameTable, getShortName } from "../src/names/display-names.ts";
import { parseItaniumName } from "../src/names/itanium/parser.ts";
import { printTree } from "../src/names/itanium/printer.ts";
import { demangleSymbol, getStableName, replaceSymbols } from "../src/names/symbols.ts";
import recorded from "./fixtures/names.json" with { type: "json" };

const RECORDED_NAMES = { ...recorded.grammar, ...recorded.kernels };

function listDisplayNames(symbols, getFile = (_index) => "a.o") {
  const getNames = createNameTable(symbols.map((name, index) => ({ name, file: getFile(index) })));
  return symbols.map((symbol) => getNames(symbol).displayName);
}

test("the demangler prints what llvm-cxxfilt does", () => {
  const demangle = (symbol) => {
    const parsed = parseItaniumName(symbol);
    return parsed ? printTree(parsed.tree, { maxLength: 10_000 }) + (parsed.suffix && ` (${parsed.suffix})`) : symbol;
  };
  const demangledByLlvm = Object.entries(RECORDED_NAMES).filter(([symbol, name]) => symbol !== name);
  expect(demangledByLlvm.length).toBeGreaterThan(100);
  expect(Object.fromEntries(demangledByLlvm.map(([symbol]) => [symbol, demangle(symbol)]))).toEqual(
    Object.fromEntries(demangledByLlvm),
  );
});

test.each([
  ["advect", "advect", "advect"],
  ["_Z11dense_solveILi20EEvPd", "dense_solve<20>(double*)", "dense_solve<20>"],
  ["_ZZ3fooPfE4tile.3", "foo::tile.3", "foo::tile.3"],
  ["_ZL4fillPf.intern.8c4f00d1e2", "fill(float*)", "fill"],
  ["_ZL4fillPf.__uniq.fe1d390e", "fill(float*)", "fill"],
  ["_ZTV6Smooth", "vtable for Smooth", "vtable for Smooth"],
  ["_ZZ4mainENK3$_1clEv", "main::$_1::operator()() const", "main lambda 2"],
  ["_Z3sumPf_omp_outlined", "sum(float*)_omp_outlined", "sum_omp_outlined"],
  ["__omp_offloading_fd00_1a2b3c_main_l12", "main@omp:12", "main@omp:12"],
  ["__omp_offloading_fd00_1a2b3c_norm_l2_part_l7", "norm_l2_part@omp:7", "norm_l2_part@omp:7"],
  ["__omp_offloading_fd00_1a2b3c__Z3sumPfi_l7", "sum(float*, int)@omp:7", "sum@omp:7"],
  ["__omp_offloading_fd00_1a2b3c__QMheatPstep_l9..omp_par", "heat::step@omp:9..omp_par", "heat::step@omp:9..omp_par"],
  ["__omp_offloading_fd00_1a2b3c__QQmain_l5", "main@omp:5", "main@omp:5"],
  ["_QMheatFstepEtile", "heat::step::tile", "step::tile"],
  ["_QMheatSgpuECsize", "heat::gpu::size", "gpu::size"],
  ["_QFPinner", "main::inner", "main::inner"],
  ["__PRETTY_FUNCTION__._ZN4Grid6smoothEv", "Grid::smooth::__PRETTY_FUNCTION__", "Grid::smooth::__PRETTY_FUNCTION__"],
  ["__const._Z4blurPf.weights", "blur::__const.weights", "blur::__const.weights"],
  ["_Quit", "_Quit", "_Quit"],
  ["_Z99cut_short", "_Z99cut_short", "_Z99cut_short"],
  ["größe", "größe", "größe"],
])("%s is %s, or %s for short", (symbol, fullName, shortName) => {
  expect([demangleSymbol(symbol), getShortName(symbol)]).toEqual([fullName, shortName]);
  expect(replaceSymbols(`in ${symbol}.`, getShortName)).toBe(`in ${shortName}.`);
});

test("getStableName drops what differs between builds", () => {
  expect(getStableName("_ZL1kv.intern.aa11")).toBe(getStableName("_ZL1kv.intern.bb22"));
  expect(getStableName("__omp_offloading_1_2_main_l12")).toBe(getStableName("__omp_offloading_3_4_main_l15"));
  expect(getStableName("tile.12")).toBe("tile");
  expect(getStableName("tile2")).toBe("tile2");
});

describe("display names", () => {
  const kernels = Object.keys(recorded.kernels);

  test("show the user's lambda or functor, and what distinguishes its instances", () => {
    expect(listDisplayNames(kernels).sort()).toEqual([
      "Fill<View<float*, RowMajor>, RowMajor>",
      "Grid::smooth lambda 1",
      "Grid::smooth lambda 2",
      "app::Axpy<double>",
      "app::Axpy<float> [Dynamic]",
      "app::Axpy<float> [Static]",
      "app::Dot",
      "app::Norm",
      "apply<Add>",
      "apply<Multiply>",
      "clear lambda 1 [int]",
      "clear lambda 1 [long]",
      "scale [double*]",
      "scale [float*]",
      "transpose<float, 32>",
    ]);
  });

  test("do not depend on the order of the kernels", () => {
    expect(listDisplayNames(kernels.toReversed()).reverse()).toEqual(listDisplayNames(kernels));
  });

  test("of one kernel in several files have the file name, and otherwise a number", () => {
    const copies = ["_ZL4fillPf.intern.aa", "_ZL4fillPf.intern.bb"];
    expect(listDisplayNames(copies, (index) => ["src/a.o", "lib.a(b.o)"][index])).toEqual([
      "fill in a.o",
      "fill in b.o",
    ]);
    expect(listDisplayNames(copies)).toEqual(["fill", "fill no. 2"]);
  });

  test("are distinct for any set of corrupted symbols", async () => {
    const symbol = fc.constantFrom(...Object.keys(RECORDED_NAMES));
    const spliced = fc
      .tuple(symbol, symbol, fc.nat(60), fc.nat(60))
      .map(([head, tail, end, start]) => head.slice(0, end) + tail.slice(start));
    const areDistinct = (symbols) => {
      symbols.forEach(demangleSymbol);
      return new Set(listDisplayNames(symbols)).size === symbols.length;
    };
    await fc.assert(
      fc.property(fc.uniqueArray(fc.oneof(symbol, spliced), { maxLength: 60, size: "max" }), areDistinct),
      { seed: 1 },
    );
  });
});

describe("a hostile symbol", () => {
  const getSubstitution = (index) => `S${index.toString(36).toUpperCase()}_`;
  const repeatIndexed = (count, createPart) =>
    Array.from({ length: count }, (_, index) => createPart(getSubstitution(index + 1))).join("");
  const doublings = repeatIndexed(500, (previous) => `S0_I${previous}${previous}E`);

  test.each([
    ["exponential substitutions", `_Z1fI1AIiE${doublings}Evv`],
    ["exponential empty packs", `_Z1fIJEEvDpT_${repeatIndexed(500, (previous) => `DpFv${previous}${previous}E`)}`],
    ["nested pointers", `_Z1f${"P".repeat(50_000)}i`],
    ["nested packs", `_Z1fI${"J".repeat(50_000)}`],
    ["nested local names", `_Z${"Z".repeat(50_000)}`],
    ["a chain of substitutions", `_Z1fIPiPS0_${repeatIndexed(9000, (previous) => `P${previous}`)}Evv`],
    ["many scopes", `_ZN${"1a".repeat(40_000)}Ev`],
    ["a template argument that refers to itself", "_ZN1AcvT_IS0_EEv"],
    ["5 MB", `_Z5000000${"x".repeat(5_000_000)}v`],
  ])("with %s gets a short name", (_, symbol) => {
    expect(demangleSymbol(symbol).length).toBeLessThanOrEqual(Math.max(symbol.length, 100_000));
    const names = listDisplayNames([symbol, `${symbol}.intern.1`]);
    expect(Math.max(...names.map(({ length }) => length))).toBeLessThan(300);
    expect(names[0]).not.toBe(names[1]);
  });
});
