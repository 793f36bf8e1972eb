// `run` as CMake's linker launcher, with the real clang and linkers.
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROGRAM_DIRECTORY, runCompilerScript } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { setUpCommandLine } from "./command-line.ts";

const cli = setUpCommandLine();

const PROJECT = `
cmake_minimum_required(VERSION 3.21)
project(example CXX)
add_compile_options("SHELL:-w -O1 -nogpuinc -nogpulib -x hip -fgpu-rdc --offload-arch=gfx90a")
add_link_options(-fgpu-rdc --hip-link --offload-arch=gfx90a -no-hip-rt -nostdlib)
foreach(name plain launched overflowing)
  add_library(\${name} SHARED)
  set_target_properties(\${name} PROPERTIES NO_SONAME ON)
endforeach()
add_library(objects OBJECT exchange.cpp)
set_target_properties(objects PROPERTIES POSITION_INDEPENDENT_CODE ON COMPILE_DEFINITIONS "LIBRARY;KERNEL=advance")
target_link_libraries(plain objects)
target_link_libraries(launched objects)
target_sources(overflowing PRIVATE exchange.cpp)
target_compile_definitions(overflowing PRIVATE LIBRARY KERNEL=advance COUNT=20000)
set_target_properties(launched overflowing PROPERTIES CXX_LINKER_LAUNCHER "${process.execPath};${cli.bundle};run;--")
`;

test("the output is the same as without the launcher, and an overflow stops before the linker", () => {
  const directory = cli.createDirectory();
  const runScript = (script) => runCompilerScript("clang++-23", script, directory);
  cpSync(join(PROGRAM_DIRECTORY, "exchange.hip"), join(directory, "exchange.cpp"));
  writeFileSync(join(directory, "CMakeLists.txt"), PROJECT);
  const configure = "cmake -B build -G Ninja -DCMAKE_CXX_COMPILER=clang++-23 -DCMAKE_CXX_COMPILER_FORCED=ON";
  const log = runScript(`${configure}; ninja -C build -k 0 2>&1 || true`);

  expect(log).toContain("lto-sim: gfx90a: OK");
  expect(readFileSync(join(directory, "build/liblaunched.so"))).toEqual(
    readFileSync(join(directory, "build/libplain.so")),
  );
  expect(log).toContain("the link command was not run");
  expect(log).not.toContain("ld.lld: error");
  expect(existsSync(join(directory, "build/liboverflowing.so"))).toBe(false);
  expect(cli.runJson("link", join(directory, "build"), "--target", "overflowing")).toMatchObject([
    { status: "failed" },
  ]);
});
