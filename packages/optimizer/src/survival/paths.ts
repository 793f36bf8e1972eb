// Searches for feasible paths through a function that calls only declarations. Whatever the pipeline that compiled it
// left undone, no optimizer can remove a block on such a path as unreachable.
import type { DefinedFunction, Instruction, Module, TypeId, Value } from "@lto-sim/ir";
import { ControlDependence } from "../interpreter/control-dependence.ts";
import { type Environment, getTypicalValues, type MemoryAccess } from "../interpreter/environment.ts";
import { Interpreter, isComplete } from "../interpreter/interpreter.ts";
import type { PathGoals } from "../interpreter/lazy-execution.ts";
import type { RuntimeValue, Scalar } from "../interpreter/values.ts";
import { type FixedAssignment, InputSearch } from "./input-search.ts";
import { type InputAssignment, InputRecorder } from "./inputs.ts";

/** A step is an executed branch or a computed value. */
const Budget = { Execution: 500, Search: 4000, ExecutionOverhead: 20 } as const;
const MAX_STAGNANT_EXECUTIONS = 32;

/** A path does not wait for the end of a loop, so its integers can be large enough to pass bounds checks. */
// oxfmt-ignore
const FIXED_ASSIGNMENTS: readonly FixedAssignment[] = [[0n, 4096n], [0n, 1n], [63n, 4096n]];

/** Holds if `value` is not `excluded`. */
export type BlockCondition = readonly [value: Value, excluded: bigint];

/** Blocks of which one must be reached. */
export interface Goal {
  readonly blocks: number[];
  /** What must also hold in each of `blocks`. */
  readonly conditions?: (BlockCondition | undefined)[] | undefined;
}

const NO_GOALS: readonly Goal[] = [];

/** The goals that no path has reached so far. */
class PendingGoals implements PathGoals {
  readonly goals: Set<Goal>;
  readonly #dependence: ControlDependence;
  readonly #goalsByBlock = new Map<number, Goal[]>();
  #controllingBlocks: ReadonlySet<number> | undefined;

  constructor(dependence: ControlDependence, goals: readonly Goal[]) {
    this.#dependence = dependence;
    this.goals = new Set(goals);
    for (const goal of goals)
      for (const block of new Set(goal.blocks)) this.#goalsByBlock.getOrInsert(block, []).push(goal);
  }

  enterBlock(block: number, evaluate?: (value: Value) => RuntimeValue): boolean {
    for (const goal of this.#goalsByBlock.get(block) ?? NO_GOALS) {
      if (!this.goals.has(goal)) continue;
      const isMet = (condition: BlockCondition | undefined, index: number): boolean =>
        goal.blocks[index] === block &&
        (!condition || (evaluate !== undefined && evaluate(condition[0]) !== condition[1]));
      if (goal.conditions && !goal.conditions.some(isMet)) continue;
      this.goals.delete(goal);
      this.#controllingBlocks = undefined;
    }
    return this.goals.size === 0;
  }

  readonly leadsToGoal = (terminator: Instruction, successor: Instruction): boolean => {
    const dependence = this.#dependence;
    const join = dependence.findJoin(dependence.cfg.getBlock(terminator));
    let block: number | undefined = dependence.cfg.getBlock(successor);
    for (; block !== undefined && block !== join; block = dependence.findJoin(block))
      if (this.isControlling(block) || this.#goalsByBlock.get(block)?.some((goal) => this.goals.has(goal))) return true;
    return false;
  };

  isControlling(block: number): boolean {
    return (this.#controllingBlocks ??= this.#dependence.findControllingBlocks(
      [...this.goals].flatMap(({ blocks }) => blocks),
    )).has(block);
  }
}

class PathEnvironment extends InputRecorder implements Environment {
  readonly #module: Module;

  constructor(module: Module, assignment: InputAssignment) {
    super(assignment);
    this.#module = module;
  }

  readInput({ object, offset }: MemoryAccess, type: TypeId): Scalar {
    const key = `${object.key}+${offset}`;
    return this.getInput(key, getTypicalValues(this.#module, type, key));
  }
}

export class FeasiblePaths {
  readonly #interpreter: Interpreter;

  constructor(module: Module, wavefrontSize: number) {
    this.#interpreter = new Interpreter(module, { wavefrontSize, stepLimit: Budget.Execution });
  }

  /** Whether each of `goals` is on some feasible path through the root `fn`. */
  reachesAll(
    fn: DefinedFunction,
    dependence: ControlDependence,
    goals: readonly Goal[],
    maxPathCount = Infinity,
  ): boolean {
    const pending = new PendingGoals(dependence, goals);
    // The blocks that post-dominate the entry need no execution.
    for (let block: number | undefined = 0; block !== undefined; block = dependence.findJoin(block))
      if (pending.enterBlock(block)) return true;
    const search = new InputSearch(FIXED_ASSIGNMENTS);
    for (
      let steps = 0, count = 0;
      count < maxPathCount && steps < Budget.Search && search.stagnantCount < MAX_STAGNANT_EXECUTIONS;
      count++
    ) {
      const environment = new PathEnvironment(this.#interpreter.module, search.chooseAssignment());
      const execution = this.#interpreter.runLazily(fn, environment, dependence, pending);
      if (pending.goals.size === 0) return true;
      search.addExecution(environment, isComplete(execution), pending.leadsToGoal);
      steps += execution.stepCount + Budget.ExecutionOverhead;
    }
    return false;
  }

  /** Whether a feasible path through the root `fn` has one of `instructions`. */
  reachesAny(fn: DefinedFunction, instructions: readonly Instruction[]): boolean {
    if (instructions.length === 0) return false;
    const secondLabel = fn.body().labels()[1] ?? Infinity;
    if (instructions.some((instruction) => instruction < secondLabel)) return true;
    const dependence = new ControlDependence(fn.body());
    return this.reachesAll(fn, dependence, [
      { blocks: instructions.map((instruction) => dependence.cfg.getBlock(instruction)) },
    ]);
  }
}
