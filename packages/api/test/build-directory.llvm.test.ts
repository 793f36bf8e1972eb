// Builds a project with the real CMake, and compares with the ld.lld lines of its build.
import { cpSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installLinkerShims, PROGRAM_DIRECTORY, readCapturedLinks, runCompilerScript } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { link } from "../src/library.ts";
import { describeLinkerCommands, describeLinks } from "./support/device-links.ts";

const GPUS = "--offload-arch=gfx90a --offload-arch=gfx942";
const HIP = { compile: `-x hip -fgpu-rdc ${GPUS}`, link: `-fgpu-rdc --hip-link ${GPUS}` };
const OPENMP = { compile: `-fopenmp ${GPUS}`, link: `-fopenmp ${GPUS} -nogpulib -nostdlib` };
const NAMES = ["app", "util", "math", "blas"];

// The libraries depend on each other, so CMake lists each twice.
const formatProject = (flags) => `
cmake_minimum_required(VERSION 3.20)
project(example CXX)
add_compile_options("SHELL:-w -nogpuinc -nogpulib ${flags.compile}")
add_link_options("SHELL:${flags.link}")
add_library(math STATIC math.cpp)
add_library(blas STATIC blas.cpp)
target_link_libraries(math blas)
target_link_libraries(blas math)
add_executable(app util.cpp app.cpp)
target_link_libraries(app math m)
set_target_properties(app PROPERTIES RUNTIME_OUTPUT_DIRECTORY "with space")
${NAMES.map((name) => `set_source_files_properties(${name}.cpp PROPERTIES COMPILE_DEFINITIONS NAME=${name})`).join("\n")}
`;

test.each([
  ["hipcc", "Unix Makefiles", "HIP", HIP, ""],
  ["clang++-23", "Ninja", "HIP", HIP, "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON"],
  ["clang++-22", "Unix Makefiles", "OpenMP", OPENMP, "-DCMAKE_CXX_USE_RESPONSE_FILE_FOR_OBJECTS=ON"],
])("%s with %s, for %s", async (compiler, generator, _, flags, option) => {
  using work = mkdtempDisposableSync(join(tmpdir(), "lto-sim-test-"));
  const build = join(work.path, "build");
  for (const name of NAMES) cpSync(join(PROGRAM_DIRECTORY, "offload-module.cpp"), join(work.path, `${name}.cpp`));
  writeFileSync(join(work.path, "CMakeLists.txt"), formatProject(flags));
  installLinkerShims(work.path);
  const definitions = `-DCMAKE_CXX_COMPILER=${compiler} -DCMAKE_CXX_COMPILER_FORCED=ON -DCMAKE_BUILD_TYPE=Release ${option}`;
  runCompilerScript(compiler, `cmake -B build -G '${generator}' ${definitions}`, work.path);
  await expect(link([build])).rejects.toThrow(/4 inputs of the link are not built yet: .*util\.cpp\.o/);

  runCompilerScript(
    compiler,
    "mkdir captures; CAPTURE=$PWD/captures COMPILER_PATH=$PWD/shims cmake --build build || true",
    work.path,
  );
  const expected = await describeLinkerCommands(readCapturedLinks(work.path, "captures"), compiler);
  expect(expected).toHaveLength(2);
  expect(await describeLinks([build])).toEqual(expected);
});
