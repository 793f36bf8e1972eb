// Scales up a job by writing copies of its modules with disjoint definitions.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Context, type Global, isDeclaration, isLocal, type Module, readModule, writeModule } from "@lto-sim/ir";

const readModuleFile = (file: string): Module =>
  readModule(readFileSync(file), new Context({ preservesFullIr: true }), { file });

function isProgramSymbol(global: Global): boolean {
  return !isLocal(global) && !isDeclaration(global) && global.linkage !== "appending";
}

export function writeCopies(files: readonly string[], count: number, directory: string): string[] {
  const defined = new Set(
    files.flatMap((file) => [...readModuleFile(file).globals()].filter(isProgramSymbol).map(({ name }) => name)),
  );
  const written = files.map((file) => {
    const original = readModuleFile(file);
    return Array.from({ length: count }, (_, copy) => {
      const getCopyName = (name: string): string => (defined.has(name) ? `${name}.copy${copy}` : name);
      const module = original.clone();
      for (const global of original.globals()) {
        const comdat =
          "comdat" in global && global.comdat
            ? { comdat: { ...global.comdat, name: getCopyName(global.comdat.name) } }
            : {};
        module.set({ ...global, ...comdat, name: getCopyName(global.name) });
      }
      const path = join(directory, `${copy}-${basename(file)}`);
      writeFileSync(path, writeModule(module, "bc"));
      return path;
    });
  });
  return written.flat().sort();
}
