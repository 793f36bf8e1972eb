import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildDriverObjects, captureDeviceLinks, generateLinkCommand, runCompilerScript } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { splitArguments } from "../src/link-command/response-files.ts";
import { describeCommand, describeLinkerCommands, describeLinks, runDriverCases } from "./support/device-links.ts";

// drivers.test.ts has the recorded links of clang 22 and 23; tools/src/drivers/main.ts runs more seeds.
test.each([
  ["hipcc", [1, 2, 3, 4, 5, 6]],
  ["flang-21", [1, 2, 3, 4]],
  ["clang++-23", [101, 102, 103, 104]],
])("the modules and settings of random commands are those of %s", async (compiler, seeds) => {
  using work = mkdtempDisposableSync(join(tmpdir(), "lto-sim-test-"));
  for (const [index, { command, links }] of (await runDriverCases(compiler, seeds, work.path)).entries()) {
    const log = readFileSync(join(work.path, `captures/${index}.log`), "utf8");
    expect(links, `${command}\n${log}`).not.toEqual([]);
    expect(await describeCommand(command, work.path), command).toEqual(links);
  }
});

test("the clang-linker-wrapper line of -### has the links of its command", async () => {
  const compiler = "clang++-22";
  using work = mkdtempDisposableSync(join(tmpdir(), "lto-sim-test-"));
  buildDriverObjects(compiler, work.path);
  const commands = Array.from({ length: 16 }, (_, index) => generateLinkCommand(compiler, 200 + index)).filter(
    (words) => words.some((word) => word === "-fopenmp" || word === "--offload-new-driver"),
  );
  expect(commands.length).toBeGreaterThan(5);
  const captured = captureDeviceLinks(compiler, commands, work.path);
  for (const [index, words] of commands.entries()) {
    const line = runCompilerScript(compiler, `${words.join(" ")} -### 2>&1 | grep clang-linker-wrapper`, work.path);
    const actual = await describeLinks([{ command: splitArguments(line), directory: work.path }]);
    expect(actual, line).toEqual(await describeLinkerCommands(captured[index], compiler));
  }
});
