// lld's symbol resolution, which uses only symbol tables. It selects the archive members to load and each symbol's
// prevailing definition, and determines which symbols are exported.

import {
  collectUsedSymbols,
  getComdat,
  type Global,
  isDeclarationForLinker,
  isLocal,
  isWeakForLinker,
  type Module,
  type PassRun,
  type SymbolId,
  toText,
} from "@lto-sim/ir";
import { findAssemblySymbols } from "./module-assembly.ts";

export interface LinkInput {
  readonly module: Module;
  /** An archive member, loaded only if it defines a symbol that the link needs. */
  readonly lazy?: boolean;
  /** `module` holds only the symbols of a relocatable object, which takes no part in LTO. */
  readonly isMachineCode?: boolean | undefined;
}

export interface Resolution {
  prevailing?: { readonly global: Global; readonly module: Module };
  /** The most constraining among all definitions and references. */
  visibility: Global["visibility"];
  /** Every module that defines or references the symbol. */
  readonly modules: Module[];
  /** No definition has a significant address, so the symbol need not be exported. */
  omittable: boolean;
  /** Every definition and declaration is `unnamed_addr`. */
  unnamedAddress: boolean;
  /** Listed in `llvm.used` or `llvm.compiler.used`, or visible to machine code. */
  used: boolean;
  /** Has a non-weak reference, which causes an archive member to be loaded. */
  needed: boolean;
}

export interface ResolvedSymbols {
  /** The loaded modules, in the order in which lld passes them to LTO. */
  readonly modules: readonly Module[];
  /** The symbols of the loaded relocatable objects. */
  readonly machineCode: readonly Module[];
  readonly symbols: ReadonlyMap<SymbolId, Readonly<Resolution>>;
}

/** The linker-visible globals in symbol table order, excluding names such as `llvm.used`. */
export function getLinkerSymbols(module: Module): Global[] {
  return [...module.functions(), ...module.variables(), ...module.aliases()].filter(
    (global) =>
      !isLocal(global) &&
      !global.name.startsWith("llvm.") &&
      !(global.kind === "variable" && global.section === "llvm.metadata"),
  );
}

/** Whether LTO must preserve the symbol because the code object exports it or a used list contains it. */
export function isPreserved(resolution: Readonly<Resolution>): boolean {
  return resolution.used || (resolution.visibility !== "hidden" && !resolution.omittable);
}

/** GlobalValue::canBeOmittedFromSymbolTable */
export function isOmittable(global: Global): boolean {
  if (global.linkage !== "linkonce_odr") return false;
  if (global.unnamedAddress === "unnamed_addr") return true;
  return global.unnamedAddress === "local_unnamed_addr" && !(global.kind === "variable" && !global.constant);
}

const VISIBILITY_RANK = { default: 0, protected: 1, hidden: 2 };

export function getStricterVisibility(left: Global["visibility"], right: Global["visibility"]): Global["visibility"] {
  return VISIBILITY_RANK[right] > VISIBILITY_RANK[left] ? right : left;
}

/** Precedence is strong, then common, then weak. The largest common symbol prevails; otherwise the first does. */
function shouldReplace(global: Global, module: Module, prevailing: NonNullable<Resolution["prevailing"]>): boolean {
  if (!isWeakForLinker(prevailing.global)) return false;
  if (global.linkage !== "common") return !isWeakForLinker(global);
  if (prevailing.global.linkage !== "common") return true;
  return (
    module.layout.getAllocSize(global.valueType) > prevailing.module.layout.getAllocSize(prevailing.global.valueType)
  );
}

function reportDuplicate(name: string, files: readonly string[], run: PassRun): void {
  const message = `duplicate symbol: ${name}, defined in ${files.join(" and ")}`;
  run.report({ severity: "error", code: "duplicate-symbol", message, symbols: [name], files });
}

function createResolution(): Resolution {
  return {
    prevailing: undefined,
    visibility: "default",
    modules: [],
    omittable: true,
    unnamedAddress: true,
    used: false,
    needed: false,
  };
}

class Resolver {
  readonly modules = new Set<Module>();
  readonly symbols = new Map<SymbolId, Resolution>();
  /** The defining files of each symbol that has several strong definitions. */
  readonly duplicates = new Map<Global, string[]>();
  /** The first unloaded archive member that defines each symbol. */
  readonly #lazyMembers = new Map<SymbolId, Module>();
  readonly #comdatOwners = new Map<string, Module>();

  addLazyMember(member: Module): void {
    const inIr = getLinkerSymbols(member).filter((global) => !isDeclarationForLinker(global));
    const inAssembly = [...findAssemblySymbols(member)].filter(([, binding]) => binding !== "local");
    for (const symbol of [
      ...inIr.map((global) => global.symbol),
      ...inAssembly.map(([name]) => member.context.symbols.internExternal(name)),
    ]) {
      if (this.#lazyMembers.has(symbol)) continue;
      const resolution = this.symbols.get(symbol);
      if (resolution?.needed && !resolution.prevailing) return this.loadModule(member);
      this.#lazyMembers.set(symbol, member);
    }
  }

  /** Loads a module and, depth first, the archive members that it needs. */
  loadModule(first: Module): void {
    const pending = this.#addModule(first).reverse();
    for (let symbol = pending.pop(); symbol !== undefined; symbol = pending.pop()) {
      const member = this.symbols.get(symbol)?.prevailing ? undefined : this.#lazyMembers.get(symbol);
      if (member) for (const needed of this.#addModule(member).reverse()) pending.push(needed);
    }
  }

  /** Adds `module` and returns its non-weak undefined symbols. */
  #addModule(module: Module): SymbolId[] {
    if (this.modules.has(module)) return [];
    this.modules.add(module);
    const used = collectUsedSymbols(module);
    const needed: SymbolId[] = [];
    for (const global of getLinkerSymbols(module)) {
      const resolution = this.#getResolution(global.symbol);
      resolution.modules.push(module);
      resolution.visibility = getStricterVisibility(resolution.visibility, global.visibility);
      resolution.unnamedAddress &&= global.unnamedAddress === "unnamed_addr";
      resolution.used ||= used.has(global.symbol);
      if (!isDeclarationForLinker(global)) this.#addDefinition(resolution, global, module);
      else if (global.linkage !== "extern_weak") {
        resolution.needed = true;
        needed.push(global.symbol);
      }
    }
    return needed;
  }

  #addDefinition(resolution: Resolution, global: Global, module: Module): void {
    resolution.omittable &&= isOmittable(global);
    const inRepeatedComdat = this.#isInDuplicateComdat(global, module);
    const { prevailing } = resolution;
    if (!prevailing || shouldReplace(global, module, prevailing)) resolution.prevailing = { global, module };
    else if (!isWeakForLinker(global) && !inRepeatedComdat) {
      this.duplicates
        .getOrInsertComputed(prevailing.global, () => [prevailing.module.header.file])
        .push(module.header.file);
    }
  }

  #isInDuplicateComdat(global: Global, module: Module): boolean {
    const comdat = getComdat(global);
    if (!comdat || comdat.selection === "nodeduplicate") return false;
    return this.#comdatOwners.getOrInsertComputed(comdat.name, () => module) !== module;
  }

  #getResolution(symbol: SymbolId): Resolution {
    return this.symbols.getOrInsertComputed(symbol, createResolution);
  }
}

export function resolveSymbols(
  inputs: readonly LinkInput[],
  { allowMultipleDefinition }: { readonly allowMultipleDefinition: boolean },
  run: PassRun,
): ResolvedSymbols {
  const resolver = new Resolver();
  for (const { module, lazy } of inputs) {
    if (lazy) resolver.addLazyMember(module);
    else resolver.loadModule(module);
  }
  if (!allowMultipleDefinition) {
    for (const [global, files] of resolver.duplicates) reportDuplicate(toText(global.name), files, run);
  }
  const machineCode = new Set(inputs.filter(({ isMachineCode }) => isMachineCode).map(({ module }) => module));
  const loadedMachineCode = [...resolver.modules.intersection(machineCode)];
  // BitcodeCompiler::add: VisibleToRegularObj.
  for (const { symbol } of loadedMachineCode.flatMap(getLinkerSymbols))
    (resolver.symbols.get(symbol) as Resolution).used = true;
  return {
    modules: [...resolver.modules.difference(machineCode)],
    machineCode: loadedMachineCode,
    symbols: resolver.symbols,
  };
}
