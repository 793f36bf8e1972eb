// Compares the LDS addresses in the machine code and the lookup tables of two code objects.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Release } from "@lto-sim/ir";
import { getToolOutput } from "@lto-sim/testing";
import type { TestLink } from "./links.ts";

export interface LdsAddressComparison {
  /** The functions of both code objects that access LDS. */
  readonly functionCount: number;
  /** Those whose instructions are all equal, which includes the addresses that they compute in registers. */
  readonly identicalCount: number;
  /** Those whose LDS instructions have other immediate offsets. */
  readonly withOtherOffsets: readonly string[];
  /** The contents of LowerModuleLDS's lookup tables, in hexadecimal. */
  readonly expectedTables: readonly string[];
  readonly actualTables: readonly string[];
}

/** Returns the instructions of each function, without the PC-relative offsets of other symbols. */
function disassembleFunctions(release: Release, path: string): Map<string, string> {
  const text = getToolOutput(release, "llvm-objdump", ["-d", "--no-leading-addr", path])
    .replaceAll(/[ \t]*\/\/.*/g, "")
    .replaceAll(/(s_getpc_b64.*)\n.*\n.*/g, "$1")
    .replaceAll(/\n\s*(s_nop 0|s_code_end|\.\.\.)$/gm, "");
  return new Map(text.matchAll(/^<(.*)>:\n((?:.+\n)*)/gm).map(([, name = "", code = ""]) => [name, code]));
}

function listLdsOffsets(code: string): string {
  const accesses = code
    .matchAll(/\b(ds_\w+).*?((?: offset\d?:\d+)*)$/gm)
    .map(([, opcode, offsets]) => `${opcode}${offsets}`);
  return [...new Set(accesses)].sort((left, right) => String(left).localeCompare(String(right))).join();
}

function readLdsTables(release: Release, path: string): string[] {
  const text = getToolOutput(release, "llvm-readelf", ["--wide", "--sections", "--symbols", path]);
  const bytes = readFileSync(path);
  const tables = text
    .matchAll(/^ *\d+: (\w+) +(\d+) OBJECT .* (\d+) llvm\.amdgcn\.(?:dyn)?lds\.offset\.table.*$/gm)
    .map(([, address, size, section]) => {
      const [, sectionAddress, offset] = new RegExp(`\\[ *${section}\\] \\S+ +\\w+ +(\\w+) (\\w+)`).exec(text) ?? [];
      const start = Number(`0x${address}`) - Number(`0x${sectionAddress}`) + Number(`0x${offset}`);
      return bytes.toString("hex", start, start + Number(size));
    });
  return [...new Set(tables)].sort((left, right) => String(left).localeCompare(String(right)));
}

/** Compares the outputs of `runReference` and `runAccelerated`. */
export function compareLdsAddresses({ release, directory }: TestLink): LdsAddressComparison {
  const [referencePath, actualPath] = [join(directory, "reference"), join(directory, "accelerated")];
  const actual = disassembleFunctions(release, actualPath);
  const pairs = [...disassembleFunctions(release, referencePath)]
    .filter(([name, code]) => code.includes("ds_") && actual.has(name))
    .map(([name, expected]) => ({ name, expected, found: actual.get(name) ?? "" }));
  return {
    functionCount: pairs.length,
    identicalCount: pairs.filter(({ expected, found }) => expected === found).length,
    withOtherOffsets: pairs
      .filter(({ expected, found }) => listLdsOffsets(expected) !== listLdsOffsets(found))
      .map(({ name }) => name),
    expectedTables: readLdsTables(release, referencePath),
    actualTables: readLdsTables(release, actualPath),
  };
}
