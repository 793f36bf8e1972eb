// Records the ld.lld lines that clang 22 and 23 run for random link commands, with the objects that they name.
// Run: node tools/src/record/drivers.ts
import { cpSync, mkdtempDisposableSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runDriverCases } from "@lto-sim/api/test/support/device-links";
import { DRIVER_FIXTURES } from "@lto-sim/api/test/support/input-cases";

const SEEDS = Array.from({ length: 60 }, (_, index) => index + 1);

rmSync(DRIVER_FIXTURES, { recursive: true, force: true });
for (const compiler of ["clang++-22", "clang++-23"] as const) {
  using work = mkdtempDisposableSync(join(tmpdir(), "lto-sim-drivers-"));
  const cases = await runDriverCases(compiler, SEEDS, work.path);
  const directory = join(DRIVER_FIXTURES, compiler.slice(-2));
  for (const name of ["old", "new", "openmp", "host.o", "libhost.a"]) {
    cpSync(join(work.path, name), join(directory, name), { recursive: true });
  }
  writeFileSync(join(directory, "links.json"), `${JSON.stringify(cases, undefined, 2)}\n`);
}
