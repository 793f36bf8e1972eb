import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expandResponseFiles, readLinkLine } from "@lto-sim/api";
import { CONTAINERS, EXAMPLE, EXAMPLE_LDS, getLdsByKernel } from "@lto-sim/testing";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { setUpCommandLine } from "./command-line.ts";

const cli = setUpCommandLine();
const splitWords = (line) => line.split(" ");
const parseOptions = (line) =>
  readLinkLine(
    splitWords(line).filter((word) => word !== "ld.lld"),
    { isComplete: line.includes("-shared") },
  ).options;

// As clang 22 prints them with -###.
const OLD_DRIVER =
  "/usr/lib/llvm-22/bin/lld -flavor gnu -m elf64_amdgpu --no-undefined -shared -plugin-opt=-amdgpu-internalize-symbols " +
  "--lto-partitions=8 -plugin-opt=mcpu=gfx90a -plugin-opt=O3 --lto-CGO3 -plugin-opt=-mattr=+xnack --whole-archive -o a.out";
const NEW_DRIVER = "ld.lld --no-undefined -shared -plugin-opt=mcpu=gfx90a -plugin-opt=O2 --lto-CGO2 -o a.out";

describe("the linker's command line", () => {
  test("the old driver's is taken as it is", () => {
    const [report] = cli.runJson("link", ...splitWords(OLD_DRIVER), ...EXAMPLE, "--no-whole-archive");
    expect(report).toMatchObject({ gpu: "gfx90a:xnack+", link: { optimization: 3, partitions: 8, internalize: true } });
    expect(report.diagnostics).toEqual([]);
  });

  test("what a whole line leaves out is as in ld.lld", () => {
    expect(parseOptions(NEW_DRIVER)).toMatchObject({ internalize: false, allowUndefined: false });
    expect(parseOptions("-shared")).toMatchObject({ allowUndefined: true, importTuning: { forceImportAll: false } });
    expect(parseOptions("--lto-O0")).toMatchObject({ optimization: 0, codegenOptimization: 2 });
  });

  test("the linker's own -O is not taken for the level of LTO, and one after the line is", () => {
    const getLevel = (line) => cli.runJson("link", ...splitWords(line), ...EXAMPLE)[0].link.optimization;
    expect(getLevel(OLD_DRIVER.replace("-o a.out", "-O1 -o a.out"))).toBe(3);
    expect(getLevel(`${OLD_DRIVER} -O1`)).toBe(1);
  });

  test("-l finds an archive by any -L, and a whole line pulls members by need", () => {
    const [report] = cli.runJson("link", ...splitWords(NEW_DRIVER), "-O0", EXAMPLE[0], "-lgnu", "-L", CONTAINERS);
    expect(getLdsByKernel(report)).toEqual(EXAMPLE_LDS);
  });

  test.each([
    ["-lto-partitions=4", { partitions: 4 }],
    ["-plugin-opt lto-partitions=4", { partitions: 4 }],
    ["-mllvm -amdgpu-lower-module-lds-strategy=table", { ldsStrategy: "table" }],
    ["-mllvm -amdgpu-kernarg-preload-count -mllvm 16", { kernargPreloadCount: 16 }],
    ["--mllvm=--disable-promote-alloca-to-lds", { promoteAlloca: false }],
    ["-plugin-opt=-amdgpu-internalize-symbols=0", { internalize: false }],
    [
      "-plugin-opt=mcpu=gfx90a -plugin-opt=-mattr=+xnack,+cumode -mllvm -mattr=-xnack",
      { linkerGpu: "gfx90a:xnack-", unmodelledFlags: [["-mllvm", "-mattr=+cumode"]] },
    ],
    ["-z muldefs -zundefs", { allowMultipleDefinition: true, allowUndefined: true }],
    ["--build-id=sha1 --threads 2 --no-demangle -plugin-opt=thinlto", { unmodelledFlags: [] }],
  ])("%s", (line, expected) => {
    expect(parseOptions(line)).toMatchObject(expected);
  });

  test("a flag that could change the answer is named in the report", () => {
    const [{ diagnostics }] = cli.runJson("link", ...EXAMPLE, "--wrap", "f", "-mllvm", "-amdgpu-early-inline-all=true");
    expect(diagnostics.filter(({ code }) => code === "unmodelled-flag").map(({ message }) => message)).toEqual([
      expect.stringContaining("--wrap f"),
      expect.stringContaining("-amdgpu-early-inline-all=true"),
    ]);
  });
});

describe("response files", () => {
  function expand(text) {
    const path = join(cli.createDirectory(), "args");
    writeFileSync(path, text.replace("SELF", path));
    return expandResponseFiles([`@${path}`]);
  }

  test("quotes, escapes, Windows line ends and a byte-order mark", () => {
    expect(expand('\ufeff"a b" \'c"d\'\r\ne\\ f -L"x y"\r\n')).toEqual(["a b", 'c"d', "e f", "-Lx y"]);
  });

  test("any arguments survive the quoting of clang -###", async () => {
    const argument = fc.string({ minLength: 1 }).filter((text) => !text.startsWith("@"));
    const quoted = (text) => `"${text.replaceAll(/["\\$]/g, "\\$&")}"`;
    await fc.assert(
      fc.property(fc.array(argument), (args) => {
        expect(expand(args.map(quoted).join(" "))).toEqual(args);
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  test("one that includes itself is rejected", () => {
    expect(() => expand("@SELF")).toThrow(/include itself/);
  });
});

describe("usage", () => {
  test.each([
    ["link a.bc --partition 4", "did you mean --partitions?"],
    ["link a.bc --no-internalise", "did you mean --no-internalize?"],
    ["lnik a.bc", "did you mean link?"],
    ["link a.bc --mcpu gfx90b", "unknown GPU 'gfx90b'"],
    ["link a.bc --partitions 0", "from 1 to 1024"],
    ["link a.bc --partitions 1025", "from 1 to 1024"],
    ["link a.bc --partitions four", "whole number"],
    ["link a.bc --partitions", "partitions"],
    ["link a.bc --llvm 17", "22"],
    ["link a.bc --behaviour lds-rerun=never", "fatal, skip"],
    ["link a.bc --workaround --lds-placement both", "codegen"],
    ["link a.bc --internalize=1", "true, false"],
    ["link a.bc --emit=", "needs a value"],
    ["link a.bc --mcpu gfx90a:xnak+", "not a target ID"],
    ["link -lnone", "libnone.a"],
    ["link", "no input files"],
    ["a.o b.o", "as in lto-sim link a.o"],
    ["link a.bc --offload-arch=gfx90a", "did you mean --mcpu?"],
    ["link a.bc -O4", "-O takes 0, 1, 2, 3"],
    ["link a.bc -flto-partitions=0", "from 1 to 1024"],
    ["explain a.bc", "takes a name"],
    ["explain a.o b.o", "takes a name"],
    ["diff a.json", "two reports"],
  ])("%s", (line, expected) => {
    expect(cli.expectInputError(...splitWords(line))).toContain(expected);
  });

  test("help shows examples", () => {
    expect(cli.run(["link", "--help"])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("lto-sim link -O3"),
    });
  });

  test("bash completes commands and options", () => {
    const script = `
      lto-sim() { "$NODE" "$BUNDLE" "$@"; }
      source <(lto-sim completion)
      offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _lto-sim_yargs_completions; echo "\${COMPREPLY[@]}"; }
      offer lto-sim exp; offer lto-sim link --lds-b`;
    const env = { ...cli.env, SHELL: "/bin/bash", NODE: process.execPath, BUNDLE: cli.bundle };
    expect(spawnSync("bash", ["-c", script], { env, encoding: "utf8" }).stdout).toBe("explain\n--lds-budget\n");
  });
});
