// Runs the examples in the docs. UPDATE_DOCS=1 rewrites each stale output; UPDATE_DOCS=all also rewrites outputs that
// differ only in times. Outputs that elide lines with `...` are never rewritten.

import { execFileSync, spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { ROOT } from "@lto-sim/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  findAnchors,
  findCodeBlocks,
  findConsoleCommands,
  findLocalLinks,
  findShellCommands,
} from "../src/docs/blocks.ts";
import { hasEllipsis, matchesDocumentedOutput } from "../src/docs/match.ts";

const { UPDATE_DOCS } = process.env;
const PAGES = [...readdirSync(ROOT), ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);

const temporaryDirectory = mkdtempSync(join(tmpdir(), "lto-sim-docs-"));
afterAll(() => rmSync(temporaryDirectory, { recursive: true }));

// Reproduces an installation: the command on PATH and the library in node_modules.
beforeAll(() => {
  const installed = join(temporaryDirectory, "node_modules/lto-sim");
  execFileSync(process.execPath, [join(ROOT, "tools/src/build/bundle.ts"), join(installed, "dist")]);
  cpSync(join(ROOT, "package.json"), join(installed, "package.json"));
  mkdirSync(join(temporaryDirectory, "bin"));
  symlinkSync(join(installed, "dist/lto-sim.js"), join(temporaryDirectory, "bin/lto-sim"));
});

/** Creates a working directory with copies of the repository files that the docs use. */
function createWorkingDirectory() {
  const directory = mkdtempSync(join(temporaryDirectory, "page-"));
  for (const data of ["examples", "fixtures", "packages/testing/programs"]) {
    cpSync(join(ROOT, data), join(directory, data), { recursive: true });
  }
  return directory;
}

function runShell(command, cwd) {
  const PATH = [join(temporaryDirectory, "bin"), process.env.PATH].join(delimiter);
  // XDG_CONFIG_HOME isolates the test from the user's calibration.
  const env = { ...process.env, PATH, XDG_CONFIG_HOME: join(cwd, "config") };
  return spawnSync("bash", ["-o", "pipefail", "-c", `exec 2>&1\n${command}`], { cwd, env, encoding: "utf8" });
}

test("the reference names every command and option of the help", () => {
  const reference = readFileSync(join(ROOT, "docs/commands.md"), "utf8");
  const matchHelp = (command, pattern) =>
    runShell(`lto-sim ${command} --help`, temporaryDirectory).stdout.match(pattern) ?? [];
  const commands = new Set(Array.from(matchHelp("", /(?<=^ {2}lto-sim )\w+/gm), String));
  expect(commands).toContain("link");
  for (const command of commands) {
    expect.soft(reference).toContain(`\`${command}`);
    const options = matchHelp(command, /(?<=^ +-)-[\w-]+/gm).filter((option) => option !== "-version");
    for (const option of options) expect.soft(reference.includes(option), `${command} -${option}`).toBe(true);
  }
});

describe.each(PAGES)("%s", (name) => {
  const path = join(ROOT, name);
  const page = readFileSync(path, "utf8");

  test.runIf(findConsoleCommands(page).length > 0)("shows the actual output of its commands", () => {
    const directory = createWorkingDirectory();
    for (const shown of findConsoleCommands(page)) {
      const { status, stdout } = runShell(shown.command, directory);
      // Status 1 is a link verdict. Status 2 (bad input) is allowed only if the page shows the output.
      const allowed = shown.output.length > 0 ? [0, 1, 2] : shown.command.includes("lto-sim") ? [0, 1] : [0];
      expect(allowed, `${shown.command}\n${stdout}`).toContain(status);
      const matches = matchesDocumentedOutput(shown, stdout);
      const mayUpdate = shown.output.length > 0 && !hasEllipsis(shown) && status !== 2;
      if (mayUpdate && (UPDATE_DOCS === "all" || (UPDATE_DOCS && !matches))) {
        writeFileSync(
          path,
          readFileSync(path, "utf8").replace(shown.source, () => `$ ${shown.command}\n${stdout}`),
        );
      } else if (!matches) {
        expect.soft(stdout, shown.command).toBe(`${shown.output.join("\n")}\n`);
      }
    }
  });

  test.runIf(findCodeBlocks(page, "js").length > 0)("has programs that run", () => {
    const directory = createWorkingDirectory();
    for (const program of findCodeBlocks(page, "js")) {
      writeFileSync(join(directory, "program.mjs"), program);
      const { status, stdout } = runShell("node program.mjs", directory);
      expect(status, stdout).toBe(0);
    }
  });

  test.runIf(findLocalLinks(page).length > 0)("has no broken links", () => {
    for (const link of findLocalLinks(page)) {
      const target = link.path === "" ? path : join(dirname(path), link.path);
      expect(existsSync(target), link.path).toBe(true);
      if (link.anchor) expect(findAnchors(readFileSync(target, "utf8")), link.path).toContain(link.anchor);
    }
  });

  test.runIf(findShellCommands(page).length > 0)("names only commands and options that exist", () => {
    for (const { name: command, flags } of findShellCommands(page)) {
      const { stdout: help } = runShell(`lto-sim ${command} --help`, temporaryDirectory);
      expect(help).toContain(`lto-sim ${command}`);
      for (const flag of flags) expect.soft(help, `${command} ${flag}`).toContain(flag.replace(/^--no-/, "--"));
    }
  });
});
