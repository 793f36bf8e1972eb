import type { ByteString } from "./byte-string.ts";

/** The metadata kinds that have fixed IDs in LLVM 23. */
const FIXED_KINDS = `dbg tbaa prof fpmath range tbaa.struct invariant.load alias.scope noalias nontemporal
  llvm.mem.parallel_loop_access nonnull dereferenceable dereferenceable_or_null make.implicit unpredictable
  invariant.group align llvm.loop type section_prefix absolute_symbol associated callees irr_loop llvm.access.group
  callback llvm.preserve.access.index vcall_visibility noundef annotation nosanitize func_sanitize exclude memprof
  callsite kcfi_type pcsections DIAssignID coro.outside.frame mmra noalias.addrspace callee_type nofree captures
  alloc_token implicit.ref nofpclass call_target inline_history elf_section_properties guid mem.cache_hint
  block.uniformity.profile callgraph`;

/** Assigns metadata kind IDs in order of first use, as LLVM does. LLVM prints attachments in ID order. */
export class AttachmentKindTable {
  readonly names: ByteString[] = FIXED_KINDS.split(/\s+/);
  readonly #indices = new Map(this.names.map((name, index) => [name, index]));

  intern(name: ByteString): number {
    let index = this.#indices.get(name);
    if (index === undefined) this.#indices.set(name, (index = this.names.push(name) - 1));
    return index;
  }
}
