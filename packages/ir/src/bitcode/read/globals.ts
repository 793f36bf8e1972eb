import type { ByteString } from "../../model/byte-string.ts";
import { VISIBILITIES } from "../../model/global-keywords.ts";
import { type Comdat, type Global, type GlobalFunction, isLocal, type Linkage, LINKAGES } from "../../model/globals.ts";
import type { ConstantId, MetadataId, SymbolId } from "../../model/ids.ts";
import { type Attachment, NO_ATTACHMENTS } from "../../model/metadata.ts";
import { assignSymbol, type ReadOptions } from "../../model/module.ts";
import { makeAlias, makeFunction, makeVariable } from "../../model/stored-global.ts";
import { isDebugIntrinsic } from "../../upgrade/debug-intrinsics.ts";
import {
  CODE_MODELS_BY_CODE,
  COMDAT_SELECTIONS_BY_CODE,
  DLL_STORAGES_BY_CODE,
  LINKAGE_CODES,
  MAX_ALIGN_CODE,
  MAX_CALLING_CONVENTION,
  ModuleCode,
  THREAD_LOCAL_MODES,
  UNNAMED_ADDRESSES_BY_CODE,
} from "../codes.ts";
import { throwMalformed, throwUnsupported } from "../errors.ts";
import {
  ALIAS_FIELDS,
  type CommonFields,
  FUNCTION_FIELDS,
  GLOBAL_FIELDS,
  IFUNC_FIELDS,
  type ObjectFields,
  VARIABLE_FIELDS,
  VariableBit,
} from "../global-fields.ts";
import type { Cursor } from "../stream/cursor.ts";
import type { ReaderState } from "./reader-state.ts";
import { FUNCTION, SIZED, type TypeInfo, VALUE } from "./type-info.ts";

export type BodyLoaders = Pick<GlobalFunction, "body" | "loadLocatedBody">;

export interface GlobalAttachments {
  readonly attachments: Attachment[];
  debugVariable?: MetadataId;
}

const LINKAGES_BY_CODE = new Map(LINKAGES.map((linkage) => [LINKAGE_CODES[linkage], linkage]));

export function isGlobalRecord(code: number): boolean {
  return (
    code === ModuleCode.Variable ||
    code === ModuleCode.Function ||
    code === ModuleCode.Alias ||
    code === ModuleCode.Ifunc
  );
}

/**
 * Reads global records in two passes over the module block. `declareGlobal` assigns the symbols, which module-level
 * constants reference; `readGlobal` creates the globals after those constants have been read.
 */
export class GlobalsReader {
  readonly sections: ByteString[] = [];
  readonly garbageCollectors: ByteString[] = [];
  private readonly source: ReaderState;
  private readonly cursor: Cursor;
  private readonly strings: Buffer;
  private readonly options: ReadOptions;
  private readonly comdats: Comdat[] = [];
  private readonly declarations: { symbol: SymbolId; name: ByteString; addressSpace: number; linkage: Linkage }[] = [];
  private createdCount = 0;

  constructor(source: ReaderState, cursor: Cursor, strings: Buffer, options: ReadOptions) {
    this.source = source;
    this.cursor = cursor;
    this.strings = strings;
    this.options = options;
  }

  readComdat(): void {
    const selection =
      COMDAT_SELECTIONS_BY_CODE[this.cursor.at(2)] ??
      throwMalformed(`invalid comdat selection kind ${this.cursor.at(2)}`);
    this.comdats.push({ name: this.readString(0), selection });
  }

  declareGlobal(code: number): void {
    const { cursor, source } = this;
    const { constants } = source.context;
    const name = this.readString(0);
    const linkage =
      LINKAGES_BY_CODE.get(cursor.at(GLOBAL_FIELDS.linkage)) ??
      throwUnsupported(`linkage ${cursor.at(GLOBAL_FIELDS.linkage)} is unknown`);
    let addressSpace = cursor.at(ALIAS_FIELDS.addressSpace);
    if (code === ModuleCode.Variable) addressSpace = cursor.at(VARIABLE_FIELDS.flags) >>> 2;
    if (code === ModuleCode.Function) addressSpace = cursor.getOptional(FUNCTION_FIELDS.addressSpace);
    const symbol = assignSymbol(source.context, this.options, name, isLocal({ linkage }));
    const type = source.types.getPointerType(addressSpace);
    if (code === ModuleCode.Function && isDebugIntrinsic(name)) source.debugIntrinsics.set(source.values.count, name);
    source.values.add(constants.global(symbol, type.id), type);
    this.declarations.push({ symbol, name, addressSpace, linkage });
  }

  /** Each call of `createBodyLoader` consumes the next function block. */
  readGlobal(
    code: number,
    attachmentsByValue: ReadonlyMap<number, GlobalAttachments>,
    createBodyLoader: (signature: TypeInfo) => BodyLoaders,
  ): Global {
    const { attachments = NO_ATTACHMENTS, debugVariable } = attachmentsByValue.get(this.createdCount) ?? {};
    if (code === ModuleCode.Variable) return this.readVariable(attachments, debugVariable);
    if (code === ModuleCode.Function) return this.readFunction(attachments, createBodyLoader);
    const isAlias = code === ModuleCode.Alias;
    const target = this.source.values.getConstant(this.cursor.at(ALIAS_FIELDS.target));
    const common = this.readCommonFields(
      isAlias ? ALIAS_FIELDS : IFUNC_FIELDS,
      this.source.types.getWithTraits(VALUE | FUNCTION, this.cursor.at(GLOBAL_FIELDS.type)),
    );
    return makeAlias({ ...common, kind: isAlias ? "alias" : "ifunc", target });
  }

  private readVariable(attachments: readonly Attachment[], debugVariable: MetadataId | undefined): Global {
    const { cursor, source } = this;
    const flags = cursor.at(VARIABLE_FIELDS.flags);
    if ((flags & VariableBit.ExplicitType) === 0) throwUnsupported("global variable record without an explicit type");
    const initializer = this.readOptionalConstant(VARIABLE_FIELDS.initializer);
    const type = source.types.getWithTraits(initializer === undefined ? VALUE : SIZED, cursor.at(GLOBAL_FIELDS.type));
    return makeVariable(
      Object.assign(this.readCommonFields(VARIABLE_FIELDS, type), this.readObjectFields(VARIABLE_FIELDS), {
        attachments,
        debugVariable,
        initializer,
        constant: (flags & VariableBit.Constant) !== 0,
        externallyInitialized: cursor.getOptional(VARIABLE_FIELDS.externallyInitialized) !== 0,
        attributes: source.getAttributeList(cursor.getOptional(VARIABLE_FIELDS.attributes)).function,
        sanitizerBits: cursor.getOptional(VARIABLE_FIELDS.sanitizer) || undefined,
        codeModel: CODE_MODELS_BY_CODE[cursor.getOptional(VARIABLE_FIELDS.codeModel)],
      }),
    );
  }

  private readFunction(
    attachments: readonly Attachment[],
    createBodyLoader: (signature: TypeInfo) => BodyLoaders,
  ): Global {
    const { cursor, source } = this;
    const signature = source.types.getWithTraits(FUNCTION, cursor.at(GLOBAL_FIELDS.type));
    const loaders = cursor.at(FUNCTION_FIELDS.isDeclaration) === 0 ? createBodyLoader(signature) : undefined;
    return makeFunction(
      Object.assign(this.readCommonFields(FUNCTION_FIELDS, signature), this.readObjectFields(FUNCTION_FIELDS), {
        attachments,
        body: loaders?.body,
        loadLocatedBody: loaders?.loadLocatedBody,
        callingConvention: cursor.at(FUNCTION_FIELDS.convention) & MAX_CALLING_CONVENTION,
        attributes: source.getAttributeList(cursor.at(FUNCTION_FIELDS.attributes)),
        garbageCollector: this.readListItem(this.garbageCollectors, FUNCTION_FIELDS.garbageCollector),
        preferredAlignment: this.readAlignment(FUNCTION_FIELDS.preferredAlignment) || undefined,
        personality: this.readOptionalConstant(FUNCTION_FIELDS.personality),
        prefix: this.readOptionalConstant(FUNCTION_FIELDS.prefix),
        prologue: this.readOptionalConstant(FUNCTION_FIELDS.prologue),
      }),
    );
  }

  /** Callers extend the result with Object.assign, which V8 runs many times faster than a spread that adds keys. */
  private readCommonFields(fields: CommonFields, type: TypeInfo) {
    const { symbol, name, addressSpace, linkage } = this.declarations[this.createdCount++]!;
    this.source.skipTrailingFields(this.cursor, fields.length, "a global's record");
    const readField = (index: number | undefined): number => (index === undefined ? 0 : this.cursor.getOptional(index));
    return {
      symbol,
      name,
      file: this.options.file,
      valueType: type.id,
      addressSpace,
      linkage,
      visibility: (isLocal({ linkage }) ? undefined : VISIBILITIES[readField(fields.visibility)]) ?? "default",
      unnamedAddress: UNNAMED_ADDRESSES_BY_CODE[readField(fields.unnamedAddress)] ?? "none",
      dsoLocal: readField(fields.dsoLocal) === 1,
      dllStorage: DLL_STORAGES_BY_CODE[readField(fields.dllStorage)],
      threadLocal: THREAD_LOCAL_MODES[readField(fields.threadLocal)],
      partition: readField(fields.partition + 1) === 0 ? undefined : this.readString(fields.partition),
    } as const;
  }

  private readObjectFields(fields: ObjectFields) {
    return {
      alignment: this.readAlignment(fields.alignment),
      section: this.readListItem(this.sections, fields.section),
      comdat: this.readListItem(this.comdats, fields.comdat),
    };
  }

  /** Returns 0 if operand `index` specifies no alignment. */
  private readAlignment(index: number): number {
    const alignCode = index < this.cursor.length ? this.cursor.getNumber(index) : 0;
    if (alignCode > MAX_ALIGN_CODE) throwMalformed(`invalid alignment code ${alignCode}`);
    return alignCode === 0 ? 0 : 2 ** (alignCode - 1);
  }

  /** Reads operand `index` as a 1-based index into `items`; 0 means none. */
  private readListItem<T>(items: readonly T[], index: number): T | undefined {
    const number = this.cursor.getOptional(index);
    return number === 0
      ? undefined
      : (items[number - 1] ?? throwMalformed(`invalid section, comdat or GC ID ${number}`));
  }

  private readOptionalConstant(index: number): ConstantId | undefined {
    const number = this.cursor.getOptional(index);
    return number === 0 ? undefined : this.source.values.getConstant(number - 1);
  }

  private readString(index: number): ByteString {
    const start = this.cursor.getNumber(index);
    const end = start + this.cursor.getNumber(index + 1);
    if (end > this.strings.length) throwMalformed(`name ends at offset ${end}, past the end of the string table`);
    return this.strings.toString("latin1", start, end);
  }
}
