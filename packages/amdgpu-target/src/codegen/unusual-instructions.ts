// The one scan of a body that the checks of operations and of the stack share. It reads only the rows.
import {
  type Body,
  type Context,
  Field,
  getOrdering,
  type Instruction,
  memoizePerBody,
  Op,
  ROW_SIZE,
  type TypeId,
  type TypeTable,
} from "@lto-sim/ir";

export interface UnusualInstructions {
  readonly allocas: readonly Instruction[];
  /** The instructions, other than calls and allocas, that codegen may reject. */
  readonly candidates: readonly Instruction[];
}

const CANDIDATE_OPS = new Uint8Array(256);
for (const op of [Op.IndirectBr, Op.CallBr, Op.Fence, Op.CmpXchg, Op.AtomicRmw, Op.Va_Arg]) CANDIDATE_OPS[op] = 1;
// These are candidates only if their `detail` has an ordering.
const ATOMIC_IF_ORDERED = 2;
CANDIDATE_OPS[Op.Load] = CANDIDATE_OPS[Op.Store] = ATOMIC_IF_ORDERED;

/** Flat, global, LDS, constant and private pointers, which every release supports. */
const COMMON_ADDRESS_SPACES = new Set([0, 1, 3, 4, 5]);

function isUnusualType(types: TypeTable, id: TypeId): boolean {
  const type = types.get(id);
  const addressSpace = types.getAddressSpace(id) ?? 0;
  return (
    types.getScalarBits(id) > 64 ||
    !COMMON_ADDRESS_SPACES.has(addressSpace) ||
    (type.kind === "vector" && type.scalable)
  );
}

const unusualTypeFlags = new WeakMap<Context, number[]>();

/** Returns 1 or 0 for each type id. The list is extended as passes add types. */
function getUnusualTypeFlags(context: Context): readonly number[] {
  const flags = unusualTypeFlags.getOrInsert(context, []);
  while (flags.length < context.types.count) flags.push(Number(isUnusualType(context.types, flags.length as TypeId)));
  return flags;
}

/** Returns true if an instruction has an unusual type. */
function scanRows(rows: Int32Array, typeFlags: readonly number[], allocas: number[], candidates: number[]): boolean {
  let hasUnusualType = 0;
  for (let row = 0, id = 0; row < rows.length; row += ROW_SIZE, id++) {
    const op = (rows[row + Field.Head] as number) & 0xff;
    const kind = CANDIDATE_OPS[op];
    hasUnusualType |= typeFlags[rows[row + Field.Type] as number] as number;
    if (op === Op.Alloca) allocas.push(id);
    else if (kind === 1 || (kind === ATOMIC_IF_ORDERED && getOrdering(rows[row + Field.Detail] as number) !== 0))
      candidates.push(id);
  }
  return hasUnusualType !== 0;
}

export const getUnusualInstructions = memoizePerBody((body): UnusualInstructions => {
  const allocas: Instruction[] = [];
  const candidates: Instruction[] = [];
  const hasUnusualType = scanRows(body.rows, getUnusualTypeFlags(body.context), allocas, candidates);
  if (!hasUnusualType) return { allocas, candidates };
  const all = body.findByOpcode(Op.FNeg, Op.FCmp).filter((id) => body.op(id) !== Op.Alloca);
  return { allocas, candidates: [...new Set([...candidates, ...all])] };
});

/** AllocaInst::isStaticAlloca */
export function isStaticAlloca(body: Body, alloca: Instruction): boolean {
  return body.getIntegerValue(body.operand(alloca, 0)) !== undefined && alloca < (body.labels()[1] ?? Infinity);
}
