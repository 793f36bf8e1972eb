import { type AttributeList, NO_ATTRIBUTES } from "../../model/attributes.ts";
import type { ByteString } from "../../model/byte-string.ts";
import type { Context } from "../../model/context.ts";
import type { ConstantId, Value } from "../../model/ids.ts";
import { type BitcodeOrigin, throwMalformed } from "../errors.ts";
import { type Bitstream, type Block, Cursor } from "../stream/cursor.ts";
import { type TypeInfo, TypeInfoTable } from "./type-info.ts";

/** Values by value number: the module's globals and constants, then the values of the body being decoded. */
export class ValueList {
  readonly ids: Value[] = [];
  readonly types: TypeInfo[] = [];
  count = 0;
  /** Number of module-level values. */
  moduleCount = 0;

  add(id: Value, type: TypeInfo): void {
    this.ids[this.count] = id;
    this.types[this.count++] = type;
  }

  /** Returns the module-level value `number`. */
  getConstant(number: number): ConstantId {
    if (number >>> 0 >= this.moduleCount) throwMalformed(`invalid constant ID ${number}`);
    return this.ids[number] as ConstantId;
  }
}

/** The tables of one bitcode module, retained for lazy decoding. */
export class ReaderState {
  readonly context: Context;
  readonly origin: BitcodeOrigin;
  readonly stream: Bitstream;
  readonly types: TypeInfoTable;
  readonly values = new ValueList();
  attributeLists: readonly AttributeList[] = [];
  bundleTags: readonly ByteString[] = [];
  /** Maps the file's sync scope IDs to indices in the context's table. */
  syncScopes: readonly number[] = [0, 1];
  /** Indexed by the file's metadata kind ID; undefined for kinds that the context does not retain. */
  readonly attachmentKinds: (ByteString | undefined)[] = [];
  /** The names of the `llvm.dbg.*` functions, by value number. */
  readonly debugIntrinsics = new Map<number, ByteString>();
  allocaAddressSpace = 0;
  /** Whether the file has a constant expression that LLVM 22 supports only as an instruction. */
  hasRemovedExpressions = false;
  private readonly cursor: Cursor;

  constructor(context: Context, origin: BitcodeOrigin, stream: Bitstream) {
    this.context = context;
    this.origin = origin;
    this.stream = stream;
    this.types = new TypeInfoTable(context.types);
    this.cursor = new Cursor(stream, stream.getTopLevelBlock());
  }

  /** Opens `block` with a shared cursor, which the next call invalidates. */
  openBlock(block: Block): Cursor {
    return this.cursor.open(block);
  }

  shrinkBuffers(): void {
    this.cursor.shrinkBuffers();
  }

  /** Records that a part of the file is unknown to this reader and has been skipped. */
  skipFeature(description: string, { affectsCode = true } = {}): void {
    this.context.skippedFeatures.add({ file: this.origin.file, description, affectsCode });
  }

  /** Skips the fields of the current `record` from index `start`. A later release writes 0 for an unused feature. */
  skipTrailingFields(cursor: Cursor, start: number, record: string): void {
    for (let index = start; index < cursor.length; index++) {
      if (cursor.getNumber(index) !== 0) return this.skipFeature(`field ${index} of ${record}`);
    }
  }

  /** `number` is 1-based; 0 is the empty list. */
  getAttributeList(number: number): AttributeList {
    if (number === 0) return NO_ATTRIBUTES;
    return this.attributeLists[number - 1] ?? throwMalformed(`invalid attribute list ID ${number}`);
  }
}
