// Each spread site such as `{ ...global, linkage }` creates another hidden class in V8, and a few dozen classes make
// every field read a hash lookup. A module therefore stores a copy with one hidden class per kind of global.
import { NO_ATTRIBUTES } from "./attributes.ts";
import type { Body } from "./body.ts";
import type { DefinedFunction, Global, GlobalAlias, GlobalBase, GlobalFunction, GlobalVariable } from "./globals.ts";
import { NO_ATTACHMENTS } from "./metadata.ts";
import { TypeTable } from "./types.ts";

type Fields = Partial<Omit<GlobalVariable, "kind" | "attributes">> &
  Partial<Omit<GlobalFunction, "kind" | "attributes">> &
  Partial<Omit<GlobalAlias, "kind">> & { readonly attributes?: unknown };

// oxlint-disable-next-line typescript/no-extraneous-class -- `instanceof` identifies the stored records.
class StoredGlobal {
  [field: string]: unknown;

  constructor(kind: Global["kind"], fields: Fields) {
    this.kind = kind;
    this.symbol = fields.symbol;
    this.name = fields.name;
    this.file = fields.file ?? "";
    this.valueType = fields.valueType;
    this.addressSpace = fields.addressSpace ?? 0;
    this.linkage = fields.linkage ?? "external";
    this.visibility = fields.visibility ?? "default";
    this.unnamedAddress = fields.unnamedAddress ?? "none";
    this.dsoLocal = fields.dsoLocal ?? false;
    this.dllStorage = fields.dllStorage;
    this.threadLocal = fields.threadLocal;
    this.partition = fields.partition;
    if (kind === "alias" || kind === "ifunc") {
      this.target = fields.target;
      return;
    }
    this.alignment = fields.alignment ?? 0;
    this.section = fields.section;
    this.comdat = fields.comdat;
    this.attachments = fields.attachments ?? NO_ATTACHMENTS;
    if (kind === "variable") {
      this.attributes = fields.attributes ?? NO_ATTRIBUTES.function;
      this.initializer = fields.initializer;
      this.constant = fields.constant ?? false;
      this.externallyInitialized = fields.externallyInitialized ?? false;
      this.sanitizerBits = fields.sanitizerBits;
      this.debugVariable = fields.debugVariable;
      this.codeModel = fields.codeModel;
    } else {
      this.attributes = fields.attributes ?? NO_ATTRIBUTES;
      this.body = fields.body;
      this.loadLocatedBody = fields.loadLocatedBody;
      this.callingConvention = fields.callingConvention ?? 0;
      this.preferredAlignment = fields.preferredAlignment;
      this.garbageCollector = fields.garbageCollector;
      this.personality = fields.personality;
      this.prefix = fields.prefix;
      this.prologue = fields.prologue;
    }
  }
}

/** Omitted `fields` get the defaults of `.ll`. */
export function createGlobal(kind: Global["kind"], fields: Fields): Global {
  return new StoredGlobal(kind, fields) as unknown as Global;
}

/** Returns `global` itself if it is already a `StoredGlobal`, so that modules share records. */
export function toStoredGlobal<G extends Global>(global: G): G {
  return global instanceof StoredGlobal ? global : (createGlobal(global.kind, global) as G);
}

type RequiredFields = Pick<GlobalBase, "symbol" | "name" | "valueType">;

export function makeVariable(fields: RequiredFields & Partial<GlobalVariable>): GlobalVariable {
  return createGlobal("variable", fields) as GlobalVariable;
}

export function makeFunction(fields: RequiredFields & Partial<GlobalFunction>): GlobalFunction {
  return createGlobal("function", fields) as GlobalFunction;
}

export function makeAlias(fields: RequiredFields & Pick<GlobalAlias, "target"> & Partial<GlobalAlias>): GlobalAlias {
  return createGlobal(fields.kind ?? "alias", fields) as GlobalAlias;
}

export function withBody(fn: GlobalFunction, body: Body): DefinedFunction {
  return toStoredGlobal({ ...fn, body: () => body });
}

/** Converts `global` to a declaration. A variable keeps its attachments, including `!absolute_symbol`. */
export function toDeclaration(global: Global, types: TypeTable): GlobalFunction | GlobalVariable {
  const linkage = global.linkage === "extern_weak" ? "extern_weak" : "external";
  switch (global.kind) {
    case "variable":
      return { ...global, linkage, initializer: undefined, comdat: undefined };
    case "function":
      return {
        ...global,
        linkage,
        body: undefined,
        comdat: undefined,
        personality: undefined,
        prefix: undefined,
        prologue: undefined,
      };
    default: {
      const { symbol, name, file, valueType, addressSpace, visibility } = global;
      const make = types.get(valueType).kind === "function" ? makeFunction : makeVariable;
      return make({ symbol, name, file, valueType, addressSpace, visibility });
    }
  }
}
