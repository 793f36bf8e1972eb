// The OpenMP runtime as the interpreter needs it. The real one cannot run as a single work-item, so an execution
// follows the team's initial thread through sequential code, and one arbitrary thread through each parallel region.
// That thread gets one iteration of each worksharing loop.
import { alignTo, type DefinedFunction, type Module, type TypeId } from "@lto-sim/ir";
import type { CallServices, Environment, MemoryObject } from "../interpreter/environment.ts";
import { requireDefined, type RuntimeValue, stopExecution } from "../interpreter/values.ts";
import { Witnesses } from "../survival/witnesses.ts";
import { isParallelEntry, isRuntimeName, ParallelArgument, POINTER_BYTES, Runtime } from "./runtime.ts";

/** The size of a team without a `num_threads` clause. Any size is valid, and every GPU allows this one. */
const TEAM_SIZE = 32n;
const TASK_FUNCTION_OFFSET = BigInt(POINTER_BYTES);
const BARRIER = /^(__kmpc_barrier|llvm\.amdgcn\.s\.barrier$)/;

const CONSTANT_RESULTS: readonly (readonly [RegExp, bigint | undefined])[] = [
  [
    /^__kmpc_(target_deinit|free_shared|(for|distribute)_static_fini|dispatch_deinit|(end_)?critical|flush)$/,
    undefined,
  ],
  [/^__kmpc_end_(single|master|masked)$/, undefined],
  [/^__kmpc_(omp_task_(begin|complete)_if0|omp_wait_deps|omp_taskwait_deps_51|(end_)?taskgroup)$/, undefined],
  [/^__kmpc_(push_(num_teams|proc_bind)|(end_)?ordered|dispatch_fini_[48]u?)$/, undefined],
  [/^(__kmpc_global_thread_num|omp_get_team_num|__kmpc_omp_task(wait|yield))$/, 0n],
  // The thread's own value becomes the result of a reduction.
  [/^(__kmpc_nvptx_(parallel|teams)_reduce_nowait|omp_get_num_teams$)/, 1n],
  [/^__kmpc_reduction_get_fixed_buffer$/, 0n],
];

interface Team {
  readonly size: bigint;
  readonly thread: bigint;
  readonly isParallel: boolean;
  /** The iteration that the next call of `__kmpc_dispatch_next` returns. */
  pendingIteration?: bigint;
}

export interface ExecutionOptions {
  readonly wavefrontSize: number;
  readonly isThin: boolean;
}

interface ThreadRuntimeHooks {
  /** At a barrier, the LDS objects for which this is false keep their content. */
  isWrittenByOthers(object: MemoryObject): boolean;
  /** Called before a parallel region runs. */
  onRegion?(caller: DefinedFunction, captured: readonly RuntimeValue[]): void;
}

export class ThreadRuntime {
  /** The LDS objects in which some barrier saw a non-zero byte, by name. */
  readonly nonZeroObjects = new Set<string>();
  readonly #module: Module;
  readonly #hooks: ThreadRuntimeHooks;
  #team: Team = { size: 1n, thread: 0n, isParallel: false };

  constructor(module: Module, hooks: ThreadRuntimeHooks) {
    this.#module = module;
    this.#hooks = hooks;
  }

  /** Their executions end at a runtime call that is not modelled. */
  createWitnesses({ wavefrontSize, isThin }: ExecutionOptions, budgetScale = 1): Witnesses {
    const interceptCall: Environment["interceptCall"] = ({ fn }, { name }, args, services) =>
      isRuntimeName(name) || BARRIER.test(name) ? { result: this.#callRuntime(fn, name, args, services) } : undefined;
    return new Witnesses(
      this.#module,
      { wavefrontSize, unrollsBeforeGlobalOpt: isThin, interceptCall, budgetScale },
      { isIntact: () => false, hasConstantOffsets: () => false },
    );
  }

  #callRuntime(
    caller: DefinedFunction,
    name: string,
    args: readonly RuntimeValue[],
    services: CallServices,
  ): RuntimeValue {
    if (name === Runtime.initializeKernel) {
      this.#team = { size: 1n, thread: 0n, isParallel: false };
      return -1n;
    }
    if (isParallelEntry(name)) return this.#runRegion(caller, args, services);
    if (name === Runtime.allocate) return services.allocateStack(Number(requireDefined(args[0], "an allocation size")));
    if (BARRIER.test(name)) return this.#synchronize(services);
    if (name === Runtime.threadInBlock || name === "omp_get_thread_num") return this.#team.thread;
    if (name === "omp_get_num_threads") return this.#team.size;
    if (/^__kmpc_(single|master)$/.test(name)) return BigInt(this.#team.thread === 0n);
    if (name === "__kmpc_masked") return BigInt(this.#team.thread === args[2]);
    const [, entry, bytes] =
      /^__kmpc_(?:for_|distribute_)?(static_init|dispatch_init|dispatch_next)_([48])u?$/.exec(name) ?? [];
    if (entry)
      return this.#initializeWorksharing(entry, this.#module.context.types.integer(8 * Number(bytes)), args, services);
    if (/^__kmpc_(distribute_)?(for_)?static_loop_[48]u?$/.test(name)) return this.#runLoopBody(args, services);
    if (name === "__kmpc_omp_task_alloc") return this.#allocateTask(args, services);
    if (/^__kmpc_(omp_task(_with_deps)?|taskloop)$/.test(name)) return this.#runTask(args[2], services);
    const constant = CONSTANT_RESULTS.find(([pattern]) => pattern.test(name));
    return constant ? constant[1] : stopExecution("unsupported", `a call of ${name}`);
  }

  #runRegion(caller: DefinedFunction, args: readonly RuntimeValue[], services: CallServices): undefined {
    const { types } = this.#module.context;
    const getArgument = (index: number) => requireDefined(args[index], "an argument of a parallel region");
    const outer = this.#team;
    const requested = getArgument(ParallelArgument.threadCount);
    const isSerial = outer.isParallel || getArgument(ParallelArgument.condition) === 0n;
    const size = isSerial ? 1n : requested > 0n ? requested : TEAM_SIZE;
    const captured = Array.from({ length: Number(getArgument(ParallelArgument.count)) }, (_, index) =>
      services.load(getArgument(ParallelArgument.captured) + BigInt(index * POINTER_BYTES), types.pointer()),
    );
    this.#hooks.onRegion?.(caller, captured);
    const thread = services.getWorkItemId() % size;
    const ids = [thread, 0n].map((id) => {
      const pointer = services.allocateStack(4);
      services.store(pointer, types.i32, id);
      return pointer;
    });
    this.#team = { size, thread, isParallel: true };
    if (!isSerial) this.#synchronize(services);
    services.invoke(args[ParallelArgument.region], [...ids, ...captured]);
    if (!isSerial) this.#synchronize(services);
    this.#team = outer;
  }

  /** `static_init` and `dispatch_next` return their results through the same four pointers. */
  #initializeWorksharing(
    entry: string,
    type: TypeId,
    args: readonly RuntimeValue[],
    services: CallServices,
  ): RuntimeValue {
    const team = this.#team;
    const chooseIteration = (...bounds: RuntimeValue[]): [iteration: bigint, count: bigint] => {
      const [lower, upper] = bounds.map((bound) => requireDefined(bound, "a loop bound")) as [bigint, bigint];
      if (upper < lower) stopExecution("unsupported", "an empty worksharing loop");
      return [lower + (services.getWorkItemId() % (upper - lower + 1n)), upper - lower + 1n];
    };
    const storeChunk = ([isLast, lower, upper, stride]: readonly RuntimeValue[], iteration: bigint, step: bigint) => {
      services.store(isLast, this.#module.context.types.i32, 0n);
      for (const bound of [lower, upper]) services.store(bound, type, iteration);
      services.store(stride, type, step);
    };
    if (entry === "static_init") {
      storeChunk(args.slice(3), ...chooseIteration(services.load(args[4], type), services.load(args[5], type)));
      return undefined;
    }
    if (entry === "dispatch_init") return void ([team.pendingIteration] = chooseIteration(args[3], args[4]));
    if (team.pendingIteration === undefined) return 0n;
    storeChunk(args.slice(2), team.pendingIteration, 1n);
    team.pendingIteration = undefined;
    return 1n;
  }

  /** flang's worksharing entries call the loop body themselves. */
  #runLoopBody([, body, context, count]: readonly RuntimeValue[], services: CallServices): undefined {
    const iterationCount = requireDefined(count, "a trip count");
    if (iterationCount <= 0n) stopExecution("unsupported", "an empty worksharing loop");
    services.invoke(body, [services.getWorkItemId() % iterationCount, context]);
  }

  /** A task starts with the address of its shared variables, which follow its private ones, and with its function. */
  #allocateTask([, , , privateBytes, sharedBytes, entry]: readonly RuntimeValue[], services: CallServices): bigint {
    const pointerType = this.#module.context.types.pointer();
    const sharedOffset = alignTo(Number(requireDefined(privateBytes, "a task's size")), POINTER_BYTES);
    const task = services.allocateStack(sharedOffset + Number(requireDefined(sharedBytes, "a task's size")));
    services.store(task, pointerType, task + BigInt(sharedOffset));
    services.store(task + TASK_FUNCTION_OFFSET, pointerType, entry);
    return task;
  }

  /** The device runtime executes a task at once, and a task loop as one task. */
  #runTask(task: RuntimeValue, services: CallServices): bigint {
    const entry = services.load(
      requireDefined(task, "a task") + TASK_FUNCTION_OFFSET,
      this.#module.context.types.pointer(),
    );
    services.invoke(entry, [0n, task]);
    return 0n;
  }

  #synchronize(services: CallServices): undefined {
    services.synchronize((object) => {
      if (object.writtenBytes.values().some(Boolean)) this.nonZeroObjects.add(object.name);
      return this.#hooks.isWrittenByOthers(object);
    });
  }
}
