/** The keywords that the parser and the printer share. */
import { parseEnumeration } from "../model/debug-names.ts";
import { Flag, Op } from "../model/opcodes.ts";

export const THREAD_LOCAL_MODELS = ["localdynamic", "initialexec", "localexec"] as const;
export const DEBUG_RECORD_KINDS = ["value", "declare", "declare_value", "assign", "label"] as const;

// In `SANITIZERS` and `ASM_OPTIONS`, the keyword at index `i` corresponds to bit `i`.
export const SANITIZERS = [
  "no_sanitize_address",
  "no_sanitize_hwaddress",
  "sanitize_memtag",
  "sanitize_address_dyninit",
];
export const ASM_OPTIONS = ["sideeffect", "alignstack", "inteldialect", "unwind"];

/** Any other calling convention is written as `cc 123`. */
export const CALLING_CONVENTIONS = parseEnumeration(
  "",
  `ccc fastcc=8 coldcc ghccc anyregcc=13 preserve_mostcc preserve_allcc swiftcc cxx_fast_tlscc tailcc cfguard_checkcc
  swifttailcc preserve_nonecc x86_stdcallcc=64 x86_fastcallcc arm_apcscc arm_aapcscc arm_aapcs_vfpcc msp430_intrcc
  x86_thiscallcc ptx_kernel ptx_device spir_func=75 spir_kernel intel_ocl_bicc x86_64_sysvcc win64cc x86_vectorcallcc
  hhvmcc hhvm_ccc x86_intrcc avr_intrcc avr_signalcc amdgpu_vs=87 amdgpu_gs amdgpu_ps amdgpu_cs amdgpu_kernel
  x86_regcallcc amdgpu_hs amdgpu_ls=95 amdgpu_es aarch64_vector_pcs aarch64_sve_vector_pcs amdgpu_gfx=100
  aarch64_sme_preservemost_from_x0=102 aarch64_sme_preservemost_from_x2 amdgpu_cs_chain amdgpu_cs_chain_preserve
  m68k_rtdcc graalcc riscv_vector_cc=110 aarch64_sme_preservemost_from_x1 amdgpu_gfx_whole_wave=124
  cheriot_compartmentcallcc cheriot_compartmentcalleecc cheriot_librarycallcc`,
);

/** Maps keywords to flag bits, in print order; a multi-bit keyword precedes those of its single bits. */
export type FlagWords = ReadonlyMap<string, number>;

const createFlagWords = (words: Readonly<Record<string, number>>): FlagWords => new Map(Object.entries(words));

const NO_FLAGS = createFlagWords({});
const FAST_MATH = createFlagWords({
  fast: Flag.Fast,
  reassoc: Flag.Reassoc,
  nnan: Flag.NoNaNs,
  ninf: Flag.NoInfs,
  nsz: Flag.NoSignedZeros,
  arcp: Flag.AllowReciprocal,
  contract: Flag.Contract,
  afn: Flag.ApproxFunc,
});
const NO_WRAP = createFlagWords({ nuw: Flag.NoUnsignedWrap, nsw: Flag.NoSignedWrap });
export const TAIL_KINDS = createFlagWords({ tail: Flag.Tail, musttail: Flag.MustTail, notail: Flag.NoTail });

const FLAGS_BY_OP: readonly (readonly [FlagWords, readonly Op[]])[] = [
  [FAST_MATH, [Op.FNeg, Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.FRem, Op.FCmp, Op.FPTrunc, Op.FPExt]],
  [FAST_MATH, [Op.Phi, Op.Select, Op.Call, Op.SIToFP]],
  [new Map([...FAST_MATH, ["nneg", Flag.NonNegative]]), [Op.UIToFP]],
  [NO_WRAP, [Op.Add, Op.Sub, Op.Mul, Op.Shl, Op.Trunc]],
  [createFlagWords({ exact: Flag.Exact }), [Op.UDiv, Op.SDiv, Op.LShr, Op.AShr]],
  [createFlagWords({ disjoint: Flag.Disjoint }), [Op.Or]],
  [createFlagWords({ nneg: Flag.NonNegative }), [Op.ZExt]],
  [createFlagWords({ samesign: Flag.SameSign }), [Op.ICmp]],
  [
    createFlagWords({ inbounds: Flag.InBounds | Flag.NoSignedWrap, nusw: Flag.NoSignedWrap, nuw: Flag.NoUnsignedWrap }),
    [Op.GetElementPtr],
  ],
  [createFlagWords({ volatile: Flag.Volatile }), [Op.Load, Op.Store]],
  [createFlagWords({ volatile: Flag.Volatile, elementwise: Flag.Elementwise }), [Op.AtomicRmw]],
  [createFlagWords({ weak: Flag.Weak, volatile: Flag.Volatile }), [Op.CmpXchg]],
  [createFlagWords({ inalloca: Flag.InAlloca, swifterror: Flag.SwiftError }), [Op.Alloca]],
];

/** The flag keywords that may follow each opcode, indexed by opcode. */
export const FLAG_WORDS: readonly FlagWords[] = Object.values(Op).map(
  (op) => FLAGS_BY_OP.find(([, ops]) => ops.includes(op))?.[0] ?? NO_FLAGS,
);

/** Greedily splits `flags` into keywords from `words`. `rest` holds the unmatched bits. */
export function splitFlags(flags: number, words: FlagWords): { names: string[]; rest: number } {
  const names: string[] = [];
  let rest = flags;
  for (const [name, bits] of words) {
    if (bits === 0 || (rest & bits) !== bits) continue;
    names.push(name);
    rest = (rest & ~bits) >>> 0;
  }
  return { names, rest };
}

/** In Attribute::AttrKind order, which is the print order. */
export const ATTRIBUTES = {
  flag: parseEnumeration(
    "",
    `allocalign allocptr alwaysinline builtin cold convergent coro_only_destroy_when_complete coro_elide_safe
    dead_on_return dead_on_unwind disable_sanitizer_instrumentation flatten fn_ret_thunk_extern hot hybrid_patchable immarg
    inreg inlinehint jumptable minsize mustprogress naked nest noalias nobuiltin nocallback nocf_check
    nocreateundeforpoison nodivergencesource noduplicate noext nofree noipa noimplicitfloat noinline nomerge nooutline noprofile
    norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef nounwind nonlazybind nonnull
    null_pointer_is_valid optforfuzzing optdebug optsize optnone presplitcoroutine readnone readonly returned
    returns_twice signext safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memtag
    sanitize_memory sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread
    sanitize_type shadowcallstack skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp
    swiftasync swifterror swiftself willreturn writable writeonly zeroext`,
  ).values,
  type: parseEnumeration("", "byref=100 byval elementtype inalloca preallocated sret").values,
  integer: parseEnumeration(
    "",
    `align=200 allockind allocsize captures dead_on_return denormal_fpenv dereferenceable dereferenceable_or_null memory
    nofpclass alignstack uwtable vscale_range`,
  ).values,
  ranges: parseEnumeration("", "range=300 initializes").values,
};

/** Legacy attributes that LLVM 22 upgrades to `captures` and `memory`. */
export const OLD_ATTRIBUTES = ["nocapture", "argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly"];

/** Each location has two bits in the value of `memory`, in this order. The empty name is all other memory. */
export const MEMORY_LOCATIONS = ["argmem", "inaccessiblemem", "errnomem", "", "target_mem0", "target_mem1"];
export const MEMORY_ACCESSES = ["none", "read", "write", "readwrite"];

/** Indexed by the encoding in `denormal_fpenv`. */
export const DENORMAL_KINDS = ["ieee", "preservesign", "positivezero", "dynamic"];

export const CAPTURE_COMPONENTS = createFlagWords({
  none: 0,
  address: 3,
  address_is_null: 1,
  provenance: 12,
  read_provenance: 4,
});
export const ALLOCATION_KINDS = createFlagWords({
  alloc: 1,
  realloc: 2,
  free: 4,
  uninitialized: 8,
  zeroed: 16,
  aligned: 32,
});
export const FLOAT_CLASSES = parseEnumeration(
  "",
  `all=0x3ff nan=0x3 snan=0x1 qnan=0x2 inf=0x204 ninf=0x4 pinf=0x200 zero=0x60 nzero=0x20 pzero=0x40 sub=0x90 nsub=0x10
  psub=0x80 norm=0x108 nnorm=0x8 pnorm=0x100`,
).values;

/** The debug node fields that ROCm's fork has renamed. */
export const ROCM_FIELD_NAMES: ReadonlyMap<string, string> = new Map([["dwarfAddressSpace", "addressSpace"]]);

/** The parts of a DIDerivedType's `ptrAuth` scalar. */
export const POINTER_AUTHENTICATION_FIELDS = [
  { name: "ptrAuthKey", shift: 0, bits: 4 },
  { name: "ptrAuthIsAddressDiscriminated", shift: 4, bits: 1 },
  { name: "ptrAuthExtraDiscriminator", shift: 5, bits: 16 },
  { name: "ptrAuthIsaPointer", shift: 21, bits: 1 },
  { name: "ptrAuthAuthenticatesNullValues", shift: 22, bits: 1 },
];

/** Maps the twelve `riscv_vls_cc` convention IDs to their vector widths, which double from 32. */
export const VECTOR_LENGTH_CONVENTIONS: ReadonlyMap<number, number> = new Map(
  Array.from({ length: 12 }, (_, index) => [112 + index, 32 << index]),
);
