import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bench } from "@lto-sim/api/library";
import { EXAMPLE, ROOT } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { setUpCommandLine } from "./command-line.ts";

const cli = setUpCommandLine();

/** Creates a mock linker that runs `script` with the partition count in `$count`. */
function createMockLinker(script) {
  const bin = cli.createDirectory();
  const head = `#!/bin/sh\n[ "$1" = --version ] && echo LLD 22.1.0 && exit\ncd "$(dirname "$0")"\n`;
  const count = `count=$(sed -n 's/^--lto-partitions=//p' "\${1#@}")\n`;
  writeFileSync(join(bin, "ld.lld"), head + count + script, { mode: 0o755 });
  return bin;
}

test("bench also tries the count of a pasted linker line", () => {
  const [{ runs }] = cli.runJson("bench", "--lto-partitions=12", ...EXAMPLE);
  expect(runs.map(({ partitions }) => partitions)).toEqual([1, 2, 4, 8, 12, 16, 32, 64]);
});

describe("bench --measure", () => {
  test("runs one link at a time, and reports progress for each", async () => {
    const bin = createMockLinker("echo start $count >>log; sleep 0.2; echo end $count >>log");
    const steps = [];
    const options = {
      counts: [4, 1, 2],
      measure: true,
      llvmBin: bin,
      timeScale: 1,
      onProgress: (step) => steps.push(step),
    };
    const [{ runs }] = await bench(EXAMPLE, options);
    expect(readFileSync(join(bin, "log"), "utf8")).toBe([1, 2, 4].map((n) => `start ${n}\nend ${n}\n`).join(""));
    expect(steps.filter((step) => step.startsWith("Timing")).map((step) => step.match(/\d+/g).join())).toEqual([
      "1,1,3",
      "2,2,3",
      "4,3,3",
    ]);
    for (const { measuredSeconds } of runs) expect(measuredSeconds).toBeGreaterThanOrEqual(0.2);
  });

  test("shows a count at which the linker fails, with its message", () => {
    const bin = createMockLinker('[ $count = 1 ] || { echo "ld.lld: error: out of memory" >&2; exit 1; }');
    const [{ runs, recommended }] = cli.runJson(
      "bench",
      "--measure",
      "--llvm-bin",
      bin,
      "--partitions=1,2",
      ...EXAMPLE,
    );
    expect(recommended).toBe(1);
    expect(runs[1]).toMatchObject({ status: "failed", problem: expect.stringContaining("out of memory") });
    expect(runs[1]).not.toHaveProperty("measuredSeconds");
  });

  test("takes names that a shell would misread, and leaves no file behind", () => {
    const [directory, temporary] = [cli.createDirectory(), join(cli.createDirectory(), "it's $HOME; x")];
    mkdirSync(temporary);
    const inputs = EXAMPLE.map((path, index) => {
      symlinkSync(path, join(directory, `"$(true)" ${index}.bc`));
      return join(directory, `"$(true)" ${index}.bc`);
    });
    const args = ["bench", "--measure", "--json", "--partitions=2", ...inputs];
    const { stdout } = cli.run(args, { env: { ...cli.env, TMPDIR: temporary } });
    expect(JSON.parse(stdout).runs[0].measuredSeconds).toBeGreaterThan(0);
    expect(readdirSync(temporary)).toEqual([]);
  });
});

describe("calibrate on the user's own link", () => {
  const input = join(ROOT, "fixtures/link-times/device.bc");
  const predicted = () => cli.runJson("link", "-O3", input)[0].predicted.wallSeconds;

  test("makes its prediction the measured time", () => {
    const before = predicted();
    const { stdout } = cli.run([
      "calibrate",
      "-O3",
      "--llvm-bin",
      createMockLinker("for i in 1 2 3 4; do timeout 0.5 sha256sum /dev/zero & done; wait"),
      input,
    ]);
    expect(predicted() / Number(/took ([\d.]+) s/.exec(stdout)[1])).toBeCloseTo(1, 1);
    cli.run(["calibrate", "--reset"]);
    expect(predicted()).toBe(before);
  });

  test("rejects a measurement in which the linker waited for a core, and saves nothing", () => {
    expect(cli.expectInputError("calibrate", "-O3", "--llvm-bin", createMockLinker("sleep 0.5"), input)).toContain(
      "the machine is busy",
    );
    expect(cli.runJson("link", ...EXAMPLE)[0].predicted.calibrated).toBe(false);
  });

  test("rejects a link that fails or is too short, and saves nothing", () => {
    const failing = createMockLinker('echo "ld.lld: error: out of memory" >&2; exit 1');
    expect(cli.expectInputError("calibrate", "--llvm-bin", failing, input)).toContain("out of memory");
    expect(cli.expectInputError("calibrate", ...EXAMPLE)).toContain("too short");
    expect(cli.runJson("link", ...EXAMPLE)[0].predicted.calibrated).toBe(false);
  });
});
