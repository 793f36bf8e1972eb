// Records the symbols of the programs in packages/testing/programs/names, each with the output of llvm-cxxfilt.
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileHip, DEVICE_BITCODE, getToolOutput, REFERENCE_RELEASE, ROOT } from "@lto-sim/testing";

const SOURCES = join(ROOT, "packages/testing/programs/names");

using directory = mkdtempDisposableSync(join(tmpdir(), "lto-sim-names-"));
const output = join(directory.path, "names.bc");

function demangleOutput(): Record<string, string | undefined> {
  const listed = getToolOutput(REFERENCE_RELEASE, "llvm-nm", ["--just-symbol-name", output]).split("\n");
  const symbols = listed.filter((symbol) => symbol.startsWith("_Z"));
  const names = getToolOutput(REFERENCE_RELEASE, "llvm-cxxfilt", symbols).split("\n");
  return Object.fromEntries(symbols.map((symbol, index) => [symbol, names[index]]));
}

const flags = ["--target=x86_64-linux-gnu", "-std=c++23", "-w", "-c", "-emit-llvm"];
getToolOutput(REFERENCE_RELEASE, "clang", [...flags, join(SOURCES, "grammar.cpp"), "-o", output]);
const grammar = demangleOutput();
compileHip("launchers.hip", output, DEVICE_BITCODE, REFERENCE_RELEASE, SOURCES);
const record = { grammar, kernels: demangleOutput() };
writeFileSync(join(ROOT, "packages/simulator/test/fixtures/names.json"), `${JSON.stringify(record, undefined, 2)}\n`);
