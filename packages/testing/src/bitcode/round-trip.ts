// Reads a module and writes it back for an LLVM release, whose disassembly must not change.
import {
  Context,
  type Module,
  type ModuleFormat,
  readModule,
  type Release,
  writeBitcode,
  writeModule,
} from "@lto-sim/ir";
import { getToolOutput, REFERENCE_RELEASE, runTool } from "../llvm/tools.ts";

const readFullIr = (bytes: Uint8Array, file: string): Module =>
  readModule(bytes, new Context({ preservesFullIr: true }), { file });

const createRoute =
  (format: ModuleFormat) =>
  (module: Module, release: Release): Uint8Array =>
    writeBitcode(readFullIr(writeModule(module, format, { release }), `round-trip.${format}`), { release });

/** Each route converts a module to bitcode through one of lto-sim's output formats. */
export const ROUTES = {
  bitcode: (module: Module, release: Release): Uint8Array => writeBitcode(module, { release }),
  "bitcode-twice": createRoute("bc"),
  text: createRoute("ll"),
  msgpack: createRoute("msgpack"),
};
export type Route = keyof typeof ROUTES;

/** The lines of a disassembly without comments and summary entries. */
export function getSignificantLines(text: string): string[] {
  return text
    .split("\n")
    .map((line) => (line.includes(";") ? line.replace(/("[^"]*")|\s*;.*/g, "$1") : line))
    .filter((line) => line !== "" && !line.startsWith("^"));
}

/** Returns one message for each of `routes` that changes the disassembly. */
export function findRoundTripMismatches(
  bytes: Uint8Array,
  file: string,
  routes: readonly Route[],
  release: Release = REFERENCE_RELEASE,
): string[] {
  const expected = getSignificantLines(getToolOutput(release, "llvm-dis", [], bytes));
  const module = readFullIr(bytes, file);
  return routes.flatMap((route) => {
    const { status, stdout, stderr } = runTool(release, "llvm-dis", [], ROUTES[route](module, release));
    if (status !== 0 || stderr !== "") return [`${route}: llvm-dis failed: ${stderr.slice(0, 500)}`];
    const actual = getSignificantLines(stdout);
    const line = [...expected, undefined].findIndex((expectedLine, index) => expectedLine !== actual[index]);
    return line < 0
      ? []
      : [`${route}: line ${line + 1} differs\n  expected: ${expected[line]}\n  actual: ${actual[line]}`];
  });
}
