import { toText } from "../../model/byte-string.ts";
import { Context } from "../../model/context.ts";
import type { Module, ReadOptions } from "../../model/module.ts";
import { InputError } from "../../support/errors.ts";
import { upgradeModule } from "../../upgrade/module.ts";
import { verifyGlobals } from "../../verify/globals.ts";
import { BlockId, EPOCH, IdentificationCode } from "../codes.ts";
import { type BitcodeOrigin, throwMalformed, throwUnsupported, withErrorContext } from "../errors.ts";
import { Bitstream, type Block, Cursor, END, SUB_BLOCK } from "../stream/cursor.ts";
import { ENTER_BLOCK, MAGIC, TOP_LEVEL_ID_WIDTH } from "../stream/format.ts";
import { ModuleReader } from "./module.ts";
import { ReaderState } from "./reader-state.ts";

/** Minimum block size: two header words and one END_BLOCK word. */
const MIN_BLOCK_BITS = 96;
const MAX_PRODUCER_LENGTH = 80;

export function isBitcode(bytes: Uint8Array): boolean {
  return bytes.length >= 4 && new DataView(bytes.buffer, bytes.byteOffset).getInt32(0, true) === MAGIC;
}

/**
 * Reads unwrapped bitcode. The module retains `bytes` to decode function bodies and metadata lazily; a lazy decoding
 * error is also an InputError.
 */
export function readBitcode(bytes: Uint8Array, context: Context, options: ReadOptions): Module {
  if (!isBitcode(bytes)) throw new InputError("not LLVM bitcode", options.file);
  const origin: BitcodeOrigin = { file: options.file, producer: "" };
  return withErrorContext(origin, () => {
    const source = new ReaderState(context, origin, new Bitstream(bytes));
    const { block, strings } = findModule(source);
    const module = new ModuleReader(source, block, strings, options).readModule();
    const error = verifyGlobals(module);
    if (error) throwMalformed(`@${toText(error.global.name)} ${error.predicate}`);
    upgradeModule(module);
    return module;
  });
}

/** Returns the producer, such as `LLVM22.1.8`, without reading the module. Empty if `bytes` do not name one. */
export function readProducer(bytes: Uint8Array, file: string): string {
  const origin: BitcodeOrigin = { file, producer: "" };
  if (isBitcode(bytes))
    withErrorContext(origin, () => findModule(new ReaderState(new Context(), origin, new Bitstream(bytes))));
  return origin.producer;
}

/** Returns the module block and the following string table, which holds the names of its globals. */
function findModule(source: ReaderState): { block: Block; strings: Buffer } {
  const cursor = new Cursor(source.stream, source.stream.getTopLevelBlock());
  let module: Block | undefined;
  while (cursor.bitsLeft >= MIN_BLOCK_BITS) {
    if (cursor.next() !== SUB_BLOCK) throwMalformed("unexpected record at top level: expected a block");
    const block = cursor.subBlock;
    if (block.id === BlockId.Identification) readIdentificationBlock(source.openBlock(block), source.origin);
    else if (block.id === BlockId.Module) module = module ? throwMultipleModules() : block;
    else if (block.id === BlockId.Strings && module) {
      if (isModuleStart(source.stream.words[block.end] ?? 0)) throwMultipleModules();
      const table = source.openBlock(block);
      table.next();
      return { block: module, strings: table.getBlob() };
    }
  }
  return throwMalformed("unexpected end of file");
}

function throwMultipleModules(): never {
  return throwUnsupported("the file contains more than one module");
}

/** Whether `word` starts another module. Any other data after the string table is padding or a symbol table. */
function isModuleStart(word: number): boolean {
  return word === MAGIC || (word & 0x3ff) === (ENTER_BLOCK | (BlockId.Identification << TOP_LEVEL_ID_WIDTH));
}

function readIdentificationBlock(cursor: Cursor, origin: BitcodeOrigin): void {
  for (let code = cursor.nextRecord(); code !== END; code = cursor.nextRecord()) {
    if (code === IdentificationCode.Producer) {
      origin.producer = cursor
        .getString()
        .slice(0, MAX_PRODUCER_LENGTH)
        .replace(/[^ -~]/g, "?");
    } else if (code === IdentificationCode.Epoch && cursor.at(0) !== EPOCH) {
      throwUnsupported(`format epoch ${cursor.at(0)} is unknown`);
    }
  }
}
