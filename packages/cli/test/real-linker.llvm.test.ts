import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findLlvm } from "@lto-sim/api";
import { readKernelLdsSizes } from "@lto-sim/ir";
import { CONTAINERS, EXAMPLE, getLdsByKernel, getObjectPaths, REFERENCE_RELEASE, ROOT } from "@lto-sim/testing";
import { describe, expect, test, vi } from "vitest";
import { setUpCommandLine } from "./command-line.ts";

const cli = setUpCommandLine();
const llvm = await findLlvm({ release: REFERENCE_RELEASE });
const listCaseFiles = (name) => {
  const directory = join(ROOT, "fixtures/cases", name);
  return readdirSync(directory)
    .filter((file) => file.endsWith(".ll"))
    .map((file) => join(directory, file));
};

describe("verify finds no difference", () => {
  test.each([
    ["in partitions", ["-O0", "--partitions", "3", ...EXAMPLE]],
    ["with the real optimizer", ["-O3", "--partitions", "3", "--optimizer", "llvm", ...getObjectPaths("new-driver")]],
    [
      "with the workaround",
      ["-O0", "--partitions", "4", "--workaround", ...listCaseFiles("lds-workaround-breaks-partitions")],
    ],
    ["for ThinLTO", ["-O0", "--lto", "thin", ...listCaseFiles("lds-thinlto-cross-module")]],
    ["for members pulled by need", ["-O0", EXAMPLE[0], "--no-whole-archive", join(CONTAINERS, "libgnu.a")]],
    ["on a link that overflows", ["-O0", ...listCaseFiles("callback-drags-buffer")]],
  ])("%s", (_, args) => {
    const [{ differences, comparedKernels }] = cli.runJson("verify", ...args);
    expect(differences).toEqual([]);
    expect(comparedKernels).toBeGreaterThan(0);
  });
});

test("verify knows a function without a name by its number", () => {
  const path = join(cli.createDirectory(), "nameless.ll");
  writeFileSync(
    path,
    `target triple = "amdgcn-amd-amdhsa"
    define internal void @0() noinline { ret void }
    define amdgpu_kernel void @k() { call void @0() ret void }`,
  );
  expect(cli.runJson("verify", "-O0", path)[0].differences).toEqual([]);
});

test("verify passes on a flag that is not simulated, and lists what it changes", () => {
  const args = ["verify", "-O0", ...EXAMPLE, "--wrap", "_Z9block_sumf"];
  expect(cli.runJson(...args)[0].differences).toContainEqual(
    expect.objectContaining({ kind: "verdict", real: "fails" }),
  );
  expect(cli.run(args)).toMatchObject({ status: 1, stdout: expect.stringContaining("DIFFERS") });
});

test("with the real optimizer, explain still has the path and the file", () => {
  const [{ variables }] = cli.runJson("explain", "advect", "-O3", "--optimizer", "llvm", ...EXAMPLE);
  const history = variables.find(({ name }) => name.includes("history"));
  expect(history.file).toBe(EXAMPLE[2]);
  expect(history.path.map(({ via }) => via)).toContain("indirect-call");
});

test("when the real optimizer aborts over LDS, the report still names the variables", () => {
  const [{ status, diagnostics }] = cli.runJson("link", "--optimizer", "llvm", ...listCaseFiles("prelowered-library"));
  expect(status).toBe("failed");
  expect(diagnostics[0].code).toBe("lds-mixed-absolute");
  expect(diagnostics[0].symbols).not.toHaveLength(0);
});

test("partitions emitted at -O3 compile and link to the sizes reported", () => {
  const cwd = cli.createDirectory();
  const [report] = cli.runJson("link", "-O3", "--partitions", "3", "--emit", cwd, ...EXAMPLE);
  const compiled = readdirSync(cwd).map((part) => {
    const flags = ["-O3", "-mcpu=gfx90a", "-relocation-model=pic", "-filetype=obj"];
    execFileSync(llvm.getToolPath("llc"), [...flags, part, "-o", `${part}.o`], { cwd });
    return `${part}.o`;
  });
  execFileSync(llvm.linker, ["-shared", "--no-undefined", ...compiled, "-o", "out"], { cwd });
  expect(Object.fromEntries(readKernelLdsSizes(readFileSync(join(cwd, "out"))))).toEqual(getLdsByKernel(report));
});

test("bench --measure times each count", () => {
  const [{ runs }] = cli.runJson("bench", "--measure", "--partitions", "1,2", ...EXAMPLE);
  expect(runs.map(({ measuredSeconds }) => measuredSeconds > 0)).toEqual([true, true]);
});

test("calibrate is remembered until it is reset", () => {
  const isCalibrated = () => cli.runJson("link", ...EXAMPLE)[0].predicted.calibrated;
  expect(cli.run(["calibrate"]).status).toBe(0);
  expect(isCalibrated()).toBe(true);
  cli.run(["calibrate", "--reset"]);
  expect(isCalibrated()).toBe(false);
});

test("Ctrl-C leaves no process and no temporary file", async () => {
  const [bin, temporary] = [cli.createDirectory(), cli.createDirectory()];
  const pidFile = join(bin, "pid");
  const endlessLinker = `#!/bin/sh\n[ "$1" = --version ] && echo LLD 22.1.0 && exit\necho $$ >${pidFile}.new\nmv ${pidFile}.new ${pidFile}\nexec sleep 600\n`;
  writeFileSync(join(bin, "ld.lld"), endlessLinker);
  chmodSync(join(bin, "ld.lld"), 0o755);
  const args = [cli.bundle, "bench", "--measure", "--llvm-bin", bin, ...EXAMPLE];
  const child = spawn(process.execPath, args, { env: { ...cli.env, TMPDIR: temporary } });
  await vi.waitUntil(() => existsSync(pidFile), { timeout: 60_000 });
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  expect(readdirSync(temporary)).toEqual([]);
  expect(() => process.kill(Number(readFileSync(pidFile, "utf8")), 0)).toThrow("ESRCH");
});
