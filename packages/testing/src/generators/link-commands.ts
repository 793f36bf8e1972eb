// Random link commands over the objects of `buildDriverObjects`.
import { type Compiler, getCompilerRelease } from "../llvm/compilers.ts";
import { SeededRandom } from "./seeded-random.ts";

const ARCHITECTURES = [
  ["--offload-arch=gfx90a"],
  ["--offload-arch=gfx90a"],
  ["--offload-arch=gfx942", "--offload-arch=gfx90a"],
  ["--offload-arch=gfx90a,gfx1100"],
  ["--offload-arch=gfx90a:xnack+"],
  ["--offload-arch=gfx90a:xnack-", "--offload-arch=gfx90a:xnack+"],
  ["--offload-arch=gfx90a", "--offload-arch=gfx942", "--no-offload-arch=gfx90a"],
];
const DEVICE_FLAGS = [
  ["-foffload-lto=thin"],
  ["-foffload-lto"],
  ["-flto=thin"],
  ["-g"],
  ["-Xoffload-linker", "--lto-partitions=3"],
  ["-Xoffload-linker", "--lto-O1"],
  ["-Xoffload-linker", "--allow-multiple-definition"],
  ["-Xoffload-linker-amdgcn-amd-amdhsa", "-plugin-opt=-amdgpu-lower-module-lds-strategy=table"],
  ["-Xoffload-linker-nvptx64-nvidia-cuda", "--lto-O0"],
  ["-Xoffload-linker", "-mllvm=-amdgpu-kernarg-preload-count=16"],
  ["-mllvm", "-amdgpu-super-align-lds-globals=false"],
  ["-Wl,-mllvm,-disable-promote-alloca-to-lds"],
  ["-Wl,-O1,--gc-sections,-rpath,lib.a"],
  ["-Xlinker", "--dependency-file=link.d"],
  ["-shared"],
];
const NEWER_DEVICE_FLAGS = [
  ["-flto-partitions=5"],
  ["-Xarch_device", "-O1"],
  ["-Xarch_host", "-O0"],
  ["-Xarch_gfx942", "-O3"],
];

function generateDriverFlags(random: SeededRandom, compiler: Compiler): { directory: string; flags: string[] } {
  const release = getCompilerRelease(compiler);
  // The linker wrapper of clang 19 runs LTO itself, so its ld.lld line shows no module.
  const choices =
    compiler === "flang-21"
      ? ["openmp"]
      : release < 21
        ? ["old"]
        : compiler === "hipcc"
          ? ["old", "old", "new"]
          : ["old", "new", "openmp"];
  const directory = random.pickItem(choices);
  const architectures = random.pickItem(ARCHITECTURES);
  // Only release 21 is packaged with OpenMP's device runtime.
  if (directory === "openmp")
    return { directory, flags: ["-fopenmp", ...architectures, ...(release === 21 ? [] : ["-nogpulib", "-nostdlib"])] };
  const isDefault = directory === (release < 23 ? "old" : "new") && random.nextBoolean(0.7);
  const driver = isDefault ? [] : [directory === "old" ? "--no-offload-new-driver" : "--offload-new-driver"];
  return {
    directory,
    flags: ["-fgpu-rdc", ...(compiler === "hipcc" ? [] : ["--hip-link"]), ...driver, ...architectures],
  };
}

function generateInputs(random: SeededRandom, directory: string): (readonly string[])[] {
  const generateLibrary = (name: string) =>
    random.pickItem([
      [`${directory}/lib${name}.a`],
      [`${directory}/lib${name}.a`],
      [`./${directory}/lib${name}.a`],
      [`-L${directory}`, `-l${name}`],
      ["-L", directory, `-l:lib${name}.a`],
      [`-Wl,${directory}/lib${name}.a`],
      ["-Wl,--whole-archive", `${directory}/lib${name}.a`, "-Wl,--no-whole-archive"],
    ]);
  // Beyond 16 archives, the old driver changes their order.
  const manyArchives = Array.from({ length: 16 }, (_, index) => `${"./".repeat(index + 1)}libhost.a`);
  const optional = [[`${directory}/util.o`], [`${directory}/tuned.o`], ["host.o"], ["libhost.a"], ["-lm"]];
  const foreign = `${directory === "old" ? "new" : "old"}/libmath.a`;
  return [
    [`${directory}/app.o`],
    ...optional.filter(() => random.nextBoolean(0.4)),
    ...random.generateList(0, 3, () => generateLibrary(random.pickItem(["math", "blas"]))),
    ...(random.nextBoolean(0.1) ? [[foreign]] : []),
    ...(random.nextBoolean(0.05) ? [manyArchives] : []),
  ];
}

export function generateLinkCommand(compiler: Compiler, seed: number): string[] {
  const random = new SeededRandom(seed);
  const { directory, flags } = generateDriverFlags(random, compiler);
  const isFlang = compiler === "flang-21";
  const levels = isFlang
    ? ["-O0", "-O1", "-O2", "-O3", "-Ofast"]
    : ["-O0", "-O", "-O1", "-O2", "-O3", "-Os", "-Oz", "-Og", "-Ofast"];
  const deviceFlags = isFlang
    ? DEVICE_FLAGS.filter(([flag = ""]) => !/^-f(offload-)?lto/.test(flag))
    : [...DEVICE_FLAGS, ...(getCompilerRelease(compiler) < 21 ? [] : NEWER_DEVICE_FLAGS)];
  const groups = [
    flags,
    ...random.generateList(0, 2, () => [random.pickItem(levels)]),
    ...random.generateList(0, 3, () => random.pickItem(deviceFlags)),
    ...generateInputs(random, directory),
    ["-o", "program"],
  ];
  const shuffled = groups
    .map((group) => ({ group, key: random.nextInteger(0, 1000) }))
    .sort((left, right) => left.key - right.key);
  return [compiler, ...shuffled.flatMap(({ group }) => group)];
}
