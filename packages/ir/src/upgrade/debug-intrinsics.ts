// Before LLVM 19, debug records were calls to `llvm.dbg.*`. Their operands wrap local values in metadata, which the
// model's instructions cannot represent, so readers convert each such call to a record immediately.
import type { DebugOperand, DebugRecord } from "../model/body.ts";
import type { Context } from "../model/context.ts";
import type { MetadataId } from "../model/ids.ts";

const PREFIX = "llvm.dbg.";
const DW_OP_DEREF = 6;
const INTRINSICS: ReadonlyMap<string, { readonly kind: DebugRecord["kind"]; readonly operandCount: number }> = new Map([
  ["value", { kind: "value", operandCount: 3 }],
  ["addr", { kind: "value", operandCount: 3 }],
  ["declare", { kind: "declare", operandCount: 3 }],
  ["assign", { kind: "assign", operandCount: 6 }],
  ["label", { kind: "label", operandCount: 1 }],
]);

export function isDebugIntrinsic(name: string): boolean {
  return name.startsWith(PREFIX) && INTRINSICS.has(name.slice(PREFIX.length));
}

/** Converts a call to the intrinsic `name` to a debug record; undefined if `callArguments` are invalid. */
export function convertCallToDebugRecord(
  { metadata }: Context,
  name: string,
  callArguments: readonly DebugOperand[],
  location: MetadataId,
): DebugRecord | undefined {
  const intrinsic = INTRINSICS.get(name.slice(PREFIX.length));
  if (intrinsic?.operandCount !== callArguments.length) return undefined;
  const operands: DebugOperand[] = [...callArguments, { kind: "node", node: location }];
  if (name === `${PREFIX}addr`) {
    const expression = operands[2]?.kind === "node" ? metadata.get(operands[2].node) : undefined;
    if (expression?.kind !== "debug") return undefined;
    operands[2] = {
      kind: "node",
      node: metadata.add({ ...expression, scalars: [...expression.scalars, DW_OP_DEREF] }),
    };
  }
  return { kind: intrinsic.kind, operands };
}
