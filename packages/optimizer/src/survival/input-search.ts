// Chooses the inputs of successive executions: fixed assignments first, then mutations that aim at untaken branches.
import type { Instruction } from "@lto-sim/ir";
import { isVariableAddress } from "../interpreter/address-space.ts";
import { hashString } from "../interpreter/values.ts";
import {
  type BlockSets,
  chooseInputValue,
  type Comparison,
  type ExecutedBranch,
  type InputAssignment,
  type InputRecorder,
  mergeBlocks,
  type ObservedInput,
} from "./inputs.ts";

export type FixedAssignment = readonly [workItem: bigint, defaultInteger: bigint, defaultFloat?: number];

type EdgePredicate = (terminator: Instruction, successor: Instruction) => boolean;

/** The state of an execution at a branch that a mutation should invert. */
interface MutationTarget {
  readonly assignment: InputAssignment;
  /** In the order in which they were read. */
  readonly inputs: readonly ObservedInput[];
  /** The latest comparisons. Those that most likely decide the branch are last. */
  readonly comparisons: readonly Comparison[];
}

/** Larger typical values are pointers and floats, to which the difference between two operands means nothing. */
const MAX_SCALAR_INPUT = 1024n;
const MAX_RECENT_COMPARISONS = 6;
const WORK_ITEM_KEY = "workitem.id.x";
/** The number of assignments that are drawn before one that repeats the latest execution is accepted. */
const MAX_DRAW_COUNT = 8;

interface OpenBranch {
  readonly recorder: InputRecorder;
  /** Absent for the end of a failed execution. */
  readonly branch?: ExecutedBranch;
  /** The mutations that remain to be tried. */
  mutations?: Iterator<InputAssignment, void>;
}

/** Yields the changes of one input that may invert a recent comparison, the most promising first. */
function* listMutations({ assignment, inputs, comparisons }: MutationTarget): Generator<InputAssignment, void> {
  const candidates = inputs.toReversed();
  for (const isOperand of [true, false]) {
    for (const { left, right } of comparisons.toReversed()) {
      // LLVM may assume that no input holds the address of an alloca or of a variable that does not escape.
      if (isVariableAddress(Number(left)) || isVariableAddress(Number(right))) continue;
      for (const step of [0n, 1n, -1n]) {
        for (const { key, value, typicalValues } of candidates) {
          if (isOperand !== (value === left || value === right)) continue;
          if (!isOperand && (typicalValues[0] as bigint) >= MAX_SCALAR_INPUT) continue;
          const fitted = value + (value === right ? left - right : right - left) + step;
          if (fitted !== value) yield { ...assignment, values: new Map(assignment.values).set(key, fitted) };
        }
      }
    }
  }
}

const isSameBranch = (left: ExecutedBranch | undefined, right: ExecutedBranch): boolean =>
  left?.terminator === right.terminator && left.body === right.body;

/** Without `branch`, the target is the end of the execution. */
function createTarget({ assignment, inputs, comparisons }: InputRecorder, branch?: ExecutedBranch): MutationTarget {
  const { inputCount = inputs.size, comparisonCount = 0, condition } = branch ?? {};
  return {
    assignment,
    inputs: inputs.values().take(inputCount).toArray(),
    comparisons: comparisons
      .slice(Math.max(0, comparisonCount - MAX_RECENT_COMPARISONS), comparisonCount)
      .sort((first, second) => Number(first.result === condition) - Number(second.result === condition)),
  };
}

/** The state of the search in one root function. */
export class InputSearch {
  /** The blocks that any execution has entered. */
  readonly #coverage: BlockSets = new Map();
  /** The number of executions since the last one that entered a new block or came closer to one. */
  stagnantCount = 0;
  readonly #fixedAssignments: readonly FixedAssignment[];
  /** The branches that have a successor which no execution has entered, and the ends of the failed executions. */
  #branches: OpenBranch[] = [];
  /** The executions without undefined behavior that entered a new block. */
  readonly #witnesses: InputRecorder[] = [];
  readonly #witnessedBlocks: BlockSets = new Map();
  #latest: InputRecorder | undefined;
  #drawCount = 0;
  #mutationCount = 0;
  #assignmentCount = 0;

  /** The search starts with `fixedAssignments`. */
  constructor(fixedAssignments: readonly FixedAssignment[]) {
    this.#fixedAssignments = fixedAssignments;
  }

  chooseAssignment(): InputAssignment {
    for (let count = 1; ; count++) {
      const assignment = this.#drawAssignment();
      const isRepeated = this.#latest?.inputs
        .values()
        .every(({ key, typicalValues, value }) => chooseInputValue(assignment, key, typicalValues) === value);
      if (!isRepeated || count === MAX_DRAW_COUNT) return assignment;
    }
  }

  /** Later mutations aim at the uncovered successors that `isUseful` accepts. */
  addExecution(recorder: InputRecorder, isValid: boolean, isUseful: EdgePredicate = () => true): void {
    this.#latest = recorder;
    this.stagnantCount++;
    const entersNewBlock = mergeBlocks(this.#coverage, recorder.blocks);
    const isCloser = (branch: ExecutedBranch): boolean => {
      const known = this.#branches.filter((open) => isSameBranch(open.branch, branch));
      return known.length > 0 && known.every((open) => branch.opposingCount > (open.branch?.opposingCount ?? 0));
    };
    const closer = recorder.branches.filter((branch) => branch.opposingCount > 0 && isCloser(branch));
    if (entersNewBlock || closer.length > 0) {
      this.stagnantCount = 0;
      const isOpen = ({ body, terminator }: ExecutedBranch): boolean =>
        body
          .successors(terminator)
          .some((label) => !this.#coverage.get(body)?.has(label) && isUseful(terminator, label));
      const kept = this.#branches.filter((open) => !closer.some((branch) => isSameBranch(open.branch, branch)));
      const added = (entersNewBlock ? recorder.branches : closer).map((branch) => ({ recorder, branch }));
      this.#branches = [...kept, ...added].filter(({ branch }) => !branch || isOpen(branch));
      if (!isValid) this.#branches.push({ recorder });
    }
    if (isValid && mergeBlocks(this.#witnessedBlocks, recorder.blocks)) this.#witnesses.push(recorder);
  }

  /** After the fixed assignments, it alternates between systematic mutations and random choices. */
  #drawAssignment(): InputAssignment {
    if (this.#hasFixedAssignments) return this.#createAssignment();
    const mutation = this.#mutationCount++ % 3 < 2 ? this.#takeMutation() : undefined;
    if (mutation) return mutation;
    const choice = this.drawIndex(4);
    const witness = choice === 1 ? this.drawItem(this.#witnesses) : undefined;
    if (witness) return this.#changeWorkItem(createTarget(witness));
    const target = choice === 0 ? undefined : this.#drawRecent(this.#branches);
    return target ? this.#mutateAssignment(createTarget(target.recorder, target.branch)) : this.#createAssignment();
  }

  /** The open branches take turns, starting with the latest. */
  #takeMutation(): InputAssignment | undefined {
    const open = this.#branches.pop();
    if (!open) return undefined;
    this.#branches.unshift(open);
    return (open.mutations ??= listMutations(createTarget(open.recorder, open.branch))).next().value ?? undefined;
  }

  /** Returns an integer from 0 up to but excluding `limit`. The sequence is fixed, so reports are reproducible. */
  drawIndex(limit: number): number {
    return hashString("", ++this.#drawCount) % limit;
  }

  drawItem<Item>(items: readonly Item[]): Item | undefined {
    return items[this.drawIndex(items.length)];
  }

  get #hasFixedAssignments(): boolean {
    return this.#assignmentCount < this.#fixedAssignments.length;
  }

  #createAssignment(): InputAssignment {
    const seed = this.#hasFixedAssignments ? 0 : this.#assignmentCount;
    const [workItem = 0n, defaultInteger = 1n, defaultFloat] =
      this.#fixedAssignments[this.#assignmentCount++ % this.#fixedAssignments.length] ?? [];
    return { seed, defaultInteger, defaultFloat, values: new Map([[WORK_ITEM_KEY, workItem]]) };
  }

  /** Moves an execution to another work-item, which usually changes the indices of its accesses and little else. */
  #changeWorkItem({ assignment, inputs }: MutationTarget): InputAssignment {
    const values = new Map(assignment.values);
    const { key, value } = this.drawItem(inputs.filter((input) => input.key.startsWith("workitem"))) ?? {
      key: WORK_ITEM_KEY,
      value: 0n,
    };
    values.set(key, value + (this.drawItem([1n, 2n, 32n, 64n, 128n]) as bigint));
    if (key !== WORK_ITEM_KEY) values.set(key.replace("workitem.id", "workgroup.size"), 4n).set(key, value + 1n);
    return { ...assignment, values };
  }

  /** Changes one input, preferably a recent one that equals an operand of a comparison, to fit the other operand. */
  #mutateAssignment({ assignment, inputs, comparisons }: MutationTarget): InputAssignment {
    const { left = 0n, right = 1n } = this.#drawRecent(comparisons) ?? {};
    const [own, other] = this.drawIndex(2) === 0 ? [left, right] : [right, left];
    const matching = inputs.filter(({ value }) => value === own);
    const input = this.#drawRecent(matching.length > 0 && this.drawIndex(4) > 0 ? matching : inputs);
    if (!input || isVariableAddress(Number(other))) return this.#createAssignment();
    const fitted = input.value + other - own;
    const value = this.drawItem([fitted, fitted, fitted + 1n, fitted - 1n, this.drawItem(input.typicalValues)]);
    return { ...assignment, values: new Map(assignment.values).set(input.key, value as bigint) };
  }

  /** Draws from the last few items half of the time. */
  #drawRecent<Item>(items: readonly Item[]): Item | undefined {
    return this.drawItem(items.slice(this.drawItem([-1, -3, 0, 0])));
  }
}
