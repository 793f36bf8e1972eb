// The mutually recursive nodes of the analysis: functions, memory objects, their accesses and potential values.
import {
  type Body,
  type ConstantId,
  type DefinedFunction,
  getUseLists,
  type GlobalVariable,
  type Instruction,
  isKernel,
  Op,
  type TypeId,
  type Users,
  type Value,
} from "@lto-sim/ir";
import { type ControlFlowGraph, getCfg } from "../analysis/cfg.ts";
import { computeLoopDepths } from "../analysis/loop-info.ts";
import { computeDominanceFrontiers } from "../scalar/mem2reg.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import type { CallProperties } from "./call-properties.ts";

export interface Site {
  readonly functionState: FunctionState;
  readonly instruction: Instruction;
}

/** A live call site and its potential targets. A call of an intrinsic has one only if it may synchronize threads. */
export interface Call extends Site {
  readonly properties: CallProperties;
  /** Defined functions only. */
  readonly targets: FunctionState[];
  /** It may call code outside the module, which may in turn call any function. */
  isOpaque: boolean;
}

/** Several times faster than `Array.from`. */
function createFilledArray<Item>(length: number, item: Item): Item[] {
  const items: Item[] = [];
  items.length = length;
  return items.fill(item);
}

const NO_CALLS: readonly Call[] = [];

/** The analysis state of a live function. */
export class FunctionState {
  /** Index in discovery order. */
  readonly index: number;
  readonly fn: DefinedFunction;
  readonly body: Body;
  readonly flow: ControlFlowGraph;
  readonly isKernel: boolean;
  /** Attributor::shouldInitialize: an `optnone` function is neither analysed nor modified. */
  readonly isOptNone: boolean;
  /** The function is exported or address-taken. */
  hasUnknownCallers = false;
  returned = EMPTY_VALUES;
  /** Indexed by instruction. */
  readonly values: PotentialValues[];
  /** The operand that each select is assumed to equal, because its condition is constant. */
  readonly copies = new Map<Instruction, Value>();
  /** Indexed by instruction. Also 1 for an instruction that has not had its first visit. */
  readonly isQueued: Uint8Array;
  /** The instructions whose pointer may point into a tracked object. Accesses to an escaped object may be omitted. */
  readonly reads = new Map<Instruction, Access[]>();
  readonly writes = new Map<Instruction, Access[]>();
  /** The live stores that are not volatile. */
  readonly stores: Instruction[] = [];
  /** The other live instructions that have a side effect of their own, which excludes that of a defined callee. */
  readonly sideEffects: Instruction[] = [];
  /** The live calls of `llvm.assume`. */
  readonly assumeCalls: Instruction[] = [];
  /** A live instruction is volatile, or is ordered more strongly than `monotonic`. */
  hasOrderedAccess = false;
  readonly liveBlocks: number[] = [];
  /** Indexed by block, with live edges only. Undefined for a dead block. */
  readonly predecessors: (number[] | undefined)[];
  readonly successors: (number[] | undefined)[];
  readonly calls = new Map<Instruction, Call>();
  /** Indexed by block, in program order. */
  readonly blockCalls: (readonly Call[])[];
  readonly opaqueCalls: Call[] = [];
  readonly callers: Call[] = [];
  readonly returns: Instruction[] = [];
  #frontiers: number[][] | undefined;
  #loopDepths: ArrayLike<number> | undefined;

  constructor(fn: DefinedFunction, index: number) {
    this.index = index;
    this.fn = fn;
    this.body = fn.body();
    this.flow = getCfg(this.body);
    this.isKernel = isKernel(fn);
    this.isOptNone = !isOptimizable(fn);
    this.values = createFilledArray(this.body.size, EMPTY_VALUES);
    this.isQueued = new Uint8Array(this.body.size).fill(1);
    this.blockCalls = createFilledArray(this.flow.blockCount, NO_CALLS);
    this.predecessors = createFilledArray(this.flow.blockCount, undefined);
    this.successors = createFilledArray(this.flow.blockCount, undefined);
  }

  get users(): Users {
    return getUseLists(this.body);
  }

  isLiveBlock(block: number): boolean {
    return this.predecessors[block] !== undefined;
  }

  isLiveEdge(from: number, to: number): boolean {
    return this.successors[from]?.includes(to) ?? false;
  }

  getPotentialValues(instruction: Instruction): PotentialValues {
    return this.values[instruction] as PotentialValues;
  }

  /** Follows `copies` for one step, which suffices for the runtime's code. */
  resolveCopy(value: Value): Value {
    return this.copies.get(value as Instruction) ?? value;
  }

  /** The calls of a block must be added in program order. */
  addCall(instruction: Instruction, properties: CallProperties): Call {
    const call = { functionState: this, instruction, properties, targets: [], isOpaque: false };
    const block = this.flow.getBlock(instruction);
    if (this.blockCalls[block] === NO_CALLS) this.blockCalls[block] = [call];
    else (this.blockCalls[block] as Call[]).push(call);
    this.calls.set(instruction, call);
    return call;
  }

  getReads(instruction: Instruction): readonly Access[] {
    return this.reads.get(instruction) ?? NO_ACCESSES;
  }

  /** AAInstanceInfo: a value in a cycle has several dynamic instances, so memory may hold an earlier one. */
  isInCycle(instruction: Instruction): boolean {
    return (this.#loopDepths ??= computeLoopDepths(this.flow))[this.flow.getBlock(instruction)] !== 0;
  }

  getDominanceFrontier(block: number): readonly number[] {
    return (this.#frontiers ??= computeDominanceFrontiers(this.flow))[block] as number[];
  }

  getLiveSuccessors(block: number): readonly number[] {
    return this.successors[block] ?? [];
  }

  getLivePredecessors(block: number): readonly number[] {
    return this.predecessors[block] ?? [];
  }
}

/** A set of instructions, stored as one flag array per function. */
export class SiteSet {
  /** Indexed by `FunctionState.index`. */
  readonly #flags: (Uint8Array | undefined)[];

  /** `functionCount` is the number of live functions. Those that become live later cannot be added. */
  constructor(functionCount: number) {
    this.#flags = createFilledArray(functionCount, undefined);
  }

  has(functionState: FunctionState, instruction: Instruction): boolean {
    return this.#flags[functionState.index]?.[instruction] === 1;
  }

  getFlags(functionState: FunctionState): Uint8Array {
    return (this.#flags[functionState.index] ??= new Uint8Array(functionState.body.size));
  }
}

/** An address in a tracked object. `offset` is undefined unless it is unique. */
export interface Pointer {
  readonly object: MemoryObject;
  readonly offset: number | undefined;
}

/** Bits of `PotentialValues.kind`. `Unknown`: anything that points into no tracked object; it excludes `Constants`. */
export const ValueKind = { Empty: 0, Unknown: 1, Constants: 2, Pointers: 4 } as const;

/** Immutable. The set of a value grows monotonically, and is empty while no definition is known to reach the value. */
export class PotentialValues {
  readonly kind: number;
  readonly constants: readonly ConstantId[];
  /** At most one for each object. */
  readonly pointers: readonly Pointer[];

  constructor(isUnknown: boolean, constants: readonly ConstantId[], pointers: readonly Pointer[]) {
    this.kind =
      (isUnknown ? ValueKind.Unknown : 0) |
      (constants.length > 0 ? ValueKind.Constants : 0) |
      (pointers.length > 0 ? ValueKind.Pointers : 0);
    this.constants = constants;
    this.pointers = pointers;
  }
}

export const EMPTY_VALUES = new PotentialValues(false, [], []);

export const UNKNOWN = new PotentialValues(true, [], []);

export interface ByteRange {
  readonly offset: number | undefined;
  readonly size: number;
  /** The type of the loaded or stored value. Undefined for a memory intrinsic or an atomic. */
  readonly type: TypeId | undefined;
}

export interface Access extends Site, ByteRange {
  readonly object: MemoryObject;
  /** An assumption states the memory's contents, so value queries treat it as a write. */
  readonly kind: "read" | "write" | "assumption";
  /** The written or assumed value, if it is a single value. */
  readonly content: Value | undefined;
  offset: number | undefined;
  /** The instruction can access no other object. */
  isMustAccess: boolean;
  /** For a read: the writes that it may observe, and the values that they are known to store so far. */
  visible: WriteSet;
  loadedValues: PotentialValues;
  /** For a write: the leaf sets that represent it. */
  leaves: WriteSet[];
}

export const NO_ACCESSES: readonly Access[] = [];

/** An LDS variable, an alloca, or a globalized local (one that clang allocates so that other threads can access it). */
export class MemoryObject {
  readonly origin: { readonly variable: GlobalVariable } | { readonly allocation: Site };
  readonly isLds: boolean;
  readonly isAlloca: boolean;
  /** The function that allocates it. */
  readonly owner: FunctionState | undefined;
  /** Its address has an untracked use, so any code may access it. */
  hasEscaped = false;
  /** Its address was stored in LDS. */
  isStoredInLds = false;
  /** One of `writes` is an assumption. */
  hasAssumptions = false;
  /** The number of its accesses whose pointer may also point into another object. */
  ambiguousAccessCount = 0;
  readonly reads: Access[] = [];
  readonly writes: Access[] = [];
  readonly #addresses = new Map<number | undefined, PotentialValues>();

  constructor(origin: MemoryObject["origin"]) {
    this.origin = origin;
    this.isLds = "variable" in origin;
    this.isAlloca =
      "allocation" in origin && origin.allocation.functionState.body.op(origin.allocation.instruction) === Op.Alloca;
    this.owner = "allocation" in origin ? origin.allocation.functionState : undefined;
  }

  /** The result is unique for each `offset`, so that most joins only compare identities. */
  getAddress(offset: number | undefined): PotentialValues {
    let address = this.#addresses.get(offset);
    if (!address) {
      address = new PotentialValues(false, EMPTY_VALUES.constants, [{ object: this, offset }]);
      this.#addresses.set(offset, address);
    }
    return address;
  }
}

/** One write, paired with the byte range of the reads that observe it. */
export interface Leaf {
  readonly write: Access;
  readonly bytes: ByteRange;
}

/** One write, or a union of sets. Loops can make the graph of unions cyclic. */
export class WriteSet {
  parts: readonly WriteSet[];
  readonly leaf: Leaf | undefined;

  // `StoredValues` maintains the remaining fields, once a read subscribes to the set.
  isSubscribed = false;
  isQueued = false;
  readonly unions: WriteSet[] = [];
  readonly readers: Access[] = [];
  potential = EMPTY_VALUES;
  /** One of the writes, if all store the same value of the same function to exactly this byte range. */
  representative: Access | "none" | "mixed" = "none";

  constructor(parts: readonly WriteSet[], leaf?: Leaf) {
    this.parts = parts;
    this.leaf = leaf;
  }
}
