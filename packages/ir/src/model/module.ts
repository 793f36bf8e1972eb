import type { ByteString } from "./byte-string.ts";
import type { Context } from "./context.ts";
import type { DataLayout } from "./data-layout.ts";
import {
  type DefinedFunction,
  type Global,
  type GlobalAlias,
  type GlobalFunction,
  type GlobalVariable,
  isDefinedFunction,
} from "./globals.ts";
import type { ConstantId, MetadataId, SymbolId } from "./ids.ts";
import type { ModuleAsm } from "./module-asm.ts";
import { PassRecords } from "./pass-records.ts";
import { toStoredGlobal } from "./stored-global.ts";

export interface ModuleHeader extends ModuleAsm {
  /** The source file or archive member, as decoded text. */
  readonly file: string;
  readonly sourceFileName: ByteString;
  readonly triple: ByteString;
  readonly dataLayout: ByteString;
  /** From bitcode's identification block, such as `LLVM22.1.8`. */
  readonly producer: string;
  /** The kind of the input's LTO summary. Only `thin` makes it a ThinLTO input. */
  readonly summary: "none" | "full" | "thin";
  /** Compiled with `-funified-lto`. */
  readonly unified: boolean;
}

/** Options common to all readers. */
export interface ReadOptions {
  /** Names the input in errors and in each global's `file`. */
  readonly file: string;
  /** Overrides the module's triple, as `-mtriple` does. */
  readonly triple?: string;
  /** Returns the data layout for a module that specifies none. */
  readonly defaultDataLayout?: (triple: string) => string;
  /**
   * Called before a named global is assigned an id, so that a later copy of a module can reuse the ids of its locals.
   */
  readonly lookupSymbol?: (name: ByteString) => SymbolId | undefined;
}

const EMPTY_HEADER: ModuleHeader = {
  file: "",
  sourceFileName: "",
  triple: "",
  dataLayout: "",
  asm: "",
  asmFragments: [],
  producer: "",
  summary: "none",
  unified: false,
};

/** An ordered set of globals. Bodies are shared, so a clone costs one map entry per global. */
export class Module {
  readonly context: Context;
  header: ModuleHeader;
  namedMetadata = new Map<ByteString, readonly MetadataId[]>();
  passRecords = new PassRecords();
  /** Set if the module may be written, in which case passes must also add the IR that only LLVM reads. */
  preservesFullIr: boolean;
  #globals = new Map<SymbolId, Global>();
  #names = new Map<ByteString, SymbolId>();
  #lastSuffix = 0;
  #cachedLayout: { readonly header: ModuleHeader; readonly layout: DataLayout } | undefined;

  constructor(context: Context, header: Partial<ModuleHeader> = {}) {
    this.context = context;
    this.preservesFullIr = context.preservesFullIr;
    this.header = { ...EMPTY_HEADER, ...header };
  }

  get layout(): DataLayout {
    const { header } = this;
    if (this.#cachedLayout?.header !== header)
      this.#cachedLayout = { header, layout: this.context.getDataLayout(header.dataLayout, header.file) };
    return this.#cachedLayout.layout;
  }

  get size(): number {
    return this.#globals.size;
  }

  get(symbol: SymbolId): Global | undefined {
    return this.#globals.get(symbol);
  }

  getByName(name: ByteString): Global | undefined {
    const symbol = this.#names.get(name);
    return symbol === undefined ? undefined : this.#globals.get(symbol);
  }

  /**
   * Appends `record`, or replaces the global with the same symbol at its position. No other global may have its name.
   * Returns the stored record, which may be a copy.
   */
  set<G extends Global>(record: G): G {
    const global = toStoredGlobal(record);
    const old = this.#globals.get(global.symbol);
    if (old?.name !== global.name) {
      if (old) this.#names.delete(old.name);
      if (global.name !== "") this.#names.set(global.name, global.symbol);
    }
    this.#globals.set(global.symbol, global);
    return global;
  }

  delete(symbol: SymbolId): void {
    const global = this.#globals.get(symbol);
    if (global) this.#names.delete(global.name);
    this.#globals.delete(symbol);
  }

  /** ValueSymbolTable::makeUniqueName: a name in use gets the suffix `.N` from a module-wide counter. */
  makeUniqueName(name: ByteString): ByteString {
    let candidate = name;
    while (this.#names.has(candidate)) candidate = `${name}.${++this.#lastSuffix}`;
    return candidate;
  }

  /** A live iterator: it also yields globals added during iteration. Order is significant only within one kind. */
  globals(): IterableIterator<Global> {
    return this.#globals.values();
  }

  functions(): GlobalFunction[] {
    return this.#filterGlobals((global) => global.kind === "function");
  }

  getDefinedFunctions(): DefinedFunction[] {
    return this.#filterGlobals(isDefinedFunction);
  }

  variables(): GlobalVariable[] {
    return this.#filterGlobals((global) => global.kind === "variable");
  }

  /** Includes ifuncs. */
  aliases(): GlobalAlias[] {
    return this.#filterGlobals((global): global is GlobalAlias => global.kind === "alias" || global.kind === "ifunc");
  }

  getAddress(global: Global): ConstantId {
    return this.context.constants.global(global.symbol, this.context.types.pointer(global.addressSpace));
  }

  clone(): Module {
    const copy = this.cloneWithoutGlobals();
    copy.#globals = new Map(this.#globals);
    copy.#names = new Map(this.#names);
    copy.#lastSuffix = this.#lastSuffix;
    return copy;
  }

  cloneWithoutGlobals(): Module {
    const copy = new Module(this.context, this.header);
    copy.namedMetadata = new Map(this.namedMetadata);
    copy.passRecords = this.passRecords.clone();
    copy.preservesFullIr = this.preservesFullIr;
    return copy;
  }

  #filterGlobals<G extends Global>(predicate: (global: Global) => global is G): G[] {
    const selected: G[] = [];
    for (const global of this.#globals.values()) if (predicate(global)) selected.push(global);
    return selected;
  }
}

/** Returns the symbol id for a global that a reader is creating. */
export function assignSymbol({ symbols }: Context, options: ReadOptions, name: ByteString, isLocal: boolean): SymbolId {
  if (name === "") return symbols.createUnique();
  return options.lookupSymbol?.(name) ?? (isLocal ? symbols.createUnique() : symbols.internExternal(name));
}
