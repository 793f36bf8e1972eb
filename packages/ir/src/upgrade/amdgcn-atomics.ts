// The amdgcn intrinsics that became `atomicrmw` (upgradeAMDGCNIntrinsicCall).
import { AddressSpace } from "../model/address-spaces.ts";
import type { BodyEditor } from "../model/body-editor.ts";
import type { Instruction, MetadataId, TypeId, Value } from "../model/ids.ts";
import type { Attachment } from "../model/metadata.ts";
import { ATOMIC_OPERATIONS, encodeAlignment, Flag, Op, ORDERINGS, packMemoryDetail } from "../model/opcodes.ts";
import type { FunctionType, TypeTable } from "../model/types.ts";
import { getMangledSuffix } from "./intrinsic-names.ts";

type Operation = (typeof ATOMIC_OPERATIONS)[number];

const ATOMIC_NAME =
  /^llvm\.amdgcn\.(?:atomic\.(inc|dec|cond\.sub)|global\.atomic\.(csub)|(?:ds|global\.atomic|flat\.atomic)\.(fadd|fmin|fmax))(?!\.num)/;
// oxfmt-ignore
const OPERATIONS: Readonly<Record<string, Operation>> = {
  inc: "uinc_wrap", dec: "udec_wrap", "cond.sub": "usub_cond", csub: "usub_sat", fadd: "fadd", fmin: "fmin", fmax: "fmax",
};
/** Indexed by llvm::AtomicOrdering, which the intrinsics took as an argument. Any other value means `seq_cst`. */
const ORDERING_ARGUMENTS = [undefined, undefined, "monotonic", undefined, "acquire", "release", "acq_rel"] as const;

/** The operation of an old atomic intrinsic; undefined for any other function. */
export function getLegacyAtomicOperation(
  types: TypeTable,
  name: string,
  signature: FunctionType,
): Operation | undefined {
  const [pointer, value] = signature.parameters;
  const match = ATOMIC_NAME.exec(name);
  if (!match || pointer === undefined || types.get(pointer).kind !== "pointer" || value !== signature.result)
    return undefined;
  return Number.isInteger(Math.log2(getByteSize(types, value))) ? OPERATIONS[match.slice(1).join("")] : undefined;
}

function getByteSize(types: TypeTable, id: TypeId): number {
  const type = types.get(id);
  return Math.ceil((types.getScalarBits(id) * (type.kind === "vector" ? type.length : 1)) / 8);
}

export function upgradeAtomicCall(editor: BodyEditor, call: Instruction, operation: Operation): void {
  const { types, syncScopes } = editor.context;
  const [pointer, value, ordering, , isVolatile] = editor.getOperands(call).slice(0, -1) as [Value, Value, ...Value[]];
  const result = editor.type(call);
  const notes = { location: editor.notes.get(call)?.location };
  // Pairs of bfloat were passed as integers.
  const type =
    getMangledSuffix(types, result) === "v2i16"
      ? types.vector(types.intern({ kind: "float", format: "bfloat" }), 2)
      : result;
  const cast = (operand: Value, to: TypeId): Value =>
    type === result ? operand : editor.insertBefore(call, { op: Op.BitCast, type: to, operands: [operand], notes });
  const isZero = (operand: Value): boolean => operand === editor.context.constants.zero(editor.getValueType(operand));
  const orderingName = ordering === undefined ? undefined : ORDERING_ARGUMENTS[editor.getIntegerValue(ordering) ?? 0];
  const atomic = editor.insertBefore(call, {
    op: Op.AtomicRmw,
    type,
    operands: [pointer, isZero(value) ? editor.context.constants.zero(type) : cast(value, type)],
    flags: isVolatile === undefined || isZero(isVolatile) ? 0 : Flag.Volatile,
    detail: packMemoryDetail(
      encodeAlignment(getByteSize(types, type)),
      ORDERINGS.indexOf(orderingName ?? "seq_cst"),
      syncScopes.intern("agent"),
      0,
      ATOMIC_OPERATIONS.indexOf(operation),
    ),
    notes: {
      ...notes,
      records: editor.notes.get(call)?.records,
      attachments: createMemoryAttachments(editor, pointer, type, operation),
    },
  });
  editor.replaceAllUses(call, cast(atomic, result));
  editor.notes.delete(call);
  editor.erase(call);
}

/** Returns the metadata that makes the intrinsics' implicit memory assumptions explicit. */
function createMemoryAttachments(editor: BodyEditor, pointer: Value, type: TypeId, operation: Operation): Attachment[] {
  const { types, metadata, constants, attachmentKinds } = editor.context;
  const addressSpace = types.getAddressSpace(editor.getValueType(pointer));
  const attachments: Attachment[] = [];
  const attach = (kind: string, operands: MetadataId[] = []): void => {
    attachmentKinds.intern(kind);
    attachments.push({ kind, node: metadata.tuple(operands) });
  };
  if (addressSpace === AddressSpace.Local) return attachments;
  attach("amdgpu.no.fine.grained.memory");
  if (operation === "fadd" && getMangledSuffix(types, type) === "f32") attach("amdgpu.ignore.denormal.mode");
  if (addressSpace === AddressSpace.Flat) {
    const range = [AddressSpace.Private, AddressSpace.Private + 1];
    attach(
      "noalias.addrspace",
      range.map((bound) => metadata.constant(constants.i32(bound))),
    );
  }
  return attachments;
}
