import { NO_ATTRIBUTES } from "../../model/attributes.ts";
import type { ByteString } from "../../model/byte-string.ts";
import { VISIBILITIES } from "../../model/global-keywords.ts";
import type { Comdat, Global, GlobalAlias, GlobalFunction, GlobalVariable } from "../../model/globals.ts";
import type { ConstantId } from "../../model/ids.ts";
import { encodeAlignment } from "../../model/opcodes.ts";
import {
  CODE_MODELS_BY_CODE,
  COMDAT_SELECTIONS_BY_CODE,
  DLL_STORAGES_BY_CODE,
  LINKAGE_CODES,
  ModuleCode,
  THREAD_LOCAL_MODES,
  UNNAMED_ADDRESSES_BY_CODE,
} from "../codes.ts";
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
import type { BitWriter } from "../stream/writer.ts";
import { NameEnumerator, type ValueEnumerator } from "./value-enumerator.ts";

/** Builds the records of a module's globals and the string table of their names. */
export class GlobalsWriter {
  stringsLength = 0;
  private readonly tables: ValueEnumerator;
  private readonly offsets = new Map<ByteString, number>();
  private readonly sections = new NameEnumerator();
  private readonly garbageCollectors = new NameEnumerator();
  private readonly comdatNumbers = new Map<ByteString, number>();
  private readonly comdats: number[][] = [];
  private readonly records: [code: number, operands: number[]][];

  constructor(tables: ValueEnumerator) {
    this.tables = tables;
    this.records = tables.globals.map((global) => {
      if (global.kind === "variable") return [ModuleCode.Variable, this.encodeVariable(global)];
      if (global.kind === "function") return [ModuleCode.Function, this.encodeFunction(global)];
      return [global.kind === "alias" ? ModuleCode.Alias : ModuleCode.Ifunc, this.encodeAlias(global)];
    });
  }

  buildStringTable(): Uint8Array {
    return Buffer.from([...this.offsets.keys()].join(""), "latin1");
  }

  write(out: BitWriter): void {
    for (const comdat of this.comdats) out.emitRecord(ModuleCode.Comdat, comdat);
    for (const name of this.sections.names) out.emitStringRecord(ModuleCode.Section, [name]);
    for (const name of this.garbageCollectors.names) out.emitStringRecord(ModuleCode.GarbageCollector, [name]);
    for (const [code, operands] of this.records) out.emitRecord(code, operands);
  }

  private encodeVariable(variable: GlobalVariable): number[] {
    const fields = VARIABLE_FIELDS;
    const record = this.encodeObjectFields(variable, fields);
    const bits = VariableBit.ExplicitType | (variable.constant ? VariableBit.Constant : 0);
    record[fields.flags] = bits | (variable.addressSpace << 2);
    record[fields.initializer] = this.encodeOptionalConstant(variable.initializer);
    record[fields.externallyInitialized] = Number(variable.externallyInitialized);
    if (variable.attributes.length > 0) {
      record[fields.attributes] = this.tables.attributes.getNumber({ ...NO_ATTRIBUTES, function: variable.attributes });
    }
    record[fields.sanitizer] = variable.sanitizerBits ?? 0;
    record[fields.codeModel] = CODE_MODELS_BY_CODE.indexOf(variable.codeModel);
    return record;
  }

  private encodeFunction(fn: GlobalFunction): number[] {
    const fields = FUNCTION_FIELDS;
    const record = this.encodeObjectFields(fn, fields);
    record[fields.convention] = fn.callingConvention;
    record[fields.isDeclaration] = fn.body ? 0 : 1;
    record[fields.attributes] = this.tables.attributes.getNumber(fn.attributes);
    if (fn.garbageCollector)
      record[fields.garbageCollector] = this.garbageCollectors.getNumber(fn.garbageCollector) + 1;
    record[fields.prologue] = this.encodeOptionalConstant(fn.prologue);
    record[fields.prefix] = this.encodeOptionalConstant(fn.prefix);
    record[fields.personality] = this.encodeOptionalConstant(fn.personality);
    record[fields.addressSpace] = fn.addressSpace;
    if (fn.preferredAlignment) record[fields.preferredAlignment] = encodeAlignment(fn.preferredAlignment);
    return record;
  }

  private encodeAlias(alias: GlobalAlias): number[] {
    const record = this.encodeCommonFields(alias, alias.kind === "alias" ? ALIAS_FIELDS : IFUNC_FIELDS);
    record[ALIAS_FIELDS.addressSpace] = alias.addressSpace;
    record[ALIAS_FIELDS.target] = this.tables.constants.getNumber(alias.target);
    return record;
  }

  private encodeObjectFields(global: GlobalVariable | GlobalFunction, fields: ObjectFields): number[] {
    const record = this.encodeCommonFields(global, fields);
    if (global.alignment !== 0) record[fields.alignment] = encodeAlignment(global.alignment);
    if (global.section) record[fields.section] = this.sections.getNumber(global.section) + 1;
    if (global.comdat) record[fields.comdat] = this.getComdatNumber(global.comdat);
    return record;
  }

  private encodeCommonFields(global: Global, fields: CommonFields): number[] {
    const record = Array<number>(fields.length).fill(0);
    this.setStringField(record, GLOBAL_FIELDS.name, global.name);
    if (global.partition) this.setStringField(record, fields.partition, global.partition);
    record[GLOBAL_FIELDS.type] = this.tables.types.getNumber(global.valueType);
    record[GLOBAL_FIELDS.linkage] = LINKAGE_CODES[global.linkage];
    record[fields.visibility] = VISIBILITIES.indexOf(global.visibility);
    record[fields.dsoLocal] = Number(global.dsoLocal);
    if (fields.unnamedAddress) record[fields.unnamedAddress] = UNNAMED_ADDRESSES_BY_CODE.indexOf(global.unnamedAddress);
    if (fields.dllStorage) record[fields.dllStorage] = DLL_STORAGES_BY_CODE.indexOf(global.dllStorage);
    if (fields.threadLocal) record[fields.threadLocal] = THREAD_LOCAL_MODES.indexOf(global.threadLocal);
    return record;
  }

  private getComdatNumber({ name, selection }: Comdat): number {
    return this.comdatNumbers.getOrInsertComputed(name, () => {
      const record = [0, 0, COMDAT_SELECTIONS_BY_CODE.indexOf(selection)];
      this.setStringField(record, 0, name);
      return this.comdats.push(record);
    });
  }

  private encodeOptionalConstant(constant: ConstantId | undefined): number {
    return constant === undefined ? 0 : this.tables.constants.getNumber(constant) + 1;
  }

  /** Stores the string table offset and size of `text` at indices `field` and `field + 1`. */
  private setStringField(record: number[], field: number, text: ByteString): void {
    record[field] = this.offsets.getOrInsertComputed(text, () => (this.stringsLength += text.length) - text.length);
    record[field + 1] = text.length;
  }
}
