import type { AttributeList, AttributeSet } from "./attributes.ts";
import type { Body } from "./body.ts";
import type { ByteString } from "./byte-string.ts";
import type { ConstantId, MetadataId, SymbolId, TypeId } from "./ids.ts";
import type { Attachment } from "./metadata.ts";

// oxfmt-ignore
export const LINKAGES = [
  "external", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "appending", "internal", "private",
  "extern_weak", "common",
] as const;
export type Linkage = (typeof LINKAGES)[number];

/** LLVM's IDs for the calling conventions that affect the simulation. */
// oxfmt-ignore
export const CallingConvention = {
  C: 0, Fast: 8, Cold: 9, PtxKernel: 71, SpirKernel: 76, AmdgpuKernel: 91,
} as const;

export interface Comdat {
  readonly name: ByteString;
  readonly selection: "any" | "exactmatch" | "largest" | "nodeduplicate" | "samesize";
}

export interface GlobalBase {
  readonly symbol: SymbolId;
  /** Empty for a numbered global such as `@0`. */
  readonly name: ByteString;
  /** The source input, as decoded text; empty if a pass created the global. */
  readonly file: string;
  /** A variable's or alias's value type, or a function's signature. */
  readonly valueType: TypeId;
  readonly addressSpace: number;
  readonly linkage: Linkage;
  readonly visibility: "default" | "hidden" | "protected";
  readonly unnamedAddress: "none" | "unnamed_addr" | "local_unnamed_addr";
  /** Set only if explicit; local linkage and non-default visibility also imply `dso_local`. */
  readonly dsoLocal: boolean;
  readonly dllStorage?: "dllimport" | "dllexport";
  readonly threadLocal?: "generaldynamic" | "localdynamic" | "initialexec" | "localexec";
  readonly partition?: ByteString;
}

interface ObjectBase extends GlobalBase {
  /** In bytes; 0 if unspecified. */
  readonly alignment: number;
  readonly section?: ByteString;
  readonly comdat?: Comdat;
  /** The attachments of a defined function are in its body instead. */
  readonly attachments: readonly Attachment[];
}

export interface GlobalVariable extends ObjectBase {
  readonly kind: "variable";
  readonly initializer?: ConstantId;
  readonly constant: boolean;
  readonly externallyInitialized: boolean;
  readonly attributes: AttributeSet;
  /** Uses the bitcode encoding. */
  readonly sanitizerBits?: number;
  /** The input's `!dbg` attachment, kept even if `attachments` omits it. See `source-locations.ts`. */
  readonly debugVariable?: MetadataId;
  readonly codeModel?: "tiny" | "small" | "kernel" | "medium" | "large";
}

export interface GlobalFunction extends ObjectBase {
  readonly kind: "function";
  /** Decodes the body on the first call and caches it. Absent for a declaration. */
  readonly body?: () => Body;
  /** Decodes the input's body again, with its debug locations. Passes leave it unchanged. See `source-locations.ts`. */
  readonly loadLocatedBody?: () => Body;
  readonly callingConvention: number;
  readonly attributes: AttributeList;
  /** In bytes. */
  readonly preferredAlignment?: number;
  readonly garbageCollector?: ByteString;
  readonly personality?: ConstantId;
  readonly prefix?: ConstantId;
  readonly prologue?: ConstantId;
}

export interface DefinedFunction extends GlobalFunction {
  readonly body: () => Body;
}

export interface GlobalAlias extends GlobalBase {
  readonly kind: "alias" | "ifunc";
  /** The aliasee or the resolver. */
  readonly target: ConstantId;
}

/** Immutable: a pass stores a modified copy in its module. */
export type Global = GlobalVariable | GlobalFunction | GlobalAlias;

export function isDefinedFunction(global: Global | undefined): global is DefinedFunction {
  return global?.kind === "function" && global.body !== undefined;
}

export function isDeclaration(global: Global): boolean {
  if (global.kind === "function") return global.body === undefined;
  return global.kind === "variable" && global.initializer === undefined;
}

/** Also true of `available_externally` bodies, which are never emitted. */
export function isDeclarationForLinker(global: Global): boolean {
  return global.linkage === "available_externally" || isDeclaration(global);
}

export function isLocal({ linkage }: Pick<Global, "linkage">): boolean {
  return linkage === "internal" || linkage === "private";
}

function isLinkOnce({ linkage }: Global): boolean {
  return linkage === "linkonce" || linkage === "linkonce_odr";
}

export function isWeakForLinker(global: Global): boolean {
  const { linkage } = global;
  return (
    isLinkOnce(global) ||
    linkage === "weak" ||
    linkage === "weak_odr" ||
    linkage === "common" ||
    linkage === "extern_weak"
  );
}

/** Whether the definition may be replaced by one with different semantics. */
export function isInterposable({ linkage }: Global): boolean {
  return linkage === "weak" || linkage === "linkonce" || linkage === "common" || linkage === "extern_weak";
}

export function isDiscardableIfUnused(global: Global): boolean {
  return isLocal(global) || isLinkOnce(global) || global.linkage === "available_externally";
}

export function isKernel(global: Global | undefined): boolean {
  if (global?.kind !== "function") return false;
  return (
    global.callingConvention === CallingConvention.AmdgpuKernel ||
    global.callingConvention === CallingConvention.SpirKernel
  );
}

export function isIntrinsic(global: Global | undefined): boolean {
  return global?.kind === "function" && global.name.startsWith("llvm.");
}

export function getComdat(global: Global): Comdat | undefined {
  return global.kind === "function" || global.kind === "variable" ? global.comdat : undefined;
}

/** GlobalValue::setLinkage: a local has default visibility, and stays `dso_local` if it is later exported again. */
export function withLinkage<G extends Global>(global: G, linkage: Linkage): G {
  if (!isLocal({ linkage })) return { ...global, linkage, dsoLocal: global.dsoLocal || isLocal(global) };
  return { ...global, linkage, visibility: "default", dllStorage: undefined, dsoLocal: true };
}
