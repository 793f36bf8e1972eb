// Which subtargets have each mnemonic and modifier of the assembly language.
import { readFileSync } from "node:fs";
import type { Release } from "@lto-sim/ir";
import { runTool } from "@lto-sim/testing";
import { sendRequests } from "./probe-server.ts";

/** An instruction that takes each modifier, if the subtarget has that modifier at all. */
const MODIFIER_SAMPLES = [
  ...["glc", "slc", "dlc", "sc0", "sc1", "nt", "th:TH_LOAD_NT", "scope:SCOPE_SYS"].map(
    (modifier) => `buffer_load_dword v0, off, s[0:3], s4 ${modifier}`,
  ),
  ...[
    "row_bcast:15",
    "wave_shl:1",
    "wave_shr:1",
    "wave_rol:1",
    "wave_ror:1",
    "row_share:1",
    "row_xmask:1",
    "row_newbcast:1",
  ].map((modifier) => `v_mov_b32_dpp v0, v1 ${modifier}`),
];

/** Reads the assembly matcher's sorted table of length-prefixed mnemonics from libLLVM. No tool lists them. */
function readMnemonics(release: Release): string[] {
  const library = readFileSync(sendRequests({ release, subtarget: "gfx90a", level: 0 }, ["P"])[0] as string);
  const mnemonics: string[] = [];
  let offset = library.indexOf("\x11buffer_atomic_add\x15buffer_atomic_add_");
  for (;;) {
    const mnemonic = library.toString("latin1", offset + 1, (offset += 1 + (library[offset] as number)));
    if (!/^[a-z]\w+$/.test(mnemonic)) return mnemonics;
    mnemonics.push(mnemonic);
  }
}

/** Returns the error, or an empty string, for each of `lines`. */
function assembleLines(release: Release, subtarget: string, lines: readonly string[]): string[] {
  const [gpu, wave64] = subtarget.split(":");
  const args = ["-triple=amdgcn--", `-mcpu=${gpu}`, `-mattr=${wave64 ? "+wavefrontsize64" : ""}`];
  const errors = lines.map(() => "");
  const { stderr } = runTool(release, "llvm-mc", args, lines.join("\n"));
  for (const [, line, message = ""] of stderr.matchAll(/^<stdin>:(\d+):\d+: error: (.*)/gm))
    errors[Number(line) - 1] = message;
  return errors;
}

/** Returns, by mnemonic or modifier, whether each of `subtargets` lacks it. */
export function probeAssembly(release: Release, subtargets: readonly string[]): Map<string, boolean[]> {
  const mnemonics = readMnemonics(release);
  const modifiers = MODIFIER_SAMPLES.map((sample) => /(\w+)(:\w+)?$/.exec(sample)?.[1] as string);
  const errors = subtargets.map((subtarget) => assembleLines(release, subtarget, [...mnemonics, ...MODIFIER_SAMPLES]));
  return new Map(
    [...mnemonics, ...modifiers].map((word, index) => [
      word,
      errors.map((lines) =>
        index < mnemonics.length
          ? /not supported on this GPU|invalid instruction/.test(lines[index] as string)
          : lines[index] !== "",
      ),
    ]),
  );
}
