// Runs one mutated file through its reader and the writers, in memory and without a link. That is far faster than a
// command, so it suits a long run after a change to a format.
import {
  Context,
  findInstructionLocation,
  getGlobalLocation,
  readModule,
  RELEASES,
  unpackImages,
  writeModule,
} from "@lto-sim/ir";
import type { FuzzCase } from "./cases.ts";
import { isContainerFormat } from "./samples.ts";

const MODULE_FORMATS = ["bc", "ll", "msgpack"] as const;

/** Throws an InputError that names `file` if the input is rejected. `caseIndex` selects the format and the release. */
export function runReader({ format, files }: FuzzCase, file: string, caseIndex: number): void {
  const bytes = files[0]!;
  if (isContainerFormat(format)) {
    unpackImages({ file, bytes }, () => bytes);
    return;
  }
  const context = new Context({ preservesFullIr: caseIndex % 5 !== 0 });
  const module = readModule(bytes, context, { file });
  for (const global of module.globals()) getGlobalLocation(context, global);
  for (const fn of module.getDefinedFunctions()) {
    fn.body();
    findInstructionLocation(fn, () => true);
  }
  if (!context.preservesFullIr) return;
  const release = RELEASES[Math.floor(caseIndex / MODULE_FORMATS.length) % RELEASES.length];
  writeModule(module, MODULE_FORMATS[caseIndex % MODULE_FORMATS.length]!, { release });
}
