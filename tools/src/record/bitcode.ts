// Assembles the fixtures of the bitcode reader with several LLVM releases, and records LLVM 22's disassembly of each.
// Run: node tools/src/record/bitcode.ts (also needs Debian's llvm-15, or its bin directory in LLVM_15_BIN)
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Release } from "@lto-sim/ir";
import { getToolOutput, getToolPath, REFERENCE_RELEASE } from "@lto-sim/testing";

const SOURCES = fileURLToPath(new URL("../../../packages/ir/test/fixtures/bitcode", import.meta.url));
const RECORDED = join(SOURCES, "recorded");
const LLVM_15 = process.env["LLVM_15_BIN"] ?? "/usr/lib/llvm-15/bin";

function recordFixture(name: string, source: string, release: Release | 15): void {
  const assembler = release === 15 ? join(LLVM_15, "llvm-as") : getToolPath(release, "llvm-as");
  const bitcode = execFileSync(assembler, [], { input: readFileSync(join(SOURCES, source)) });
  writeFileSync(join(RECORDED, `${name}-${release}.bc`), bitcode);
  writeFileSync(join(RECORDED, `${name}-${release}.ll`), getToolOutput(REFERENCE_RELEASE, "llvm-dis", [], bitcode));
}

function recordSummary(name: string, flags: readonly string[], moduleFlag: string): void {
  const text = `define void @f() {\n  ret void\n}\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, ${moduleFlag}}\n`;
  const triple = "-mtriple=amdgcn-amd-amdhsa";
  getToolOutput(REFERENCE_RELEASE, "opt", [...flags, triple, "-o", join(RECORDED, `summary-${name}.bc`)], text);
}

rmSync(RECORDED, { recursive: true, force: true });
mkdirSync(RECORDED);
recordFixture("records", "records.ll", REFERENCE_RELEASE);
recordFixture("debug-nodes", "../text/debug-nodes.ll", REFERENCE_RELEASE);
for (const release of [15, 18] as const) recordFixture("older", "older.ll", release);
recordFixture("phi-expression", "phi-expression.ll", 18);
recordFixture("typed-pointers", "typed-pointers.ll", 15);
recordSummary("thin", ["-module-summary"], '!"ThinLTO", i32 1');
recordSummary("full", ["-module-summary"], '!"ThinLTO", i32 0');
recordSummary("unified", ["-thinlto-bc", "-unified-lto"], '!"ThinLTO", i32 1');
// LLVM 22 cannot read this one, so it is kept apart, with LLVM 23's disassembly.
const newest = execFileSync(getToolPath(23, "llvm-as"), [], { input: readFileSync(join(SOURCES, "llvm-23.ll")) });
mkdirSync(`${RECORDED}-23`, { recursive: true });
writeFileSync(join(`${RECORDED}-23`, "llvm-23.bc"), newest);
writeFileSync(join(`${RECORDED}-23`, "llvm-23.ll"), getToolOutput(23, "llvm-dis", [], newest));
const duplicatedInputs = Array<string>(2).fill(join(RECORDED, "summary-full.bc"));
getToolOutput(REFERENCE_RELEASE, "llvm-cat", [...duplicatedInputs, "-o", join(RECORDED, "two-modules.bc")]);
