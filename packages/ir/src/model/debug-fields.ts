// Accesses the fields of debug nodes by name. Inputs are not verified, so any field may be absent or of another kind.
import type { ByteString } from "./byte-string.ts";
import { DEBUG_NODE_SCHEMAS, type DebugField } from "./debug-node-schemas.ts";
import { type MetadataId, NO_METADATA } from "./ids.ts";
import type { DebugNode, MetadataTable } from "./metadata.ts";

const findField = (node: DebugNode, name: string): DebugField | undefined =>
  DEBUG_NODE_SCHEMAS.get(node.name)?.fieldsByName.get(name);

export function getDebugNode(table: MetadataTable, id: MetadataId | undefined): DebugNode | undefined {
  const metadata = id === undefined || id === NO_METADATA ? undefined : table.get(id);
  return metadata?.kind === "debug" ? metadata : undefined;
}

export function getDebugOperand(node: DebugNode | undefined, name: string): MetadataId {
  const field = node && findField(node, name);
  return field?.isOperand ? node!.operands[field.slot]! : NO_METADATA;
}

export function getDebugNumber(node: DebugNode, name: string): number {
  const field = findField(node, name);
  return field && !field.isOperand ? Number(node.scalars[field.slot]) : 0;
}

export function getDebugString(table: MetadataTable, node: DebugNode | undefined, name: string): ByteString {
  const id = getDebugOperand(node, name);
  const metadata = id === NO_METADATA ? undefined : table.get(id);
  return metadata?.kind === "string" ? metadata.value : "";
}

/** `node` must have the field `name`. */
export function withDebugOperand(node: DebugNode, name: string, operand: MetadataId): DebugNode {
  return { ...node, operands: node.operands.with(findField(node, name)!.slot, operand) };
}
