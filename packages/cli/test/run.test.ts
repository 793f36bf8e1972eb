import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { INPUT_FIXTURES } from "@lto-sim/api/test/support/input-cases";
import { COMPILERS, generateLinkCommand } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { findHostCommand } from "../src/entries/host-command.ts";
import { setUpCommandLine } from "./command-line.ts";

const cli = setUpCommandLine();
const HIP = ["-fgpu-rdc", "--offload-arch=gfx90a"];
const [APP, LIBRARY, LARGE] = ["app.o", "library.o", "large.o"].map((name) => join(INPUT_FIXTURES, name));

/** Returns the path of a `hipcc` that runs `script`. */
function createCompiler(script = 'printf "%s\\n" "$@"; exit 7') {
  const path = join(cli.createDirectory(), "hipcc");
  writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return path;
}

const runPrefixed = (options, args) => cli.run(["run", ...options, "--", createCompiler(), ...args]);

describe("run", () => {
  test("prints one line, and the command keeps its arguments, output and exit status", () => {
    const responseFile = join(cli.createDirectory(), "objects");
    writeFileSync(responseFile, `${APP} ${LIBRARY}`);
    const args = [...HIP, `@${responseFile}`, "--keep-going", "-o", "a b"];
    expect(runPrefixed([], args)).toMatchObject({
      status: 7,
      stdout: `${args.join("\n")}\n`,
      stderr: expect.stringMatching(/^lto-sim: gfx90a: OK .*\n$/),
    });
  });

  test("a certain failure is explained and saved, and the command does not start", () => {
    const [report, page] = ["report.json", "report.html"].map((name) => join(cli.createDirectory(), name));
    writeFileSync(report, '{"schema":1,"status":"ok"}');
    const result = runPrefixed(["--report", report, "--html", page], [...HIP, APP, LARGE]);
    expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(/lds-limit[^]*--keep-going/) });
    expect(JSON.parse(readFileSync(report, "utf8"))).toMatchObject({
      status: "failed",
      kernels: [{ ldsBytes: 80_000 }],
    });
    expect(existsSync(page)).toBe(true);
  });

  test("--lds-budget gates the command", () => {
    expect(runPrefixed(["--lds-budget", "1000"], [...HIP, APP, LIBRARY])).toMatchObject({ status: 1, stdout: "" });
  });

  test.each([
    ["--keep-going", ["--keep-going"], [...HIP, APP, LARGE], /^lto-sim: gfx90a: FAILS .*\n$/],
    [
      "a flag that is not simulated",
      [],
      [...HIP, APP, "-Xoffload-linker", "--defsym=_Z8exchangefi=0"],
      /^lto-sim: .*\n$/,
    ],
    ["a source file", [], [...HIP, "main.hip"], /^lto-sim: the link was not simulated: main\.hip.*\n$/],
    ["a report that cannot be written", ["--report", APP], [...HIP, APP, LIBRARY], /not saved.*is an input/],
    ["a link of host code", [], [join(INPUT_FIXTURES, "host.o")], /^$/],
  ])("%s does not block the command", (_, options, args, stderr) => {
    expect(runPrefixed(options, args)).toMatchObject({ status: 7, stderr: expect.stringMatching(stderr) });
  });

  test("a command without a GPU flag replaces lto-sim, with default signal dispositions", () => {
    const { pid, stdout, stderr, signal } = cli.run(["run", "--", "sh", "-c", "echo $$; kill -PIPE $$"]);
    expect({ stdout, stderr, signal }).toEqual({ stdout: `${pid}\n`, stderr: "", signal: "SIGPIPE" });
  });

  test.each([
    ["a host command", "cc"],
    ["a GPU command", "hipcc"],
  ])("%s receives arguments and variables that are not UTF-8 byte for byte", (_, name) => {
    const program = join(cli.createDirectory(), name);
    writeFileSync(program, `#!/bin/sh\nprintf '%s|' "$LEGACY" "$@" | od -An -tx1\n`, { mode: 0o755 });
    const runWithPrefix = (prefix) =>
      cli.runInShell(String.raw`LEGACY=$'\xe9\n' ${prefix} "$3" -c $'a\xff1\\c\'\n' '' 'é $x' $'\xc3'`, program).stdout;
    expect(runWithPrefix('"$1" "$2" run --')).toBe(runWithPrefix(""));
    expect(runWithPrefix("")).toContain("e9 0a 7c 2d 63 7c 61 ff 31");
  });

  test("a host command receives variables whose names a shell would drop", () => {
    const { stdout } = cli.run(["run", "--", "env"], { env: { ...cli.env, "BASH_FUNC_module%%": "() { :; }" } });
    expect(stdout).toContain("BASH_FUNC_module%%=() { :; }");
  });

  test.each([
    ["hipcc with host objects", ["hipcc", join(INPUT_FIXTURES, "host.o")], true],
    ["a compilation", ["hipcc", ...HIP, "-c", "main.hip"], true],
    ["hipcc with one device object", ["hipcc", join(INPUT_FIXTURES, "host.o"), APP], false],
  ])("%s is classified without loading the program", (_, command, isHost) => {
    expect(findHostCommand(["run", "--", ...command])).toEqual(isHost ? command : undefined);
  });

  test("no command with a device link is taken for a host command", () => {
    const generated = COMPILERS.flatMap((compiler) => [1, 2, 3].map((seed) => generateLinkCommand(compiler, seed)));
    const others = ["/opt/rocm/bin/hipcc a.o", "ld.lld-22 a.o", "clang -target amdgcn-amd-amdhsa a.o", "cc @flags"];
    for (const command of [...generated, ...others.map((line) => line.split(" "))]) {
      expect(findHostCommand(["run", "--", ...command])).toBeUndefined();
    }
  });

  test("a program that does not exist has the shell's exit status", () => {
    expect(cli.run(["run", "--", "./no-such/hipcc"])).toMatchObject({
      status: 127,
      stderr: expect.stringContaining("no such file"),
    });
  });

  test("a signal reaches the command, and ends both as it ends the command", async () => {
    const child = spawn(process.execPath, [cli.bundle, "run", "--", createCompiler("echo started; exec sleep 60")]);
    await once(child.stdout, "data");
    child.kill("SIGTERM");
    // `close` waits for the standard output that the command shares.
    expect(await once(child, "close")).toEqual([null, "SIGTERM"]);
  });

  test("needs -- and a command", () => {
    expect(cli.expectInputError("run", "hipcc", APP)).toContain("then -- and the link command");
  });
});

describe("a link command as the input", () => {
  test("is not run, and may be mixed with own options without --", () => {
    const compiler = createCompiler("touch $0.ran");
    const [report] = cli.runJson(
      "link",
      compiler,
      "--target=x86_64-linux-gnu",
      ...HIP,
      APP,
      "--partitions",
      "2",
      LIBRARY,
      "-O1",
    );
    expect(report.link).toMatchObject({ partitions: 2, optimization: 1, sources: { optimization: "command" } });
    expect(existsSync(`${compiler}.ran`)).toBe(false);
  });

  test("explain takes it after the kernel", () => {
    const [{ kernel }] = cli.runJson("explain", "advance", "--", "hipcc", ...HIP, APP, LIBRARY);
    expect(kernel.ldsBytes).toBe(1024);
  });
});
