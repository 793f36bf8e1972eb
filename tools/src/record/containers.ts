// Builds the example in every container format that LLVM's tools produce, as fixtures for the CLI tests, and records
// the LDS sizes of LLVM's link.
// Run: node tools/src/record/containers.ts
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Release } from "@lto-sim/ir";
import { compileHip, CONTAINERS, EXAMPLES, getToolPath, REFERENCE_RELEASE, runLlvmLink } from "@lto-sim/testing";

const NAMES = ["solver", "reduce", "probes"];
const RDC = ["-fgpu-rdc", "--offload-arch=gfx90a"];
const BUNDLE = [...RDC, "--offload-device-only", "--gpu-bundle-output"];

function compileObjects(
  directory: string,
  flags: readonly string[],
  names = NAMES,
  release: Release = REFERENCE_RELEASE,
): void {
  mkdirSync(join(CONTAINERS, directory), { recursive: true });
  for (const name of names) compileHip(`${name}.hip`, join(CONTAINERS, directory, `${name}.o`), flags, release);
}

function createArchive(path: string, members: string, ...flags: string[]): void {
  const objects = NAMES.map((name) => `${members}/${name}.o`);
  execFileSync(getToolPath(REFERENCE_RELEASE, "llvm-ar"), ["rcsD", ...flags, path, ...objects], { cwd: CONTAINERS });
}

rmSync(CONTAINERS, { recursive: true, force: true });
compileObjects("old-driver", [...RDC, "--no-offload-new-driver"]);
compileObjects("new-driver", [...RDC, "--offload-new-driver"]);
compileObjects("old-driver-lto", [...RDC, "--no-offload-new-driver", "-flto"]);
compileObjects("new-driver-lto", [...RDC, "--offload-new-driver", "-flto"]);
compileObjects("compressed-v3", [...BUNDLE, "--offload-compress"]);
compileObjects("compressed-v2", [...BUNDLE, "--offload-compress"], NAMES, 19);
compileObjects("three-targets", [
  ...BUNDLE.filter((flag) => !flag.includes("gfx90a")),
  "--offload-compress",
  ...["gfx90a:xnack+", "gfx90a:xnack-", "gfx1100"].map((target) => `--offload-arch=${target}`),
]);
compileObjects("no-rdc", ["--offload-arch=gfx90a", "--offload-compress"], ["probes"]);
compileObjects("host-only", ["--offload-host-only", "-nogpulib"], ["reduce"]);
compileObjects("host-only-lto", ["--offload-host-only", "-flto"], ["reduce"]);
createArchive("libgnu.a", "old-driver", "--format=gnu");
createArchive("libbsd.a", "new-driver", "--format=bsd");
createArchive("libthin.a", "old-driver", "--thin");

function measureLdsBytes(names: readonly string[], internalize: boolean): Record<string, number> {
  const inputs = names.map((name) => ({ name: `${name}.bc`, bytes: readFileSync(join(EXAMPLES, `${name}.bc`)) }));
  const { kernels } = runLlvmLink(inputs, { optLevel: 0, partitions: 1, internalize });
  return Object.fromEntries(kernels.map(({ name, ldsBytes }) => [name, ldsBytes]));
}

writeFileSync(join(CONTAINERS, "lds-at-O0.json"), `${JSON.stringify(measureLdsBytes(NAMES, true), undefined, 2)}\n`);
