// Records how LLVM 22 prints each fixture of the text parser. Run: node tools/src/record/text.ts
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { getToolOutput, REFERENCE_RELEASE, toBitcode } from "@lto-sim/testing";

const SOURCES = fileURLToPath(new URL("../../../packages/ir/test/fixtures/text", import.meta.url));

mkdirSync(join(SOURCES, "recorded"), { recursive: true });
for (const name of readdirSync(SOURCES).filter((each) => each.endsWith(".ll"))) {
  const bitcode = toBitcode({ name, bytes: readFileSync(join(SOURCES, name)) }, 22);
  writeFileSync(join(SOURCES, "recorded", name), getToolOutput(REFERENCE_RELEASE, "llvm-dis", [], bitcode));
}
