/**
 * The typed operations that ROCm's fork of LLVM uses in a `DIExpression`, as in `DIOpArg(0, ptr addrspace(3))`.
 *
 * Such an expression is a node named `DIOpExpression`. Its scalars are each operation's code, followed by its numbers.
 * Its operands are the constants of the operations, in order; a type is stored as the poison value of that type.
 */
import type { DebugScalar } from "./debug-node-schemas.ts";
import { type ConstantId, type MetadataId, NO_METADATA } from "./ids.ts";
import type { DebugNode, MetadataTable } from "./metadata.ts";

export const OPERATION_EXPRESSION = "DIOpExpression";

export interface DebugOperationKind {
  readonly name: string;
  /** The bitcode ID. */
  readonly code: number;
  readonly numberCount: number;
  /** In text it follows the numbers, and in bitcode it precedes them. */
  readonly operand?: "type" | "constant";
}

export interface DebugOperation {
  readonly kind: DebugOperationKind;
  readonly numbers: readonly DebugScalar[];
  readonly constant?: ConstantId;
}

/** In order of their IDs, from 1. After the colon: `n` for each number, and `t` for a type or `c` for a constant. */
const SIGNATURES = `Referrer:t Arg:nt TypeObject:t Constant:c Convert:t Reinterpret:t BitOffset:t ByteOffset:t Composite:nt
  Extend:n Select AddrOf:n Deref:t Read Add Sub Mul Div LShr Shl PushLane:t Fragment:nn ZExt:t SExt:t AShr And Or Xor Mod`;

export const DEBUG_OPERATION_KINDS: readonly DebugOperationKind[] = SIGNATURES.split(/\s+/).map((entry, index) => {
  const [name, signature = ""] = entry.split(":");
  const operand = signature.endsWith("t") ? "type" : signature.endsWith("c") ? "constant" : undefined;
  return { name: `DIOp${name}`, code: index + 1, numberCount: signature.length - (operand ? 1 : 0), operand };
});

export const findDebugOperationKind = (code: DebugScalar): DebugOperationKind | undefined =>
  DEBUG_OPERATION_KINDS[Number(code) - 1];

export function createOperationExpression(table: MetadataTable, operations: readonly DebugOperation[]): DebugNode {
  return {
    kind: "debug",
    name: OPERATION_EXPRESSION,
    distinct: false,
    operands: operations.flatMap(({ constant }) => (constant === undefined ? [] : table.constant(constant))),
    scalars: operations.flatMap(({ kind, numbers }) => [kind.code, ...numbers]),
  };
}

/** Returns the operations of `node`, or undefined if its scalars and operands do not form any. */
export function listDebugOperations(
  table: MetadataTable,
  { operands, scalars }: DebugNode,
): DebugOperation[] | undefined {
  const operations: DebugOperation[] = [];
  let operandCount = 0;
  for (let index = 0; index < scalars.length;) {
    const kind = findDebugOperationKind(scalars[index++]!);
    if (!kind || index + kind.numberCount > scalars.length) return undefined;
    const id: MetadataId = (kind.operand && operands[operandCount++]) ?? NO_METADATA;
    const operand = id === NO_METADATA ? undefined : table.get(id);
    const constant = operand?.kind === "constant" ? operand.constant : undefined;
    if (kind.operand && constant === undefined) return undefined;
    operations.push({ kind, numbers: scalars.slice(index, (index += kind.numberCount)), constant });
  }
  return operations;
}
