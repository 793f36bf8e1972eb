export { type AddressOffset, collectAddressOffset } from "./analysis/addresses.ts";
export { buildCallGraph, type CallGraph, type CallGraphNode, findAddressTaken } from "./analysis/call-graph.ts";
export { findSccs } from "./analysis/components.ts";
export {
  collectInstructionSymbols,
  collectSymbols,
  findReachableSymbols,
  forEachSymbol,
  getCalledFunction,
  getCalledFunctions,
  getFunctionWithType,
  getGlobalOperands,
  getReferencedSymbols,
  getReferences,
  hasNoDanglingReference,
  isInlineAsmCall,
} from "./analysis/references.ts";
export { listSkippedFeatures } from "./analysis/skipped-features.ts";
export { findInstructionLocation, getGlobalLocation, type SourceLocation } from "./analysis/source-locations.ts";
export {
  collectUsedSymbols,
  getAppendingListElements,
  getUsedListMembers,
  isUsedList,
  setUsedList,
  USED_LISTS,
} from "./analysis/used-lists.ts";
export { getUseLists, Users } from "./analysis/users.ts";
export { readBitcode, readProducer } from "./bitcode/read/read-bitcode.ts";
export { Bitstream, type Block, Cursor, SUB_BLOCK } from "./bitcode/stream/cursor.ts";
export { BLOCK_INFO, FIRST_ABBREVIATION, MAGIC } from "./bitcode/stream/format.ts";
export {
  BitWriter,
  createAbbreviation,
  createBlobOp,
  createLiteralOp,
  createVbrOp,
  type Operand,
} from "./bitcode/stream/writer.ts";
export { isLtoSimBitcode, writeBitcode } from "./bitcode/write/write-bitcode.ts";
export { isThinArchive, readArchiveMembers } from "./containers/archive.ts";
export { BinaryReader } from "./containers/binary-reader.ts";
export { SPIRV_TARGET } from "./containers/bundle.ts";
export {
  NOTE_AMDGPU_METADATA,
  readKernelLdsSizes,
  readKernelMetadata,
  readMetadataNotes,
  SECTION_NOTE,
} from "./containers/code-object.ts";
export { type ElfSymbol, isLinkedElf, readElf, readElfSymbols, SECTION_DYNAMIC_SYMBOLS } from "./containers/elf.ts";
export { OFFLOAD_SECTION } from "./containers/offload-binary.ts";
export { type Image, type OffloadDriver, unpackImages, type UnpackResult } from "./containers/unpack.ts";
export { AddressSpace } from "./model/address-spaces.ts";
export {
  type Attribute,
  type AttributeList,
  type AttributeSet,
  findAttribute,
  findReturnedParameter,
  getStringAttribute,
  hasAttribute,
  withFunctionAttribute,
  withoutFunctionAttribute,
} from "./model/attributes.ts";
export { BodyEditor, END, type NewInstruction } from "./model/body-editor.ts";
export {
  Body,
  type DebugRecord,
  Field,
  type InstructionAnnotations,
  InstructionView,
  mapAnnotations,
  memoizePerBody,
  type Notes,
  ROW_SIZE,
} from "./model/body.ts";
export { type ByteString, compareNames, toByteString, toText } from "./model/byte-string.ts";
export { type Constant, ConstantTable, getConstantOperands } from "./model/constants.ts";
export { Context, PLAIN_CALL } from "./model/context.ts";
export { alignTo, DataLayout, roundUpToPowerOfTwo } from "./model/data-layout.ts";
export {
  CallingConvention,
  type DefinedFunction,
  getComdat,
  type Global,
  type GlobalAlias,
  type GlobalFunction,
  type GlobalVariable,
  isDeclaration,
  isDeclarationForLinker,
  isDefinedFunction,
  isDiscardableIfUnused,
  isInterposable,
  isIntrinsic,
  isKernel,
  isLocal,
  isWeakForLinker,
  type Linkage,
  withLinkage,
} from "./model/globals.ts";
export {
  type ConstantId,
  type Instruction,
  isConstant,
  type MetadataId,
  NO_METADATA,
  type SymbolId,
  toInstructionIndex,
  type TypeId,
  type Value,
} from "./model/ids.ts";
export { fillSequence, renumberOperands, RunCopier } from "./model/instruction-list.ts";
export { type Attachment, findAttachment, MetadataTable, withAttachment } from "./model/metadata.ts";
export { joinAsmFragments, listAsmFragments } from "./model/module-asm.ts";
export { getIntegerModuleFlag, MODULE_FLAGS } from "./model/module-flags.ts";
export { Module, type ReadOptions } from "./model/module.ts";
export {
  ATOMIC_OPERATIONS,
  encodeAlignment,
  Flag,
  getAlignment,
  getAtomicOperation,
  getOrdering,
  getSyncScope,
  IntegerPredicate,
  isAlwaysAtomic,
  isBinary,
  isCall,
  isCast,
  isTerminator,
  Op,
  OP_NAMES,
  ORDERINGS,
  packMemoryDetail,
  UNORDERED,
  withAlignment,
} from "./model/opcodes.ts";
export { PassRecordKey } from "./model/pass-records.ts";
export { makeFunction, makeVariable, toDeclaration, withBody } from "./model/stored-global.ts";
export { getTripleGpuName, isAmdgpuTriple, isGpuInSubarchitecture, mergeTriples } from "./model/triple.ts";
export { FLOAT_BITS, type FloatFormat, getSubtypes, TypeTable } from "./model/types.ts";
export {
  type Diagnostic,
  type ExtensionPoint,
  OPTIMIZATION_LEVELS,
  type OptimizationLevel,
  type Pass,
  type PassRun,
  type Preserved,
} from "./pass.ts";
export { detectModuleFormat, readModule } from "./read-module.ts";
export { replaceGlobals } from "./replace-globals.ts";
export { allocateTemporaryArray, createLazy, memoizeWeakly, ReusableBuffer, sumBy } from "./support/collections.ts";
export { getElement, InputError } from "./support/errors.ts";
export { MAX_FILE_BYTES, MAX_PARTITIONS } from "./support/limits.ts";
export { DEFAULT_RELEASE, type Release, RELEASES } from "./support/releases.ts";
export { upgradeNvvmAnnotations } from "./upgrade/kernel-annotations.ts";
export { verifyBody } from "./verify/body.ts";
export { type ModuleFormat, writeModule } from "./write-module.ts";
