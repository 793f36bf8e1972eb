import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as library from "@lto-sim/api/library";
import { EXAMPLE, EXAMPLE_LDS, getLdsByKernel } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { setUpCommandLine } from "./command-line.ts";

const cli = setUpCommandLine();

describe("exit status", () => {
  test.each([
    ["a link that succeeds", EXAMPLE, 0],
    ["an undefined symbol", EXAMPLE.slice(0, 1), 1],
    ["a budget that is just met", [...EXAMPLE, "--lds-budget", "56K"], 0],
    ["an exceeded budget", [...EXAMPLE, "--lds-budget", "57343"], 1],
  ])("%s", (_, args, status) => {
    expect(cli.run(["link", "-O0", ...args])).toMatchObject({
      status,
      stdout: expect.stringContaining("advect"),
      stderr: "",
    });
  });

  test("a closed pipe changes nothing", () => {
    expect(cli.runInShell('set -o pipefail; "$@" | true', "link", ...EXAMPLE)).toMatchObject({ status: 0, stderr: "" });
  });
});

test("explain takes part of a name", () => {
  const [{ kernel, cuts }] = cli.runJson("explain", "advect", "-O0", ...EXAMPLE);
  expect(kernel.ldsBytes).toBe(EXAMPLE_LDS[kernel.name]);
  expect(cuts[0].freedBytes).toBe(40 * 1024);
});

test("explain takes a device function and a variable", () => {
  const [{ symbols, ldsVariables }] = cli.runJson("explain", "record_history", "-O0", ...EXAMPLE);
  expect(symbols).toMatchObject([{ kind: "function", status: "emitted" }]);
  const [{ kernels }] = cli.runJson("explain", ldsVariables[0].name, "-O0", ...EXAMPLE);
  expect(kernels.map(({ kernel }) => kernel.displayName)).toContain("advect");
});

test("the library's bundle exports what its source does", async () => {
  const bundled = await import(join(dirname(cli.bundle), "index.mjs"));
  expect(Object.keys(bundled).sort()).toEqual(Object.keys(library).sort());
  const [{ report }] = await bundled.link(EXAMPLE, { optimization: 0 });
  expect(getLdsByKernel(report)).toEqual(EXAMPLE_LDS);
});

test("explain says why it fails for a kernel that fits", () => {
  expect(cli.run(["explain", "advect", EXAMPLE[0]])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("WITHIN LIMIT"),
    stderr: expect.stringContaining("undefined-symbol"),
  });
});

test("bench rejects a budget, which it would not check", () => {
  expect(cli.expectInputError("bench", "--lds-budget", "1K", ...EXAMPLE)).toContain("unknown option --lds-budget");
});

test("compare and bench take a list of counts", () => {
  const counts = ({ runs }) => [...new Set(runs.map(({ partitions }) => partitions))];
  expect(counts(cli.runJson("compare", "--partitions", "4,1", ...EXAMPLE)[0])).toEqual([1, 4]);
  expect(counts(cli.runJson("bench", "--partitions", "1,3", ...EXAMPLE)[0])).toEqual([1, 3]);
});

test("diff fails when a kernel grows beyond the tolerance", () => {
  const directory = cli.createDirectory();
  const save = (name, ...inputs) => {
    writeFileSync(join(directory, name), cli.run(["link", "-O0", "--json", "-z", "undefs", ...inputs]).stdout);
    return join(directory, name);
  };
  const [before, after] = [save("before", ...EXAMPLE.slice(0, 2)), save("after", ...EXAMPLE)];
  expect(cli.run(["diff", before, after]).status).toBe(1);
  expect(cli.run(["diff", before, after, "--lds-tolerance", "40K"]).status).toBe(0);
});

test("without LLVM, a command that needs it says so", () => {
  expect(cli.expectInputError("verify", "--llvm-bin", cli.createDirectory(), ...EXAMPLE)).toContain(
    "contains no ld.lld",
  );
});

describe("pages and traces", () => {
  test("overwrite earlier output", () => {
    const directory = cli.createDirectory();
    const args = ["bench", ...EXAMPLE, "--html", join(directory, "page"), "--time-trace", join(directory, "trace")];
    expect([cli.run(args).status, cli.run(args).status]).toEqual([0, 0]);
    expect(JSON.parse(readFileSync(join(directory, "trace"), "utf8")).traceEvents).not.toHaveLength(0);
  });

  test.each(["compare", "bench"])("of %s have call paths, though the inputs are read only once", (command) => {
    const page = join(cli.createDirectory(), "page.html");
    const script = '"${@:1:$#-1}" <(cat "${@: -1}")';
    expect(cli.runInShell(script, command, "--html", page, ...EXAMPLE)).toMatchObject({ status: 0, stderr: "" });
    expect(readFileSync(page, "utf8")).toContain('"verb":"has an indirect call');
  });

  test("that cannot be written are rejected before the inputs are read", () => {
    expect(cli.expectInputError("link", "--html", "missing/page.html", "absent.bc")).toContain("missing: no such file");
    expect(cli.expectInputError("bench", "--html", "out", "--time-trace", "./out", "absent.bc")).toContain(
      "a file each",
    );
  });

  test("do not replace an input that was taken for their name", () => {
    const path = join(cli.createDirectory(), "solver.bc");
    copyFileSync(EXAMPLE[0], path);
    expect(cli.expectInputError("link", "--html", path, EXAMPLE[1])).toContain("not written by lto-sim");
  });
});

describe("opt", () => {
  const input =
    "@x = addrspace(3) global i32 poison\ndefine amdgpu_kernel void @k() {\nstore i32 1, ptr addrspace(3) @x\nret void\n}";

  test.each(["-passes=amdgpu-lower-module-lds", "-amdgpu-lower-module-lds"])("%s runs on standard input", (pass) => {
    expect(cli.run(["opt", "-S", "-mtriple=amdgcn--", pass], { input }).stdout).toContain(
      "@llvm.amdgcn.kernel.k.lds =",
    );
  });

  test("an unknown pass is rejected", () => {
    expect(cli.expectInputError("opt", "-passes=licm", EXAMPLE[0])).toContain("unknown pass name 'licm'");
  });
});
