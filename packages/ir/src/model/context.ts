import { getElement } from "../support/errors.ts";
import { Arena } from "./arena.ts";
import { AttachmentKindTable } from "./attachment-kinds.ts";
import { type AttributeList, NO_ATTRIBUTES } from "./attributes.ts";
import type { ByteString } from "./byte-string.ts";
import { ConstantTable } from "./constants.ts";
import { DataLayout } from "./data-layout.ts";
import type { SymbolId } from "./ids.ts";
import { MetadataTable } from "./metadata.ts";
import { SkippedFeatureTable } from "./skipped-features.ts";
import { TypeTable } from "./types.ts";

/** The properties of a call other than its operands. Calls share entries and store the index in `detail`. */
export interface CallSite {
  readonly callingConvention: number;
  readonly attributes: AttributeList;
  readonly bundles: readonly { readonly tag: ByteString; readonly operandCount: number }[];
  /** 0 for a call, 2 for an invoke, and 1 plus the number of indirect destinations for a callbr. */
  readonly labelCount: number;
}

/** The index of the call site with the C calling convention and no attributes, bundles or labels. */
export const PLAIN_CALL = 0;

export class CallSiteTable {
  readonly #sites: CallSite[] = [{ callingConvention: 0, attributes: NO_ATTRIBUTES, bundles: [], labelCount: 0 }];

  get(index: number): CallSite {
    return getElement(this.#sites, index);
  }

  add(site: CallSite): number {
    return this.#sites.push(site) - 1;
  }
}

export class SymbolTable {
  readonly #external = new Map<ByteString, SymbolId>();
  #count = 0;

  /** Exclusive upper bound of the symbol ids, for sizing side tables. */
  get count(): number {
    return this.#count;
  }

  /** Returns the id shared by all non-local globals called `name`. */
  internExternal(name: ByteString): SymbolId {
    return this.#external.getOrInsertComputed(name, () => this.createUnique());
  }

  /** Allocates a unique id for a local, an unnamed global, or a global that a pass creates. */
  createUnique(): SymbolId {
    return this.#count++ as SymbolId;
  }
}

export class SyncScopeTable {
  /** The first two indices match bitcode; the empty name is the system scope. */
  readonly names: ByteString[] = ["singlethread", ""];

  intern(name: ByteString): number {
    const index = this.names.indexOf(name);
    return index >= 0 ? index : this.names.push(name) - 1;
  }
}

/** The tables shared by all modules of one run, so that code moves between modules without remapping. */
export class Context {
  readonly types = new TypeTable();
  readonly constants = new ConstantTable(this.types);
  readonly metadata = new MetadataTable();
  readonly symbols = new SymbolTable();
  readonly callSites = new CallSiteTable();
  readonly syncScopes = new SyncScopeTable();
  readonly arena = new Arena();
  readonly attachmentKinds = new AttachmentKindTable();
  readonly skippedFeatures = new SkippedFeatureTable();
  /** Set when IR will be written. Otherwise readers skip local names, debug information and most attachments. */
  readonly preservesFullIr: boolean;
  readonly #layouts = new Map<ByteString, DataLayout>();

  constructor({ preservesFullIr = false }: { readonly preservesFullIr?: boolean } = {}) {
    this.preservesFullIr = preservesFullIr;
  }

  /** Parses and caches the data layout `text`. `file` is used in the error message if it is malformed. */
  getDataLayout(text: ByteString, file: string): DataLayout {
    return this.#layouts.getOrInsertComputed(text, () => new DataLayout(this.types, text, file));
  }
}
