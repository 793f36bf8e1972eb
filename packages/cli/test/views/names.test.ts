import { toPrintable } from "@lto-sim/api";
import { createKernel, createLongName, SORT_KERNEL, withDisplayNames } from "@lto-sim/api/test/support/samples";
import { demangleSymbol } from "@lto-sim/simulator";
import { describe, expect, test } from "vitest";
import recorded from "@lto-sim/simulator/test/fixtures/names.json" with { type: "json" };
import { findSymbols } from "../../src/render/format/match-symbols.ts";

test("control and bidirectional characters are escaped, and other text is kept", () => {
  expect(toPrintable("a\x1b[2J\n\x9b\u202eé漢😀")).toBe("a\\x1b[2J\\x0a\\x9b\\u202eé漢😀");
});

function findKernel(kernels, query) {
  const [name, ...others] = findSymbols(kernels, () => [], query);
  expect(others).toEqual([]);
  return kernels.find((kernel) => kernel.name === name);
}

describe("findSymbols", () => {
  const kernels = withDisplayNames([
    createKernel("_Z4scanPf", 8),
    createKernel("_Z9scan_tailPf", 16),
    createKernel(SORT_KERNEL, 0),
    createKernel(createLongName(1), 32),
    createKernel(createLongName(2), 64),
    createKernel("__omp_offloading_fd00_1a2b3c_main_l12", 0),
    createKernel("_Z3mapISt4pairIiiEEvv", 0),
    createKernel("tab\tname#1", 0),
    createKernel("__omp_offloading_1_2__ZN6StreamIfE3addEv_l7", 0),
  ]);
  const llvmSpelling =
    "void rocprim::detail::sort_single_kernel<64u, 2u, true, float*, float*, int*, int*>(float*, float*, int*, int*, unsigned int, unsigned int, unsigned int)";

  test.each([
    ["_Z4scanPf", 0],
    ["scan", 0],
    ["scan(float *)", 0],
    ["tail", 1],
    [llvmSpelling, 2],
    ["tile_kernel<1,", 3],
    ["tile_kernel#1", 4],
    ["tile_kernel#2", 3],
    ["main@omp:12", 5],
    ["std::", 6],
    ["Stream::add@omp:7", 8],
    ["rocprim::detail::sort_si…unsigned int)", 2],
    ["tab\\x09name#1", 7],
  ])("finds %s", (query, index) => expect(findKernel(kernels, query)).toBe(kernels[index]));

  test("finds each kernel by every name that is printed for it, and by that of llvm-cxxfilt", () => {
    const launched = withDisplayNames(Object.keys(recorded.kernels).map((symbol) => createKernel(symbol, 0)));
    for (const kernel of launched) {
      const { name, displayName } = kernel;
      const wrapped = displayName.replace(" ", "\n    ");
      for (const query of [name, displayName, wrapped, demangleSymbol(name), recorded.kernels[name]]) {
        expect(findKernel(launched, query)).toBe(kernel);
      }
    }
  });

  test("lists the candidates for an ambiguous or unknown query", () => {
    expect(() => findKernel(kernels, "tile_kernel")).toThrow(
      /matches 2 kernels.*#1 \S*tile_kernel \[2\].*#2 \S*tile_kernel \[1\]/,
    );
    expect(() => findKernel(kernels, "tile_kernel#3")).toThrow(/matches 2 kernels/);
    expect(() => findKernel(kernels, "blur")).toThrow(/no kernel, function or variable matches 'blur'.*scan_tail/);
    expect(() => findKernel(kernels, "scan_tial")).toThrow("did you mean scan_tail?");
  });
});
