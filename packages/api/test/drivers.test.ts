// Compares with the ld.lld lines that tools/src/record/drivers.ts captured from the real drivers.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CONTAINERS, EXAMPLE, getObjectPaths } from "@lto-sim/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { createJobs } from "../src/jobs/create-jobs.ts";
import { link } from "../src/library.ts";
import { parseLinkCommand } from "../src/link-command/command.ts";
import { mayLinkDeviceCode } from "../src/link-command/offload-driver.ts";
import { findReleaseOfProgram } from "../src/link-command/programs.ts";
import { describeCommand, describeLinks } from "./support/device-links.ts";
import { DRIVER_FIXTURES, INPUT_FIXTURES } from "./support/input-cases.ts";

const getSummary = async (inputs, options = {}) => (await link(inputs, options))[0].report.link;
const createCommand = (line, directory = INPUT_FIXTURES) => [{ command: line.split(" "), directory }];
afterEach(() => vi.unstubAllEnvs());

test.each(["22", "23"])("the modules and settings of random commands are those of clang %s", async (release) => {
  const directory = join(DRIVER_FIXTURES, release);
  for (const { command, links } of JSON.parse(readFileSync(join(directory, "links.json"), "utf8"))) {
    expect({ command, links: await describeCommand(command, directory) }).toEqual({ command, links });
  }
});

describe("bare inputs", () => {
  test.each([
    ["22/old", { llvm: 22, partitions: 8, internalize: true }],
    ["22/new", { llvm: 22, partitions: 8, internalize: false }],
    ["22/openmp", { llvm: 22, partitions: 1, internalize: false }],
    ["23/old", { llvm: 23, partitions: 1, internalize: true }],
    ["23/new", { llvm: 23, partitions: 1, internalize: false }],
  ])("%s gets the defaults of its driver", async (directory, expected) => {
    const sources = { llvm: "producer", optimization: "default", partitions: "driver", internalize: "driver" };
    expect(await getSummary([join(DRIVER_FIXTURES, directory, "util.o")])).toMatchObject({ ...expected, sources });
  });

  test("clang 19 does not partition, and bitcode has no driver", async () => {
    expect(await getSummary(getObjectPaths("compressed-v2"))).toMatchObject({ llvm: 19, partitions: 1 });
    expect(await getSummary(EXAMPLE)).toMatchObject({ llvm: 22, partitions: 1, sources: { partitions: "default" } });
  });

  test("objects compiled at -O0 are linked at -O0", async () => {
    const inputs = [join(INPUT_FIXTURES, "unoptimized.o")];
    expect(await getSummary(inputs)).toMatchObject({ optimization: 0, sources: { optimization: "producer" } });
    expect(await getSummary(inputs, { optimization: 3 })).toMatchObject({
      optimization: 3,
      sources: { optimization: "option" },
    });
  });

  test("without OpenMP's runtime, the sizes are lower bounds and the verdict is open", async () => {
    const [{ report }] = await link([join(DRIVER_FIXTURES, "23/openmp/util.o")]);
    expect(report).toMatchObject({
      status: "ok",
      statusExact: false,
      kernels: [{ exact: false, ldsRange: [0, 65536] }],
    });
    expect(report.diagnostics).toContainEqual(
      expect.objectContaining({ code: "openmp-runtime-missing", message: expect.stringContaining("--llvm-bin") }),
    );
  });
});

describe("commands", () => {
  test("options override the command, which overrides the driver", async () => {
    const inputs = createCommand("clang++-21 -O1 --hip-link -fgpu-rdc --offload-arch=gfx90a app.o library.o");
    expect(await getSummary(inputs, { partitions: 2 })).toMatchObject({
      llvm: 21,
      optimization: 1,
      partitions: 2,
      sources: { llvm: "command", optimization: "command", partitions: "option", internalize: "driver" },
    });
  });

  test("hipcc's environment variables apply", async () => {
    vi.stubEnv("HIPCC_LINK_FLAGS_APPEND", "-fgpu-rdc -flto-partitions=3");
    vi.stubEnv("HCC_AMDGPU_TARGET", "gfx942");
    const [{ report }, another] = await link(createCommand("hipcc old/app.o", join(DRIVER_FIXTURES, "22")));
    expect(report).toMatchObject({ gpu: "gfx942", link: { optimization: 3, partitions: 3 } });
    expect(another).toBeUndefined();
  });

  test.each([
    "ccache amdclang++ --hip-link",
    "env A=b /opt/llvm/bin/x86_64-linux-gnu-clang++ --hip-link",
    "lto-sim run --keep-going -- hipcc",
    "mpicxx",
    "./link-wrapper.sh",
  ])("%s links as clang does", async (prefix) => {
    const rest = "-O3 -fgpu-rdc --offload-arch=gfx90a liblibrary.a app.o";
    const expected = await describeLinks(createCommand(`clang++ --hip-link ${rest}`));
    expect(expected).toHaveLength(1);
    expect(await describeLinks(createCommand(`${prefix} ${rest}`))).toEqual(expected);
  });

  test.each([
    ["hipcc -fgpu-rdc --hipstdpar --offload-arch=gfx90a app.o", { hipStdPar: true }],
    ["ld.lld --lto=full plain-app.bc", { lto: "full", requiresUnifiedLto: true }],
    [
      "clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a:xnack+ -flto -O1 plain-app.bc -Wl,--lto-partitions=2",
      { gpu: "gfx90a:xnack+", optimization: 1, partitions: 2, allowUndefined: false, internalize: false },
    ],
  ])("%s", async (line, expected) => {
    const jobs = await createJobs(createCommand(line), {});
    expect(await jobs.forEachGpu(({ settings }) => settings)).toMatchObject([expected]);
  });

  test.each([
    ["clang++-21 --hip-link", ["gfx942"]],
    ["hipcc", ["gfx90a", "gfx942"]],
  ])("with release 21, %s links a list of GPUs for %j", async (program, expected) => {
    const inputs = createCommand(
      `${program} -fgpu-rdc --offload-arch=gfx942,gfx90a old/app.o`,
      join(DRIVER_FIXTURES, "22"),
    );
    expect((await link(inputs, { release: 21 })).map(({ report }) => report.gpu)).toEqual(expected);
  });

  test("a library that was not found makes an undefined symbol uncertain", async () => {
    const [{ report }] = await link(
      createCommand("clang++ --hip-link --offload-new-driver -fgpu-rdc new-app.o -lelsewhere"),
    );
    expect(report).toMatchObject({ status: "failed", statusExact: false });
    expect(report.diagnostics[0].message).toContain("-lelsewhere could not be found");
  });

  test.each([
    ["clang++ app.o", "add -fgpu-rdc --hip-link"],
    ["clang++ --hip-link -fgpu-rdc app.o", "no device code for gfx906; the inputs are for gfx90a"],
    ["clang++-23 --hip-link -fgpu-rdc app.o", "add --no-offload-new-driver"],
    ["hipcc -fgpu-rdc -c app.o", "does not link"],
    ["hipcc -fgpu-rdc app.o main.hip", "main.hip: is a source file"],
    ["hipcc -fgpu-rdc app.o a.o libb.a libc.so", /2 inputs of the link are not built yet: .*a\.o, .*libb\.a$/],
    ["hipcc -fgpu-rdc app.o -Xoffload-linker", "-Xoffload-linker needs a value"],
  ])("%s is rejected", async (line, cause) => {
    await expect(link(createCommand(line))).rejects.toThrow(cause);
  });

  test.each([
    ["g++ -fopenmp a.o", false],
    ["clang++ -fgpu-rdc -c a.hip", false],
    ["ld.lld -m elf_x86_64 -shared a.o", false],
    ["lld -flavor gnu -m elf64_amdgpu a.o", true],
    ["hipcc a.o", true],
  ])("%s may link device code: %s", (line, expected) => {
    expect(mayLinkDeviceCode(parseLinkCommand(line.split(" ")))).toBe(expected);
  });

  test("the library accepts a command only with a program", async () => {
    await expect(link([{ command: [], directory: CONTAINERS }])).rejects.toThrow("inputs");
  });
});

test.each([
  ["ld.lld-20", 20],
  ["/usr/lib/llvm-19/bin/lld", 19],
  ["/apps/llvm/21.1.0/bin/clang++", 21],
  ["/opt/rocm-6.2.4/llvm/bin/clang++", 18],
  ["/opt/rocm-6.4.0/lib/llvm/bin/lld", 19],
  ["/opt/rocm-7.1.1/bin/hipcc", 20],
  ["/apps/rocm/7.2.0/bin/amdclang++", 22],
  ["/opt/rocm-8.0.0/bin/hipcc", undefined],
  ["/home/llvm-19/project/hipcc", undefined],
  ["clang++", undefined],
])("the release of %s is %s", (path, release) => {
  expect(findReleaseOfProgram(path)).toBe(release);
});
