// Compares the modules and settings of random link commands with the ld.lld lines that the real drivers run.
// Run: node tools/src/drivers/main.ts [--count N] [--first SEED] [COMPILER...]
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { describeCommand, runDriverCases } from "@lto-sim/api/test/support/device-links";
import { COMPILERS } from "@lto-sim/testing";

const { values, positionals } = parseArgs({
  options: { count: { type: "string", default: "50" }, first: { type: "string", default: "1" } },
  allowPositionals: true,
});
const seeds = Array.from({ length: Number(values.count) }, (_, index) => Number(values.first) + index);

for (const compiler of COMPILERS.filter((name) => positionals.length === 0 || positionals.includes(name))) {
  using directory = mkdtempDisposableSync(join(tmpdir(), "lto-sim-drivers-"));
  const cases = await runDriverCases(compiler, seeds, directory.path);
  let differenceCount = 0;
  for (const { command, links } of cases) {
    const simulated = await describeCommand(command, directory.path).catch((error: unknown) => [String(error)]);
    if (isDeepStrictEqual(simulated, links)) continue;
    differenceCount++;
    console.log(
      [command, ...links.map((link) => `  LLVM     ${link}`), ...simulated.map((link) => `  lto-sim  ${link}`)].join(
        "\n",
      ),
    );
  }
  const linkCount = cases.flatMap(({ links }) => links).length;
  console.log(`${compiler}: ${differenceCount} of ${cases.length} commands differ; they run ${linkCount} device links`);
  if (differenceCount > 0) process.exitCode = 1;
}
