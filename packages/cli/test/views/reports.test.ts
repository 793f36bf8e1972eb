// Renders the results of simulated links.
import { mkdirSync, mkdtempDisposableSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deleteTimeScale, getCalibrationPath } from "@lto-sim/api";
import { bench, compare, InputError, link } from "@lto-sim/api/library";
import { VIEW } from "@lto-sim/api/test/support/samples";
import { ROOT } from "@lto-sim/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { renderBench } from "../../src/render/terminal/bench.ts";
import { renderCompare } from "../../src/render/terminal/compare.ts";

const WIDE_VIEW = { ...VIEW, width: 120 };
const OPTIONS = { gpu: "gfx90a", optimization: 0 };

function writeModule(text, name = "main.ll") {
  const directory = mkdtempDisposableSync(join(tmpdir(), "lto-sim-reports-"));
  onTestFinished(() => directory.remove());
  const path = join(directory.path, name);
  writeFileSync(path, `target triple = "amdgcn-amd-amdhsa"\n${text}`);
  return [path];
}

const joinLines = (text) => text.replaceAll(/\s+/g, " ");

test("compare does not call a configuration with a trap safe, and says why the setting causes it", async () => {
  const directory = join(ROOT, "fixtures/cases/callback-drags-buffer");
  const [comparison] = await compare(
    readdirSync(directory).map((file) => join(directory, file)),
    OPTIONS,
  );
  const text = joinLines(renderCompare(comparison, WIDE_VIEW));
  expect(text).toContain("None of the 12 configurations is safe");
  expect(text).toContain("full codegen 8 has a trap");
  expect(text).toMatch(
    /warning\[lds-trap\], first seen with --lto full --lds-placement codegen --partitions 8 .*? Cause: LDS is lowered in each partition/,
  );
});

describe("the floor of bench", () => {
  const createWorker = (name, storeCount) =>
    `define internal void @${name}(ptr %out) {\n${"store volatile i32 1, ptr %out\n".repeat(storeCount)}ret void\n}\n`;
  const createKernel = (code) => `define amdgpu_kernel void @dispatch(ptr %out, i32 %i) {\n${code}\nret void\n}\n`;
  const TABLE_CALL = createKernel(`%slot = getelementptr ptr, ptr addrspace(1) @table, i32 %i
    %target = load ptr, ptr addrspace(1) %slot
    call void %target(ptr %out)`);
  const TABLE = "@table = addrspace(1) global [3 x ptr] [ptr @ring, ptr @tree, ptr @star]\n";
  const WORKERS = createWorker("ring", 900) + createWorker("tree", 800) + createWorker("star", 700);
  const renderModule = async (text, release) =>
    joinLines(renderBench((await bench(writeModule(text), { ...OPTIONS, release, counts: [1, 4] }))[0], WIDE_VIEW));

  test.each([19, 22])("names the callees behind a function table, with the splitter of LLVM %i", async (release) => {
    expect(await renderModule(TABLE + TABLE_CALL + WORKERS, release)).toMatch(
      /in 3 functions; indirect calls reach all of them .*? Slowest: ring .*?, tree .*? and star .*? Replace the function table/,
    );
  });

  test("names the costly callee of a cheap kernel", async () => {
    expect(await renderModule(createKernel("call void @ring(ptr %out)") + createWorker("ring", 2000), 22)).toMatch(
      /to compile dispatch and its dependencies, of which ring takes .*? only less code in ring/,
    );
  });
});

test("symbols that differ only in an invalid byte keep distinct names", async () => {
  const kernels = ["\\FE", "\\FF", "\\C3\\A9"].map(
    (bytes) => `define amdgpu_kernel void @"k${bytes}"() {\nret void\n}\n`,
  );
  const [{ report }] = await link(writeModule(kernels.join("")), OPTIONS);
  expect(report.kernels.map(({ name }) => name)).toEqual(["k\\xfe", "k\\xff", "ké"]);
});

test("a path with a NUL or an undecodable byte is bad input", async () => {
  await expect(link(["a\0b"])).rejects.toThrow(InputError);
  await expect(link(["a\ufffd.ll"])).rejects.toThrow("not valid UTF-8");
  await expect(link(writeModule("", "b\ufffd.ll"), OPTIONS)).resolves.toHaveLength(1);
});

test("a directory in place of the calibration file is bad input", () => {
  using directory = mkdtempDisposableSync(join(tmpdir(), "lto-sim-config-"));
  vi.stubEnv("XDG_CONFIG_HOME", directory.path);
  onTestFinished(() => void vi.unstubAllEnvs());
  mkdirSync(getCalibrationPath(), { recursive: true });
  expect(deleteTimeScale).toThrow(InputError);
});
