import { mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findLlvm } from "../src/llvm/find.ts";

afterEach(() => vi.unstubAllEnvs());

test.each([
  [{ release: 22 }, "22.1.8"],
  [{ release: 23 }, "23.1.4"],
  [{ preferredRelease: 20 }, "20.0.0"],
  [{}, "23.1.4"],
])("%j finds the linker %s behind newer ones on PATH", async (options, version) => {
  using work = mkdtempDisposableSync(join(tmpdir(), "lto-sim-test-"));
  const banners = ["LLD 24.0.0", "Debian LLD 23.1.4", "LLD 22.1.8", "AMD LLD 20.0.0 (compatible with GNU linkers)"];
  const directories = banners.map((banner, index) => {
    const directory = join(work.path, String(index));
    mkdirSync(directory);
    writeFileSync(join(directory, "ld.lld"), `#!/bin/sh\necho '${banner}'\n`, { mode: 0o755 });
    return directory;
  });
  vi.stubEnv("PATH", directories.join(delimiter));
  expect(await findLlvm(options)).toMatchObject({ version });
});
