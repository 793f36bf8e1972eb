// The inputs of one execution, and what a search needs to know about its branches.
import { type Body, type Instruction, Op } from "@lto-sim/ir";
import {
  areTypicalFloats,
  type CallFrame,
  ORDINARY_FLOAT_COUNT,
  SMALL_FLOAT_COUNT,
  TYPICAL_FLOATS,
  TYPICAL_INTEGERS,
} from "../interpreter/environment.ts";
import { hashString } from "../interpreter/values.ts";

export interface InputAssignment {
  /** With seed 0, every input that `values` omits takes its first typical value. */
  readonly seed: number;
  /** Replaces the first typical value of an integer. */
  readonly defaultInteger: bigint;
  /** One of `TYPICAL_FLOATS` for every float. Without it they vary, so that their differences are not 0. */
  readonly defaultFloat: number | undefined;
  readonly values: ReadonlyMap<string, bigint>;
}

export interface ObservedInput {
  readonly key: string;
  readonly value: bigint;
  readonly typicalValues: readonly bigint[];
}

export interface Comparison {
  readonly left: bigint;
  readonly right: bigint;
  readonly result: boolean;
}

/** An executed conditional branch. */
export interface ExecutedBranch {
  readonly body: Body;
  readonly terminator: Instruction;
  /** The numbers of inputs and comparisons that preceded it. */
  readonly inputCount: number;
  readonly comparisonCount: number;
  /** False for a switch. */
  readonly condition: boolean;
  /** The number of comparisons since the previous block whose result is not `condition`. More bring the other edge closer. */
  readonly opposingCount: number;
}

/** The labels of some blocks of each body. */
export type BlockSets = Map<Body, Set<Instruction>>;

/** One in this many inputs deviates from its default when the seed is not 0. */
const DEVIATION_PERIOD = 4;

export function chooseInputValue(assignment: InputAssignment, key: string, typicalValues: readonly bigint[]): bigint {
  const { seed, defaultInteger, defaultFloat, values } = assignment;
  const assigned = values.get(key);
  if (assigned !== undefined) return assigned;
  const hash = seed === 0 ? 1 : hashString(key, seed);
  if (hash % DEVIATION_PERIOD === 0) return typicalValues[(hash >>> 8) % typicalValues.length] as bigint;
  if (typicalValues === TYPICAL_INTEGERS) return defaultInteger;
  if (!areTypicalFloats(typicalValues)) return typicalValues[0] as bigint;
  const index =
    defaultFloat === undefined ? hashString(key) % ORDINARY_FLOAT_COUNT : TYPICAL_FLOATS.indexOf(defaultFloat);
  return typicalValues[index] as bigint;
}

/** Adds `added` to `blocks`, and returns whether that changed them. */
export function mergeBlocks(blocks: BlockSets, added: BlockSets): boolean {
  let isChanged = false;
  for (const [body, labels] of added) {
    const known = blocks.getOrInsertComputed(body, () => new Set());
    const { size } = known;
    for (const label of labels) known.add(label);
    isChanged ||= known.size > size;
  }
  return isChanged;
}

/** The part of an execution's environment that supplies its inputs, and records what a mutation of them needs. */
export class InputRecorder {
  readonly assignment: InputAssignment;
  readonly inputs = new Map<string, ObservedInput>();
  readonly blocks: BlockSets = new Map();
  readonly branches: ExecutedBranch[] = [];
  readonly comparisons: Comparison[] = [];
  #blockStart = 0;

  constructor(assignment: InputAssignment) {
    this.assignment = assignment;
  }

  getInput(key: string, typicalValues: readonly bigint[]): bigint {
    let input = this.inputs.get(key);
    if (!input)
      this.inputs.set(
        key,
        (input = { key, typicalValues, value: chooseInputValue(this.assignment, key, typicalValues) }),
      );
    return input.value;
  }

  hasOnlySmallFloats(): boolean {
    return this.inputs
      .values()
      .every(
        ({ value, typicalValues }) =>
          !areTypicalFloats(typicalValues) || typicalValues.slice(0, SMALL_FLOAT_COUNT).includes(value),
      );
  }

  onBlock({ body, instruction }: CallFrame, label: Instruction): void {
    const start = this.#blockStart;
    this.#blockStart = this.comparisons.length;
    const blocks = this.blocks.get(body) ?? this.blocks.getOrInsert(body, new Set());
    if (blocks.has(label)) return;
    blocks.add(label);
    if (label === body.entry || body.getOperandCount(instruction) === 1) return;
    const condition = body.op(instruction) === Op.Br && body.operand(instruction, 1) === label;
    this.branches.push({
      body,
      terminator: instruction,
      inputCount: this.inputs.size,
      comparisonCount: this.comparisons.length,
      condition,
      opposingCount: this.comparisons.slice(start).filter(({ result }) => result !== condition).length,
    });
  }

  onCompare(left: bigint, right: bigint, result: boolean): void {
    this.comparisons.push({ left, right, result });
  }
}
