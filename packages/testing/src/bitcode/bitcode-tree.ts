// Represents a bitstream as a tree of blocks and records, so that a record mutation keeps the stream well formed.
import {
  Bitstream,
  BitWriter,
  type Block,
  BLOCK_INFO,
  createAbbreviation,
  createBlobOp,
  createLiteralOp,
  createVbrOp,
  Cursor,
  END,
  FIRST_ABBREVIATION,
  MAGIC,
  type Operand,
  SUB_BLOCK,
} from "@lto-sim/ir";

export interface RecordTree {
  code: number;
  operands: Operand[];
  blob?: Uint8Array;
}

export interface BlockTree {
  id: number;
  items: (BlockTree | RecordTree)[];
}

export function parseTree(bytes: Uint8Array): BlockTree {
  const stream = new Bitstream(bytes);
  const parseBlock = (block: Block): BlockTree => {
    const cursor = new Cursor(stream, block);
    const items: BlockTree["items"] = [];
    let blobOffset = cursor.getBlob().byteOffset;
    for (let code = cursor.next(); code !== END; code = cursor.bitsLeft > 0 ? cursor.next() : END) {
      if (code !== SUB_BLOCK) {
        const operands = Array.from({ length: cursor.length }, (_, index) => cursor.getBigInt(index));
        items.push({ code, operands, blob: cursor.getBlob().byteOffset === blobOffset ? undefined : cursor.getBlob() });
        blobOffset = cursor.getBlob().byteOffset;
      } else if (cursor.subBlock.id === BLOCK_INFO) new Cursor(stream, cursor.subBlock).readBlockInfo();
      else items.push(parseBlock(cursor.subBlock));
    }
    return { id: block.id, items };
  };
  return parseBlock(stream.getTopLevelBlock());
}

/** Requires that no block has more than one blob. */
export function writeTree(tree: BlockTree): Uint8Array {
  const out = new BitWriter();
  const writeItem = (item: BlockTree | RecordTree): void => {
    if ("items" in item) out.emitBlock(item.id, 3, () => item.items.forEach(writeItem));
    else if (!item.blob) out.emitRecord(item.code, item.operands);
    else {
      out.emitAbbreviation(
        createAbbreviation(createLiteralOp(item.code), ...item.operands.map(() => createVbrOp(6)), createBlobOp()),
      );
      out.emitAbbreviationId(FIRST_ABBREVIATION);
      for (const operand of item.operands) out.emitOperand(operand);
      out.emitBlob(item.blob);
    }
  };
  out.emitFixed(MAGIC, 32);
  tree.items.forEach(writeItem);
  return out.finish();
}

export function findBlocks(tree: BlockTree, id?: number): BlockTree[] {
  const inner = tree.items.flatMap((item) => ("items" in item ? findBlocks(item, id) : []));
  return id === undefined || tree.id === id ? [tree, ...inner] : inner;
}

export function findRecords(tree: BlockTree, id?: number): RecordTree[] {
  return findBlocks(tree, id).flatMap(({ items }) => items.filter((item) => "code" in item));
}
