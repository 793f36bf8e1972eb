// The native link of the generated objects, which reports undefined symbols.

import {
  findAddressTaken,
  findReachableSymbols,
  getReferencedSymbols,
  type Global,
  isDeclarationForLinker,
  isIntrinsic,
  isLocal,
  type Module,
  type PassRun,
  type SymbolId,
  toText,
} from "@lto-sim/ir";
import { findAssemblySymbols } from "./symbols/module-assembly.ts";

export interface GeneratedObject {
  readonly compiled: Module;
  readonly emitted: ReadonlySet<SymbolId>;
}

/**
 * Returns the definitions that codegen emits. Codegen traverses the call graph from the exported and address-taken
 * functions, so it skips a local function that only dead code calls.
 */
export function findEmittedSymbols(module: Module): Set<SymbolId> {
  const definitions = [...module.globals()].filter((global) => !isDeclarationForLinker(global));
  const addressTaken = findAddressTaken(module);
  const roots = definitions.filter(
    (global) => global.kind !== "function" || !isLocal(global) || addressTaken.has(global.symbol),
  );
  const reached = findReachableSymbols(
    module,
    roots.map(({ symbol }) => symbol),
  );
  return new Set(definitions.map(({ symbol }) => symbol).filter((symbol) => reached.has(symbol)));
}

function* getEmittedGlobals({ compiled, emitted }: GeneratedObject): Generator<Global> {
  for (const symbol of emitted) {
    const global = compiled.get(symbol) as Global;
    if (!(global.kind === "variable" && global.section === "llvm.metadata")) yield global;
  }
}

/** What the caller knows about inputs that are not part of the link. */
export interface InputKnowledge {
  /** A library that the real link has, and that is not available. */
  readonly missingLibrary?: { readonly defines: (name: string) => boolean } | undefined;
  /** Names what may add definitions to the real link, which makes every undefined symbol uncertain. */
  readonly unknownInputs?: string | undefined;
  /** Returns the cause, if an input outside the link or a similar name shows one. */
  readonly explainUndefinedSymbol?: (name: string) => string | undefined;
}

interface UndefinedOptions extends InputKnowledge {
  /** Without `--no-undefined`, the loader may resolve a symbol with default visibility. */
  readonly allowUndefined: boolean;
  /** False for a declaration that codegen resolves. */
  readonly needsDefinition: (declaration: Global) => boolean;
  /** False if `user` references `symbol` only in code that codegen drops. */
  readonly isRelocated: (user: Global, symbol: SymbolId) => boolean;
  /** Explains why no object defines `symbol` although an input does. */
  readonly explainMissingDefinition: (symbol: SymbolId) => string | undefined;
}

const MAX_REPORTED_USERS = 3;

function reportUndefined(missing: Global, users: readonly Global[], options: UndefinedOptions, run: PassRun): void {
  const name = toText(missing.name);
  const kind = missing.visibility === "default" ? "" : `${missing.visibility} `;
  const reportedUsers = users.slice(0, MAX_REPORTED_USERS);
  const locations = reportedUsers.map((user) => toText(user.name) + (user.file && ` in ${user.file}`)).join(", ");
  const others = users.length > reportedUsers.length ? ` and ${users.length - reportedUsers.length} more` : "";
  const cause = options.explainMissingDefinition(missing.symbol) ?? options.explainUndefinedSymbol?.(missing.name);
  const suffix = [cause ?? [], options.unknownInputs ?? []]
    .flat()
    .map((clause) => `; ${clause}`)
    .join("");
  run.report({
    severity: "error",
    code: "undefined-symbol",
    ...(options.unknownInputs !== undefined && { uncertain: true }),
    message: `undefined ${kind}symbol: ${name}, referenced by ${locations}${others}${suffix}`,
    symbols: [name, ...reportedUsers.map((user) => toText(user.name))],
    files: [...new Set(reportedUsers.map((user) => user.file).filter(Boolean))],
  });
}

/** Returns the predicate for the globals that the linker cannot resolve. */
export function checkUndefinedSymbols(
  objects: readonly GeneratedObject[],
  options: UndefinedOptions,
  run: PassRun,
): (global: Global) => boolean {
  const exported = new Set<string>();
  for (const object of objects) {
    for (const global of getEmittedGlobals(object)) if (!isLocal(global)) exported.add(global.name);
    for (const name of findAssemblySymbols(object.compiled).keys()) exported.add(name);
  }

  const isMissing = (global: Global): boolean =>
    isDeclarationForLinker(global) &&
    !isIntrinsic(global) &&
    !exported.has(global.name) &&
    !options.missingLibrary?.defines(global.name) &&
    global.linkage !== "extern_weak" &&
    !(options.allowUndefined && global.visibility === "default") &&
    options.needsDefinition(global);

  const missing = new Map<string, { global: Global; users: Map<SymbolId, Global> }>();
  for (const object of objects) {
    for (const user of getEmittedGlobals(object)) {
      for (const symbol of getReferencedSymbols(object.compiled, user)) {
        const global = object.compiled.get(symbol);
        if (!global || !isMissing(global) || !options.isRelocated(user, symbol)) continue;
        missing.getOrInsertComputed(global.name, () => ({ global, users: new Map() })).users.set(user.symbol, user);
      }
    }
  }
  for (const { global, users } of missing.values()) {
    reportUndefined(global, [...users.values()], options, run);
  }
  return isMissing;
}
