import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { link } from "@lto-sim/api/library";
import { MAX_FILE_BYTES } from "@lto-sim/ir";
import { CONTAINERS, EXAMPLE, EXAMPLE_LDS, getLdsByKernel, getObjectPaths, ROOT } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { setUpCommandLine } from "./command-line.ts";

const cli = setUpCommandLine();
const getArchivePath = (name) => join(CONTAINERS, name);
const getReports = async (inputs, options = {}) =>
  (await link(inputs, { optimization: 0, ...options })).map(({ report }) => report);

describe("containers", () => {
  test.each([
    ["bare bitcode", EXAMPLE, true],
    ["old-driver objects", getObjectPaths("old-driver"), true],
    ["new-driver objects", getObjectPaths("new-driver"), false],
    ["old-driver objects with host LTO", getObjectPaths("old-driver-lto"), true],
    ["new-driver objects with host LTO", getObjectPaths("new-driver-lto"), false],
    ["compressed bundles of version 2", getObjectPaths("compressed-v2"), true],
    ["compressed bundles of version 3", getObjectPaths("compressed-v3"), true],
    ["a GNU archive", [getArchivePath("libgnu.a")], true],
    ["a BSD archive", [getArchivePath("libbsd.a")], false],
    ["a thin archive", [getArchivePath("libthin.a")], true],
  ])("%s give the real linker's sizes, and their driver's internalization", async (_, inputs, internalize) => {
    const [report, another] = await getReports(inputs);
    expect(getLdsByKernel(report)).toEqual(EXAMPLE_LDS);
    expect(report.link.internalize).toBe(internalize);
    expect(another).toBeUndefined();
  });

  test("a variable's file names the archive member", async () => {
    const [{ kernels }] = await getReports([getArchivePath("libgnu.a")]);
    expect(kernels.flatMap(({ variables }) => variables.map(({ file }) => file))).toContain(
      getArchivePath("libgnu.a(probes.o)"),
    );
  });

  test("host objects without device code are skipped", async () => {
    const hosts = [...getObjectPaths("host-only", ["reduce"]), ...getObjectPaths("host-only-lto", ["reduce"])];
    expect(await getReports([...hosts, ...getObjectPaths("old-driver")])).toEqual(
      await getReports(getObjectPaths("old-driver")),
    );
  });

  test("an object built without -fgpu-rdc is skipped with a note", async () => {
    const [report] = await getReports([...getObjectPaths("no-rdc", ["probes"]), ...getObjectPaths("old-driver")]);
    expect(report.status).toBe("ok");
    expect(report.diagnostics.map(({ code }) => code)).toContain("machine-code-skipped");
  });

  test("an input may be a pipe", () => {
    const { stdout } = cli.runInShell('"$1" "$2" link -O0 --json <(cat "$3")', getArchivePath("libgnu.a"));
    expect(getLdsByKernel(JSON.parse(stdout))).toEqual(EXAMPLE_LDS);
  });

  test("the report is the same for any number of workers", () => {
    const withWorkers = (count) => cli.runJson("link", "--workers", count, ...getObjectPaths("three-targets"));
    expect(withWorkers("3")).toEqual(withWorkers("1"));
  });

  test.each([["explain", "advect"], ["explain", "record_history"], ["compare"], ["bench"]])(
    "%s is the same for any number of workers",
    (...command) => {
      const withWorkers = (count) => cli.runJson(...command, "--workers", count, ...getObjectPaths("three-targets"));
      expect(withWorkers("2")).toEqual(withWorkers("1"));
    },
  );

  test.each([[[]], [["--lto", "full"]], [["--lto=thin"]]])(
    "compare %j of one GPU is divided among workers",
    (options) => {
      const withWorkers = (count) => {
        const page = join(cli.createDirectory(), "page.html");
        const { stdout } = cli.run(["compare", "--json", "--html", page, "--workers", count, ...options, ...EXAMPLE]);
        return [stdout, readFileSync(page, "utf8")];
      };
      expect(withWorkers("3")).toEqual(withWorkers("1"));
    },
  );

  test("a worker's input error is one line", () => {
    const args = ["--workers", "2", "--partitions", "1,0", ...getObjectPaths("three-targets")];
    expect(cli.expectInputError("bench", ...args)).toContain("from 1 to 1024");
  });
});

describe("several GPUs", () => {
  test.each([
    [undefined, ["gfx1100", "gfx90a:xnack+", "gfx90a:xnack-"]],
    ["gfx90a", ["gfx90a:xnack+", "gfx90a:xnack-"]],
    ["gfx90a:xnack-", ["gfx90a:xnack-"]],
  ])("--mcpu %s reports %j", async (gpu, expected) => {
    expect((await getReports(getObjectPaths("three-targets"), { gpu })).map((report) => report.gpu)).toEqual(expected);
  });

  test("code that leaves xnack open joins both links", async () => {
    const inputs = [
      ...getObjectPaths("three-targets", ["solver"]),
      ...getObjectPaths("old-driver", ["reduce", "probes"]),
    ];
    expect((await getReports(inputs)).map(({ status }) => status)).toEqual(["failed", "ok", "ok"]);
  });

  test("a GPU that no bundle holds is rejected with those that are there", () => {
    expect(cli.expectInputError("link", "--mcpu", "gfx942", ...getObjectPaths("old-driver"))).toMatch(
      /gfx942.*are for gfx90a/,
    );
  });

  test("bare bitcode is linked for any GPU", async () => {
    expect((await getReports(EXAMPLE, { gpu: "gfx942" })).map(({ gpu }) => gpu)).toEqual(["gfx942"]);
  });
});

describe("archives by need", () => {
  test("only the members that define a needed symbol are linked", () => {
    const [lazy] = cli.runJson("link", "-O0", EXAMPLE[0], "--no-whole-archive", getArchivePath("libgnu.a"));
    expect(getLdsByKernel(lazy)).toEqual(EXAMPLE_LDS);
    const [whole] = cli.runJson("link", "-O0", EXAMPLE[0], getArchivePath("libgnu.a"));
    expect(whole.diagnostics.map(({ code }) => code)).toContain("duplicate-symbol");
  });
});

describe("bad input gets one line that names the file and the cause", () => {
  const readFirstHalf = (path) => readFileSync(path).subarray(0, readFileSync(path).length / 2);
  test.each([
    ["an empty file", "", /is empty/],
    ["truncated bitcode", readFirstHalf(EXAMPLE[0]), /cut|end/],
    ["a truncated object", readFirstHalf(getObjectPaths("old-driver")[0]), /truncated or corrupt/],
    ["a truncated archive", readFirstHalf(getArchivePath("libgnu.a")), /truncated or corrupt/],
    ["a truncated compressed bundle", readFirstHalf(getObjectPaths("compressed-v3")[0]), /truncated or corrupt/],
    ["a thin archive that has moved", readFileSync(getArchivePath("libthin.a")), /solver\.o: no such file/],
    ["another target's module", 'target triple = "x86_64-pc-linux-gnu"\n', /x86_64/],
    ["a module without a triple", "@x = global i32 0\n", /-mtriple/],
    ["a source file", readFileSync(join(ROOT, "examples/solver.hip")), /compile source files with -fgpu-rdc -c/],
    [
      "a GPU that does not exist",
      readFileSync(getObjectPaths("old-driver-lto")[0], "latin1").replace("gfx90a", "gfx90z"),
      /unknown GPU/,
    ],
    ["a host object", readFileSync(getObjectPaths("host-only", ["reduce"])[0]), /-fgpu-rdc.*already linked/],
    ["a non-relocatable object", readFileSync(getObjectPaths("no-rdc", ["probes"])[0]), /without -fgpu-rdc/],
  ])("%s", (_, contents, cause) => {
    const path = join(cli.createDirectory(), "input");
    writeFileSync(path, contents, "latin1");
    const line = cli.expectInputError("link", path);
    expect(line).toContain(path);
    expect(line).toMatch(cause);
  });

  test("a missing file, whose name holds an escape", () => {
    const line = cli.expectInputError("link", "gone\x1b[2J.bc");
    expect(line).toMatch(/gone.*\.bc: no such file/);
    expect(line).not.toContain("\x1b");
  });

  test("a file past the limit", () => {
    const path = join(cli.createDirectory(), "sparse");
    writeFileSync(path, "");
    truncateSync(path, MAX_FILE_BYTES + 1);
    expect(cli.expectInputError("link", path)).toContain(`${path}: is larger than the limit`);
  });

  test("a device that never ends", () => {
    expect(cli.expectInputError("link", "/dev/zero")).toContain("/dev/zero: is a device");
  });

  test("a directory", () => {
    expect(cli.expectInputError("link", CONTAINERS)).toContain("is a directory");
  });
});
