// Register pressure features. Coalescing and register allocation times depend on these rather than on function size.

import {
  type AttributeSet,
  type Body,
  createLazy,
  type DefinedFunction,
  Field,
  findReachableSymbols,
  isLocal,
  memoizePerBody,
  type Module,
  Op,
  ROW_SIZE,
  type TypeId,
  type TypeTable,
} from "@lto-sim/ir";
import type { Configuration } from "../config/configuration.ts";
import { Occupancy } from "../promote-alloca/occupancy.ts";

/** The vector registers per work item on most GPUs: in a workgroup of 1024, and in a small workgroup. */
const MIN_REGISTER_BUDGET = 128;
const MAX_REGISTER_BUDGET = 256;
/** Live ranges of at most this many instructions are allocated without evictions. */
const LONG_RANGE_THRESHOLD = 64;

const LiveRange = { Unused: 0, Short: 1, Long: 2 } as const;

/** An `i1` value uses scalar registers and counts as 0. */
function countRegisters(types: TypeTable, id: TypeId): number {
  const type = types.get(id);
  const addressSpace = types.getAddressSpace(id);
  const bits =
    addressSpace === undefined ? types.getScalarBits(id) : addressSpace === 3 || addressSpace === 5 ? 32 : 64;
  return bits === 1 ? 0 : Math.ceil((bits * (type.kind === "vector" ? type.length : 1)) / 32);
}

const registerTables = new WeakMap<TypeTable, number[]>();

function getRegisterCounts(types: TypeTable): readonly number[] {
  const table = registerTables.getOrInsertComputed(types, () => []);
  while (table.length < types.count) table.push(countRegisters(types, table.length as TypeId));
  return table;
}

/**
 * Iterates backwards, treating a value as live from its definition to its last use in block order. Every sum is updated
 * unconditionally, even by 0, because V8 recompiles a loop when a rare branch is first taken.
 */
function accumulateLiveRanges(body: Body, registerCounts: readonly number[], liveRanges: Uint8Array) {
  const { rows, operands, size, entry } = body;
  const { types } = body.context;
  let vectorPhis = 0;
  let liveIntoBlocks = 0;
  let overflow = 0;
  let contended = 0;
  for (let id = size - 1, slot = operands.length - 1, live = 0; id >= entry; id--) {
    const row = id * ROW_SIZE;
    const op = (rows[row + Field.Head] as number) & 0xff;
    liveIntoBlocks += op === Op.Label ? live : 0;
    if (liveRanges[id] !== LiveRange.Unused) {
      const type = rows[row + Field.Type] as TypeId;
      const registerCount = registerCounts[type] as number;
      vectorPhis += op === Op.Phi && types.scalar(type) !== type ? registerCount : 0;
      const isLong = liveRanges[id] === LiveRange.Long;
      contended += live > MAX_REGISTER_BUDGET && isLong ? registerCount : 0;
      live -= registerCount;
    }
    for (const first = rows[row + Field.FirstOperand] as number; slot >= first; slot--) {
      const value = operands[slot] as number;
      if (value < 0 || value >= id || liveRanges[value] !== LiveRange.Unused) continue;
      liveRanges[value] = id - value > LONG_RANGE_THRESHOLD ? LiveRange.Long : LiveRange.Short;
      live += registerCounts[rows[value * ROW_SIZE + Field.Type] as number] as number;
    }
    overflow += Math.max(0, live - MIN_REGISTER_BUDGET);
  }
  return [vectorPhis, liveIntoBlocks, overflow, contended] as const;
}

function computeRegisterPressure(body: Body) {
  const registerCounts = getRegisterCounts(body.context.types);
  const [vectorPhis, liveIntoBlocks, overflow, contended] = accumulateLiveRanges(
    body,
    registerCounts,
    new Uint8Array(body.size),
  );
  return {
    /** Superlinear in the registers of vector phis: each coalesced copy recomputes the live range of every lane. */
    laneJoins: vectorPhis * Math.sqrt(vectorPhis),
    /** The live-in registers, summed over blocks. */
    liveIntoBlocks,
    /** The live registers in excess of `MIN_REGISTER_BUDGET`, summed over instructions. */
    overflow,
    /** Quadratic: when no register is free, a long live range evicts others, and the evictions cascade. */
    evictions: contended * contended,
  };
}

export const getRegisterPressure = memoizePerBody(computeRegisterPressure);

/**
 * Returns a function that gives the factor, from 0 to 1, for a function's `evictions`. The greedy allocator is
 * quadratic in the register count, so spilling is ten times slower with the register budget of `__launch_bounds__(256)`
 * than with the minimum. A local function inherits the largest workgroup size of its calling kernels
 * (AAAMDFlatWorkGroupSize).
 */
export function computeEvictionFactors(module: Module, configuration: Configuration): (fn: DefinedFunction) => number {
  const byAttributes = new Map<AttributeSet, number>();
  const getDeclaredFactor = (fn: DefinedFunction): number =>
    byAttributes.getOrInsertComputed(fn.attributes.function, () => {
      const registers = Math.min(new Occupancy(fn, configuration).getMaxVectorRegisters(0), MAX_REGISTER_BUDGET);
      return Math.max(0, registers - MIN_REGISTER_BUDGET) / (MAX_REGISTER_BUDGET - MIN_REGISTER_BUDGET);
    });
  const getReachedByFactor = createLazy(() => {
    const roots = module.getDefinedFunctions().filter((fn) => !isLocal(fn));
    return [...Map.groupBy(roots, getDeclaredFactor)]
      .sort(([left], [right]) => left - right)
      .map(([factor, members]) => ({
        factor,
        reached: findReachableSymbols(
          module,
          members.map(({ symbol }) => symbol),
        ),
      }));
  });
  return (fn) =>
    Math.max(getDeclaredFactor(fn), getReachedByFactor().find(({ reached }) => reached.has(fn.symbol))?.factor ?? 0);
}
