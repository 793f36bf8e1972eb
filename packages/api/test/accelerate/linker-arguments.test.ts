import { expect, test } from "vitest";
import { computeConcurrency } from "../../src/accelerate/group-linker.ts";
import { divideLinkerArguments } from "../../src/accelerate/linker-arguments.ts";

test("divides the line of HIP's driver", () => {
  const line =
    "-flavor gnu -m elf64_amdgpu --no-undefined -shared --lto-partitions=8 -plugin-opt=mcpu=gfx90a --lto-CGO3 -save-temps " +
    "-mllvm -amdgpu-early-inline-all=true --whole-archive -oout a.o -l m -lompdevice -L lib --threads=3 -z defs --gc-sections";
  expect(divideLinkerArguments(line.split(" "))).toEqual({
    output: "out",
    ltoFlags: "-m elf64_amdgpu -plugin-opt=mcpu=gfx90a --lto-CGO3 -mllvm -amdgpu-early-inline-all=true".split(" "),
    linkFlags: "--no-undefined -shared -L lib --threads=3 -z defs --gc-sections".split(" "),
    threadCount: 3,
  });
});

test.each([
  "--version-script=exports",
  "-ukernel",
  "--plugin-opt=emit-llvm",
  "--lto-emit-asm",
  "-mllvm -print-after-all",
  "-mllvm -profile=data/a.prof",
  "--dependency-file=link.d",
  "--lto=thin",
])("%s needs the unchanged command", (flag) => {
  expect(() => divideLinkerArguments(["-shared", ...flag.split(" "), "a.o"])).toThrow(
    `${flag} applies to the link as a whole`,
  );
});

test("memory limits the number of processes, but one always runs", () => {
  const counts = [64, 1, 0].map((gibibytes) => computeConcurrency(16, gibibytes * 2 ** 30, 2 ** 20));
  expect(counts).toEqual([16, 2, 1]);
});
