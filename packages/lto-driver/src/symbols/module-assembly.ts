// ModuleSymbolTable::CollectAsmSymbols: the symbols that module-level assembly defines.
import type { ByteString, Module } from "@lto-sim/ir";

export type AssemblyBinding = "local" | "global" | "weak";

const DEFINITION = /^[ \t]*(?:([\w.$]+)[ \t]*[:=]|\.(?:set|equ|comm)[ \t]+([\w.$]+))/gm;
const BINDING = /^[ \t]*\.(globa?l|weak)[ \t]+([\w.$, \t]+)/gm;

export function findAssemblySymbols({ header: { asm } }: Module): Map<ByteString, AssemblyBinding> {
  const symbols = new Map<ByteString, AssemblyBinding>(
    asm.matchAll(DEFINITION).map(([, label, assigned = ""]) => [label ?? assigned, "local"]),
  );
  for (const [, directive, names = ""] of asm.matchAll(BINDING)) {
    for (const name of names.split(/[\s,]+/))
      if (symbols.has(name)) symbols.set(name, directive === "weak" ? "weak" : "global");
  }
  return symbols;
}
