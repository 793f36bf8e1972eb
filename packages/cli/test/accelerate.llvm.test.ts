import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  describeCodeObject,
  EXAMPLE,
  EXAMPLE_LDS,
  getObjectPaths,
  getToolPath,
  PROGRAM_DIRECTORY,
  REFERENCE_RELEASE,
  runCompilerScript,
} from "@lto-sim/testing";
import { expect, test, vi } from "vitest";
import { setUpCommandLine } from "./command-line.ts";

const cli = setUpCommandLine();
const LINKER = getToolPath(REFERENCE_RELEASE, "ld.lld");
const LINK_ARGUMENTS = ["-shared", "--no-undefined", "-plugin-opt=mcpu=gfx90a", "--lto-O3", ...EXAMPLE, "-o", "out"];
const ACCELERATE = ["run", "--accelerate", "--cache-directory=cache"];
const HIP_LINK = [
  getToolPath(REFERENCE_RELEASE, "clang++"),
  ..."-O3 -fgpu-rdc --hip-link -no-hip-rt --offload-arch=gfx90a -nostdlib -Wl,--unresolved-symbols=ignore-all -o out".split(
    " ",
  ),
];

/** Creates a working directory, whose `bin/ld.lld` runs `groupScript` instead of compiling a group. */
function createWorkspace(groupScript = "") {
  const cwd = cli.createDirectory();
  for (const name of ["tmp", "bin"]) mkdirSync(join(cwd, name));
  const script = `#!/bin/sh\nif grep -qsx -- -r "\${3#@}"; then ${groupScript || ":"}; fi\nexec ${LINKER} "$@"\n`;
  writeFileSync(join(cwd, "bin/ld.lld"), script, { mode: 0o755 });
  return { cwd, env: { ...cli.env, TMPDIR: join(cwd, "tmp") } };
}

const listKernels = ({ cwd }) => [...describeCodeObject(REFERENCE_RELEASE, join(cwd, "out")).kernels.keys()].sort();
const KERNELS = Object.keys(EXAMPLE_LDS).sort();

test("performs an ld.lld command, and compiles nothing the second time", () => {
  const workspace = createWorkspace();
  const runLink = () => cli.run([...ACCELERATE, "--", LINKER, ...LINK_ARGUMENTS], workspace);
  expect(runLink()).toMatchObject({
    status: 0,
    stdout: "",
    stderr: expect.stringMatching(/OK .*\nlto-sim: accelerated: compiled (\d) of \1 groups\n$/),
  });
  expect(runLink().stderr).toContain("compiled 0 of");
  expect(listKernels(workspace)).toEqual(KERNELS);
  expect(readdirSync(join(workspace.cwd, "tmp"))).toEqual([]);
});

test.each(["old-driver", "new-driver"])("clang embeds the accelerated code object with its %s", (driver) => {
  const workspace = createWorkspace();
  const choice = driver === "old-driver" ? "--no-offload-new-driver" : "--offload-new-driver";
  const { status, stderr } = cli.run([...ACCELERATE, "--", ...HIP_LINK, choice, ...getObjectPaths(driver)], workspace);
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining("lto-sim: accelerated") });
  const application = readFileSync(join(workspace.cwd, "out"));
  expect(KERNELS.filter((kernel) => !application.includes(`${kernel}.kd`))).toEqual([]);
  expect(readdirSync(join(workspace.cwd, "tmp"))).toEqual([]);
});

test.each([
  [
    "hipcc",
    "-fgpu-rdc --offload-arch=gfx90a --offload-arch=gfx1100",
    "-nogpuinc -nogpulib -DLIBRARY -DKERNEL=advance",
    "exchange.hip",
    2,
  ],
  ["flang-21", "-fopenmp --offload-arch=gfx90a", "", "omp-fortran-dense/dense.f90", 1],
])("the link of %s is accelerated for each GPU", (compiler, flags, compileFlags, source, gpuCount) => {
  const script = `
    ${compiler} -O2 -fPIC ${flags} ${compileFlags} -c ${join(PROGRAM_DIRECTORY, source)} -o code.o
    node ${cli.bundle} ${ACCELERATE.join(" ")} -- ${compiler} -O2 ${flags} -shared code.o -o out 2>&1`;
  const log = runCompilerScript(compiler, script, cli.createDirectory());
  expect(log.match(/lto-sim: accelerated/g), log).toHaveLength(gpuCount);
});

test.each([
  ["a flag for the whole link", "", ["--fatal-warnings"], "--fatal-warnings applies to the link as a whole"],
  ["a failing group", "echo 'error: No space left on device' >&2; exit 1", [], "No space left on device"],
  ["a crashing group", "kill -KILL $$", [], "it crashed"],
])("runs the unchanged command after %s, and says why", (_, script, flags, reason) => {
  const workspace = createWorkspace(script);
  const { status, stderr } = cli.run([...ACCELERATE, "--", "bin/ld.lld", ...LINK_ARGUMENTS, ...flags], workspace);
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringMatching(`not accelerated: .*${reason}`) });
  expect(listKernels(workspace)).toEqual(KERNELS);
  expect(readdirSync(join(workspace.cwd, "tmp"))).toEqual([]);
});

test("a budget stops the link before it writes anything", () => {
  const workspace = createWorkspace();
  expect(cli.run([...ACCELERATE, "--lds-budget=1K", "--", LINKER, ...LINK_ARGUMENTS], workspace).status).toBe(1);
  expect(readdirSync(workspace.cwd).sort()).toEqual(["bin", "tmp"]);
});

test.each([
  ["SIGINT", ["bin/ld.lld", ...LINK_ARGUMENTS]],
  ["SIGTERM", [...HIP_LINK, "-Bbin", "--offload-new-driver", ...getObjectPaths("new-driver")]],
])("%s leaves the previous output and no process", async (signal, command) => {
  const workspace = createWorkspace("echo $$ >>pids; exec sleep 60");
  const getPath = (name) => join(workspace.cwd, name);
  writeFileSync(getPath("out"), "previous");
  const child = spawn(process.execPath, [cli.bundle, ...ACCELERATE, "--", ...command], {
    ...workspace,
    stdio: "ignore",
  });
  await vi.waitUntil(() => existsSync(getPath("pids")), 60_000);
  child.kill(signal);
  expect(await once(child, "exit")).toEqual([null, signal]);
  const pids = readFileSync(getPath("pids"), "utf8").trim().split("\n");
  await vi.waitUntil(() => pids.every((pid) => !existsSync(`/proc/${pid}`)), 30_000);
  await vi.waitUntil(() => !readdirSync(getPath("tmp")).some((name) => name.startsWith(".lto-sim")), 30_000);
  expect(readFileSync(getPath("out"), "utf8")).toBe("previous");
});
