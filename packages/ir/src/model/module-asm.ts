import type { ByteString } from "./byte-string.ts";

/** Since LLVM 23, each part of the module-level assembly has properties such as `target_cpu`. */
export interface AsmFragment {
  readonly text: ByteString;
  readonly properties: readonly { readonly key: ByteString; readonly value: ByteString }[];
}

export interface ModuleAsm {
  /** The text of all fragments. */
  readonly asm: ByteString;
  /** Empty unless a fragment has a property. */
  readonly asmFragments: readonly AsmFragment[];
}

export function listAsmFragments({ asm, asmFragments }: ModuleAsm): readonly AsmFragment[] {
  return asmFragments.length > 0 || asm === "" ? asmFragments : [{ text: asm, properties: [] }];
}

/** Module::appendModuleInlineAsm: adjacent `fragments` with equal properties become one. */
export function joinAsmFragments(fragments: readonly AsmFragment[]): ModuleAsm {
  const joined: AsmFragment[] = [];
  for (const { text, properties } of fragments) {
    const continuesLast = JSON.stringify(joined.at(-1)?.properties) === JSON.stringify(properties);
    joined.push({ text: (continuesLast ? joined.pop()!.text : "") + text, properties });
  }
  const hasProperties = joined.some(({ properties }) => properties.length > 0);
  return { asm: joined.map(({ text }) => text).join(""), asmFragments: hasProperties ? joined : [] };
}
