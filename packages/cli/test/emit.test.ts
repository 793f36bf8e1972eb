import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  watch,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { EXAMPLE, EXAMPLE_LDS, getLdsByKernel } from "@lto-sim/testing";
import { describe, expect, test, vi } from "vitest";
import { setUpCommandLine } from "./command-line.ts";

const cli = setUpCommandLine();
const readDirectory = (directory) =>
  Object.fromEntries(readdirSync(directory).map((name) => [name, readFileSync(join(directory, name))]));

describe("--emit", () => {
  test("every partition declares every kernel, as LLVM's do", () => {
    const directory = cli.createDirectory();
    cli.run(["link", "-O0", "--partitions=3", "--emit-format=ll", "--emit", directory, ...EXAMPLE]);
    const listKernels = (index) =>
      readFileSync(join(directory, `partition-${index}.ll`), "utf8").match(/(?<=amdgpu_kernel void )@\w+/g);
    expect([listKernels(1), listKernels(2)]).toEqual([listKernels(0), listKernels(0)]);
  });

  const emit = (directory, ...args) => ["link", "-O0", ...EXAMPLE, "--emit", directory, ...args];

  test.each(["bc", "ll", "msgpack"])("a partition written as %s is read back with the same sizes", (format) => {
    const directory = join(cli.createDirectory(), "new/parts");
    cli.runJson(...emit(directory, "--emit-format", format));
    expect(readdirSync(directory)).toEqual([`partition-0.${format}`]);
    expect(getLdsByKernel(cli.runJson("split", "-O0", join(directory, `partition-0.${format}`))[0])).toEqual(
      EXAMPLE_LDS,
    );
  });

  test.each(["bc", "ll", "msgpack"])("earlier partitions in %s are removed, and other files are kept", (format) => {
    const directory = cli.createDirectory();
    writeFileSync(join(directory, "partition-0.o"), "compiled");
    cli.runJson(...emit(directory, "--partitions", "3", "--emit-format", format));
    cli.runJson(...emit(directory));
    expect(readdirSync(directory)).toEqual(["partition-0.bc", "partition-0.o"]);
  });

  test.each(["full", "thin"])("a global that only a declaration's prologue names is left out of a %s link", (lto) => {
    const [input, directory] = [join(cli.createDirectory(), "input.ll"), cli.createDirectory()];
    const text = `
      target triple = "amdgcn-amd-amdhsa"
      @data = internal global i32 0
      declare extern_weak void @callee() prologue ptr @data
      define protected amdgpu_kernel void @kernel() {
        call void @callee()
        ret void
      }`;
    writeFileSync(input, text);
    cli.runJson("link", "-O0", "--lto", lto, input, "--emit", directory, "--emit-format", "ll");
    expect(readFileSync(join(directory, "partition-0.ll"), "utf8")).not.toMatch(/prologue|@data/);
  });

  test("a run waits for another that is replacing the partitions, and then replaces all of them", async () => {
    const directory = cli.createDirectory();
    const other = cli.createDirectory();
    cli.runJson(...emit(other, "--partitions", "2"));
    mkdirSync(join(directory, ".lto-sim.lock"));
    const child = spawn(process.execPath, [cli.bundle, ...emit(directory)], { env: cli.env, stdio: "ignore" });
    const closed = once(child, "close");
    await vi.waitUntil(() => readdirSync(directory).length > 1, { timeout: 20_000 });
    cpSync(other, directory, { recursive: true });
    rmSync(join(directory, ".lto-sim.lock"), { recursive: true });
    await closed;
    expect(readdirSync(directory)).toEqual(["partition-0.bc"]);
  });

  test("another tool's file is never replaced", () => {
    const directory = cli.createDirectory();
    copyFileSync(EXAMPLE[0], join(directory, "partition-1.bc"));
    const before = readDirectory(directory);
    expect(cli.expectInputError(...emit(directory, "--partitions", "2"))).toContain("not written by lto-sim");
    expect(readDirectory(directory)).toEqual(before);
  });

  test("an input is never replaced", () => {
    const directory = cli.createDirectory();
    cli.runJson(...emit(directory));
    const input = join(directory, "partition-0.bc");
    expect(cli.expectInputError("split", input, "--emit", directory)).toContain("is an input");
    expect(cli.expectInputError("opt", input, "-o", input)).toContain("is an input");
  });

  test("when writing fails, the directory is unchanged", () => {
    const runWithFileSizeLimit = (directory) =>
      cli.runInShell('trap "" XFSZ; ulimit -f 1; "$@"', ...emit(directory, "--partitions", "2"));
    const directory = cli.createDirectory();
    cli.runJson(...emit(directory));
    const before = readDirectory(directory);
    expect(runWithFileSizeLimit(directory)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/partition-0\.bc: file too large\n$/),
    });
    expect(readDirectory(directory)).toEqual(before);
    expect(runWithFileSizeLimit(join(directory, "new")).status).toBe(2);
    expect(existsSync(join(directory, "new"))).toBe(false);
  });

  test("a link that has a partition's name is not replaced", () => {
    const directory = cli.createDirectory();
    symlinkSync("elsewhere", join(directory, "partition-5.bc"));
    expect(cli.expectInputError(...emit(directory))).toContain("not written by lto-sim");
  });

  test("a thin archive's member and standard input are inputs too", () => {
    const directory = cli.createDirectory();
    cli.runJson(...emit(directory));
    const [member, archive] = [join(directory, "partition-0.bc"), join(directory, "thin.a")];
    writeFileSync(archive, `!<thin>\n${"partition-0.bc/".padEnd(48)}${String(statSync(member).size).padEnd(10)}\`\n`);
    expect(cli.expectInputError("link", "-O0", archive, "--emit", directory)).toContain("is an input");
    expect(cli.runInShell('"$1" "$2" opt -o "$3" <"$3"', member).stderr).toContain("is an input");
  });

  test("a full disk is reported in one line", () => {
    expect(cli.expectInputError("opt", EXAMPLE[0], "-o", "/dev/full")).toContain("/dev/full: no space left on device");
  });

  test("Ctrl-C while it writes leaves the directory unchanged", async () => {
    const directory = cli.createDirectory();
    cli.runJson(...emit(directory));
    const before = readDirectory(directory);
    const args = emit(directory, "--splitter", "generic", "--partitions", "1024");
    const watcher = watch(directory);
    const child = spawn(process.execPath, [cli.bundle, ...args], { env: cli.env, stdio: "ignore" });
    await once(watcher, "change");
    watcher.close();
    child.kill("SIGINT");
    expect(await once(child, "close")).toEqual([null, "SIGINT"]);
    expect(readDirectory(directory)).toEqual(before);
  });
});
