// Extracts LLVM's modules before any pass runs: the merged module, or each ThinLTO module with its imports.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Context, isDeclaration, type Module, readModule, writeModule } from "@lto-sim/ir";
import { getCachedDirectory, type JobFile, REFERENCE_RELEASE, runLlvmLink, runTool, toBitcode } from "@lto-sim/testing";

export const MERGE_FIXTURES = join(import.meta.dirname, "fixtures");

/** A fixture with `.member.` in its name represents an archive member. */
export const isArchiveMember = ({ name }: JobFile): boolean => name.includes(".member.");

export function listGlobals(module: Module): string[] {
  return [...module.variables(), ...module.functions(), ...module.aliases()].map((global) => {
    const size = global.kind === "variable" ? ` of ${module.layout.getAllocSize(global.valueType)} bytes` : "";
    return `${global.name}: ${global.linkage} ${global.visibility} ${isDeclaration(global) ? "declaration" : "definition"}${size}`;
  });
}

/** Every distinct addrspacecast of a global's address, in `.ll` syntax. */
export function listCasts(module: Module): string[] {
  const text = Buffer.from(writeModule(module, "ll")).toString();
  return [...new Set<string>(text.match(/addrspacecast \([^@]*@\w+ to ptr( addrspace\(\d+\))?\)/g))].sort();
}

const readSavedModule = (file: string): Module => readModule(readFileSync(file), new Context(), { file });

export function mergeWithLlvm(inputs: readonly JobFile[]): { globals: string[]; casts: string[] } | { error: string } {
  const modules = inputs.map((input) => toBitcode(input, REFERENCE_RELEASE));
  const directory = getCachedDirectory(
    22,
    ["merge", ...inputs.map(({ name }) => name), ...modules],
    (temporaryDirectory) => {
      const files = inputs.flatMap((input, index) => {
        const path = join(temporaryDirectory, `${index}.bc`);
        writeFileSync(path, modules[index] as Uint8Array);
        return isArchiveMember(input) ? ["--start-lib", path, "--end-lib"] : [path];
      });
      const flags = [
        "-shared",
        "--lto-O0",
        "--save-temps",
        "--plugin-opt=emit-llvm",
        "-o",
        join(temporaryDirectory, "out"),
      ];
      writeFileSync(
        join(temporaryDirectory, "errors"),
        runTool(REFERENCE_RELEASE, "ld.lld", [...flags, ...files]).stderr,
      );
    },
  );
  const error = /(duplicate symbol: \w+|linking module flags '\w+': IDs have conflicting \w+)/.exec(
    readFileSync(join(directory, "errors"), "utf8"),
  );
  if (error) return { error: error[0] };
  const merged = readSavedModule(join(directory, "out.0.2.internalize.bc"));
  return { globals: listGlobals(merged), casts: listCasts(merged) };
}

/** The definitions of `module`, sorted, without the hash suffix of promoted names. */
export function listThinDefinitions(module: Module): string[] {
  return listGlobals(module)
    .filter((line) => line.includes("definition"))
    .map((line) => line.replace(/\.llvm\.\d+/, ".llvm"))
    .sort();
}

export function listLlvmThinDefinitions(inputs: readonly JobFile[], optLevel: 0 | 2): string[][] {
  const { directory } = runLlvmLink(inputs, { lto: "thin", optLevel });
  return inputs.map((_, index) => listThinDefinitions(readSavedModule(join(directory, `in${index}.bc.3.import.bc`))));
}
