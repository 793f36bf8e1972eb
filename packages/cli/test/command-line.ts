// Runs the bundled command.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "@lto-sim/testing";
import { afterAll, beforeAll, expect } from "vitest";

export function setUpCommandLine() {
  const configDirectory = mkdtempSync(join(tmpdir(), "lto-sim-test-"));
  const bundle = join(configDirectory, "dist/lto-sim.js");
  const env = { ...process.env, XDG_CONFIG_HOME: configDirectory };
  beforeAll(() => {
    execFileSync(process.execPath, [join(ROOT, "tools/src/build/bundle.ts"), join(configDirectory, "dist")]);
  }, 120_000);
  afterAll(() => rmSync(configDirectory, { recursive: true }));

  const run = (args, options = {}) =>
    spawnSync(process.execPath, [bundle, ...args], { cwd: configDirectory, env, encoding: "utf8", ...options });
  return {
    bundle,
    env,
    run,
    /** `script` receives the paths of Node and the bundle, then `args`. */
    runInShell: (script, ...args) =>
      spawnSync("bash", ["-c", script, "bash", process.execPath, bundle, ...args], { env, encoding: "utf8" }),
    createDirectory: () => mkdtempSync(join(configDirectory, "work-")),
    /** One result for each GPU. */
    runJson(...args) {
      const { stdout, stderr } = run([...args, "--json"]);
      expect(stderr).toBe("");
      return stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    },
    /** Expects exit status 2 and returns the one-line error. */
    expectInputError(...args) {
      const { status, stdout, stderr } = run(args);
      expect({ status, stdout, stderr }).toEqual({
        status: 2,
        stdout: "",
        stderr: expect.stringMatching(/^lto-sim: .+\n$/),
      });
      return stderr;
    },
  };
}
