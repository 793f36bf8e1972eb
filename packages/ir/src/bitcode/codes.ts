// Block IDs and record codes of LLVM bitcode, and their mapping to IR model values. Shared by the reader and the
// writer.
import type { DebugRecord } from "../model/body.ts";
import { CODE_MODELS, COMDAT_SELECTIONS, DLL_STORAGES, UNNAMED_ADDRESSES } from "../model/global-keywords.ts";
import type { Linkage } from "../model/globals.ts";
import { Flag, Op } from "../model/opcodes.ts";
import type { Type } from "../model/types.ts";

// oxfmt-ignore
export const BlockId = {
  Module: 8, AttributeLists: 9, AttributeGroups: 10, Constants: 11, Function: 12, Identification: 13, Names: 14,
  Metadata: 15, Attachments: 16, Types: 17, UseLists: 18, ThinSummary: 20, BundleTags: 21, AttachmentKinds: 22, Strings: 23,
  FullSummary: 24, SyncScopes: 26,
} as const;

export const IdentificationCode = { Producer: 1, Epoch: 2 } as const;
export const EPOCH = 0;
/** Module version 2: operand value numbers are relative, and names are in the string table. */
export const MODULE_VERSION = 2;
/** The only record code in the string table, operand bundle tag and sync scope blocks. */
export const ENTRY_RECORD_CODE = 1;

// oxfmt-ignore
export const ModuleCode = {
  Version: 1, Triple: 2, DataLayout: 3, Asm: 4, Section: 5, Variable: 7, Function: 8, GarbageCollector: 11, Comdat: 12,
  NamesOffset: 13, Alias: 14, SourceFileName: 16, Hash: 17, Ifunc: 18, AsmProperty: 19, Guids: 20,
} as const;

export const AttributeCode = { List: 2, Group: 3 } as const;
// oxfmt-ignore
export const AttributeEncoding = {
  Flag: 0, Integer: 1, Key: 3, KeyAndValue: 4, TypeOmitted: 5, Type: 6, Range: 7, Ranges: 8,
} as const;
/** Attribute index of function attributes. Index 0 is the return value, and index n + 1 is parameter n. */
export const FUNCTION_ATTRIBUTE_INDEX = -1;
/** Encoding version in the top byte of a `memory` attribute, since LLVM 21 added the errno location. */
export const MEMORY_VERSION = 1;
/** Version 2, from LLVM 23, differs from version 1 only on AArch64. */
export const MAX_MEMORY_VERSION = 2;

/** Indexed by attribute kind code, which starts at 1. */
export const ATTRIBUTE_NAMES: readonly string[] =
  `- align alwaysinline byval inlinehint inreg minsize naked nest noalias
  nobuiltin nocapture noduplicate noimplicitfloat noinline nonlazybind noredzone noreturn nounwind optsize
  readnone readonly returned returns_twice signext alignstack ssp sspreq sspstrong sret
  sanitize_address sanitize_thread sanitize_memory uwtable zeroext builtin cold optnone inalloca nonnull
  jumptable dereferenceable dereferenceable_or_null convergent safestack argmemonly swiftself swifterror norecurse
  inaccessiblememonly inaccessiblemem_or_argmemonly allocsize writeonly speculatable strictfp sanitize_hwaddress
  nocf_check optforfuzzing shadowcallstack speculative_load_hardening
  immarg willreturn nofree nosync sanitize_memtag preallocated nomerge null_pointer_is_valid noundef byref
  mustprogress nocallback hot noprofile vscale_range swiftasync nosanitize_coverage elementtype
  disable_sanitizer_instrumentation nosanitize_bounds
  allocalign allocptr allockind presplitcoroutine fn_ret_thunk_extern skipprofile memory nofpclass optdebug writable
  coro_only_destroy_when_complete dead_on_unwind range sanitize_numerical_stability initializes hybrid_patchable
  sanitize_realtime sanitize_realtime_blocking coro_elide_safe noext
  nodivergencesource sanitize_type captures dead_on_return sanitize_alloc_token nocreateundeforpoison
  denormal_fpenv nooutline flatten noipa`.split(/\s+/);

// oxfmt-ignore
export const TypeCode = {
  Count: 1, Opaque: 6, Integer: 7, TypedPointer: 8, Array: 11, Vector: 12, LiteralStruct: 18, Name: 19, NamedStruct: 20,
  Function: 21, Pointer: 25, Target: 26, Byte: 27,
} as const;

/** Types whose records have no operands, by type code. */
export const PRIMITIVE_TYPES: ReadonlyMap<number, Type> = new Map<number, Type>([
  [2, { kind: "void" }],
  [3, { kind: "float", format: "float" }],
  [4, { kind: "float", format: "double" }],
  [5, { kind: "label" }],
  [10, { kind: "float", format: "half" }],
  [13, { kind: "float", format: "x86_fp80" }],
  [14, { kind: "float", format: "fp128" }],
  [15, { kind: "float", format: "ppc_fp128" }],
  [16, { kind: "metadata" }],
  [22, { kind: "token" }],
  [23, { kind: "float", format: "bfloat" }],
  [24, { kind: "x86_amx" }],
]);

// oxfmt-ignore
export const ConstantCode = {
  SetType: 1, Null: 2, Undef: 3, Integer: 4, WideInteger: 5, Float: 6, Aggregate: 7, String: 8, CString: 9, Binary: 10,
  Cast: 11, PlainGep: 12, Select: 13, ExtractElement: 14, InsertElement: 15, Shuffle: 16, Compare: 17,
  ResizingShuffle: 19, InBoundsGep: 20, BlockAddress: 21, Data: 22, GepWithRangeIndex: 24, Unary: 25, Poison: 26,
  DsoLocalEquivalent: 27, NoCfi: 29, Asm: 30, GepWithRange: 31, Gep: 32, SignedPointer: 33, SignedPointerWithSymbol: 34,
  Byte: 35, WideByte: 36,
} as const;

// oxfmt-ignore
export const MetadataCode = {
  Value: 2, Tuple: 3, Name: 4, DistinctTuple: 5, Kind: 6, NamedNode: 10, Attachment: 11, Strings: 35,
  GlobalAttachment: 36, IndexOffset: 38, Index: 39, ArgumentList: 46,
} as const;

/** The fixed metadata kind ID of `!dbg` (MD_dbg). */
export const DEBUG_KIND = 0;

export const NameCode = { Value: 1, Label: 2 } as const;
export const SUMMARY_FLAGS = 20;
export const SUMMARY_UNIFIED = 0x200;

// oxfmt-ignore
export const FunctionCode = {
  BlockCount: 1, Binary: 2, Cast: 3, ExtractElement: 6, InsertElement: 7, Shuffle: 8, Ret: 10, Br: 11, Switch: 12,
  Invoke: 13, Unreachable: 15, Phi: 16, Alloca: 19, Load: 20, VaArg: 23, ExtractValue: 26, InsertValue: 27, Compare: 28,
  Select: 29, IndirectBr: 31, LocationAgain: 33, Call: 34, Location: 35, Fence: 36, Resume: 39, AtomicLoad: 41, Gep: 43,
  Store: 44, AtomicStore: 45, CmpXchg: 46, LandingPad: 47, CleanupRet: 48, CatchRet: 49, CatchPad: 50, CleanupPad: 51,
  CatchSwitch: 52, Bundle: 55, Unary: 56, CallBr: 57, Freeze: 58, AtomicRmw: 59, BlockAddressUsers: 60,
  SimpleDebugValue: 64,
} as const;

export const DEBUG_RECORD_CODES: Readonly<Record<DebugRecord["kind"], number>> = {
  value: 61,
  declare: 62,
  assign: 63,
  label: 65,
  declare_value: 66,
};

/** Returns the `.ll` operand index of each debug record operand, in bitcode order. */
export function getDebugOperandOrder(kind: DebugRecord["kind"]): readonly number[] {
  if (kind === "label") return [1, 0];
  return kind === "assign" ? [6, 1, 2, 0, 3, 5, 4] : [3, 1, 2, 0];
}

/** Flag bits in the second operand of a call record, which also holds the calling convention. */
export const CallBit = {
  Tail: 1,
  MustTail: 1 << 14,
  ExplicitType: 1 << 15,
  NoTail: 1 << 16,
  FastMath: 1 << 17,
} as const;
export const INVOKE_EXPLICIT_TYPE = 1 << 13;
export const MAX_CALLING_CONVENTION = 1023;
/** Encodes an alignment of 2^32 bytes. */
export const MAX_ALIGN_CODE = 33;
export const AllocaBit = { InAlloca: 1 << 5, ExplicitType: 1 << 6, SwiftError: 1 << 7 } as const;
/** Set in the operation field of an atomicrmw. */
export const ATOMIC_ELEMENTWISE = 1 << 5;
/** Marker that precedes a metadata operand in an operand bundle record. */
export const BUNDLE_METADATA = 1 << 31;

/** Indexed by encoded binary opcode. */
// oxfmt-ignore
export const INTEGER_OPS: readonly Op[] = [
  Op.Add, Op.Sub, Op.Mul, Op.UDiv, Op.SDiv, Op.URem, Op.SRem, Op.Shl, Op.LShr, Op.AShr, Op.And, Op.Or, Op.Xor,
];
// oxfmt-ignore
export const FLOAT_OPS: readonly (Op | undefined)[] = [
  Op.FAdd, Op.FSub, Op.FMul, undefined, Op.FDiv, undefined, Op.FRem,
];

const BINARY_CODES = Object.values(Op).map((op) => Math.max(INTEGER_OPS.indexOf(op), FLOAT_OPS.indexOf(op)));
export const getEncodedBinaryOpcode = (op: Op): number => BINARY_CODES[op]!;

// oxfmt-ignore
export const LINKAGE_CODES: Readonly<Record<Linkage, number>> = {
  external: 0, appending: 2, internal: 3, extern_weak: 7, common: 8, private: 9, available_externally: 12, weak: 16,
  weak_odr: 17, linkonce: 18, linkonce_odr: 19,
};

// Each of these arrays is indexed by the value's bitcode encoding.
export const UNNAMED_ADDRESSES_BY_CODE = ["none", ...UNNAMED_ADDRESSES] as const;
export const DLL_STORAGES_BY_CODE = [undefined, ...DLL_STORAGES] as const;
export const THREAD_LOCAL_MODES = [undefined, "generaldynamic", "localdynamic", "initialexec", "localexec"] as const;
export const CODE_MODELS_BY_CODE = [undefined, ...CODE_MODELS] as const;
export const COMDAT_SELECTIONS_BY_CODE = [undefined, ...COMDAT_SELECTIONS] as const;

const WRAP_FLAGS = [Flag.NoUnsignedWrap, Flag.NoSignedWrap];
// Bit 0 is the legacy `fast` flag (UnsafeAlgebra), which is read but not written.
// oxfmt-ignore
const FAST_MATH_FLAGS = [
  0, Flag.NoNaNs, Flag.NoInfs, Flag.NoSignedZeros, Flag.AllowReciprocal, Flag.Contract, Flag.ApproxFunc, Flag.Reassoc,
];

/** Returns the IR model flag for each bit of the flags operand of an `op` record. */
function getFlagsByBit(op: Op): readonly number[] {
  switch (op) {
    case Op.Add:
    case Op.Sub:
    case Op.Mul:
    case Op.Shl:
    case Op.Trunc:
      return WRAP_FLAGS;
    case Op.UDiv:
    case Op.SDiv:
    case Op.LShr:
    case Op.AShr:
      return [Flag.Exact];
    case Op.Or:
      return [Flag.Disjoint];
    case Op.ZExt:
      return [Flag.NonNegative];
    case Op.UIToFP:
      return [Flag.NonNegative, ...FAST_MATH_FLAGS];
    case Op.ICmp:
      return [Flag.SameSign];
    case Op.GetElementPtr:
      return [Flag.InBounds, Flag.NoSignedWrap, Flag.NoUnsignedWrap];
    default:
      return FAST_MATH_OPS.includes(op) ? FAST_MATH_FLAGS : [];
  }
}

// oxfmt-ignore
const FAST_MATH_OPS: readonly Op[] = [
  Op.FNeg, Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.FRem, Op.FPTrunc, Op.FPExt, Op.FCmp, Op.Phi, Op.Select, Op.Call,
  Op.SIToFP,
];
const FLAGS_BY_OP = Object.values(Op).map(getFlagsByBit);

/** Whether the flags operand `bits` of an `op` record has a bit that no known release sets. */
export function hasUnknownFlags(op: Op, bits: number): boolean {
  return bits >>> FLAGS_BY_OP[op]!.length !== 0;
}

export function decodeFlags(op: Op, bits: number): number {
  if (bits === 0) return 0;
  const flagsByBit = FLAGS_BY_OP[op]!;
  if (flagsByBit === FAST_MATH_FLAGS) return bits & 1 ? Flag.Fast : (bits & 0x7e) | ((bits >> 7) & 1);
  let flags = 0;
  for (let bit = 0; bit < flagsByBit.length; bit++) if ((bits >> bit) & 1) flags |= flagsByBit[bit]!;
  return flags & Flag.InBounds ? flags | Flag.NoSignedWrap : flags;
}

export function encodeFlags(op: Op, flags: number): number {
  if (flags === 0) return 0;
  const flagsByBit = FLAGS_BY_OP[op]!;
  let bits = 0;
  for (let bit = 0; bit < flagsByBit.length; bit++) if (flags & flagsByBit[bit]!) bits |= 1 << bit;
  return bits;
}
