// AAKernelInfo: determines each kernel's execution mode. In generic mode one thread runs the sequential code while the
// others wait in a state machine for parallel regions. In SPMD mode all threads run all code, and each write is guarded
// so that one thread executes it.
import {
  type GlobalFunction,
  isAlwaysAtomic,
  isConstant,
  isDefinedFunction,
  type Module,
  Op,
  type Value,
} from "@lto-sim/ir";
import { MemoryEffects } from "../analysis/memory-effects.ts";
import type { Attributor } from "./attributor.ts";
import { findGlobalizedLocals, type GlobalizedLocal } from "./globalization.ts";
import {
  createEnvironmentInitializer,
  getKernelEnvironment,
  type KernelConfiguration,
  type KernelEnvironment,
  Mode,
} from "./kernel-environment.ts";
import { isTracked } from "./potential-values.ts";
import type { Call, FunctionState, Pointer, Site } from "./program-graph.ts";
import { findRuntimeCalls, hasAssumption, isParallelEntry, ParallelArgument, Runtime } from "./runtime.ts";

/** Summary of the code outside parallel regions that is reachable from one function. */
interface SequentialCode {
  readonly functionStates: Set<FunctionState>;
  readonly regions: Call[];
  hasUnknownRegion: boolean;
  /** It has a side effect that is invalid in SPMD mode, even with a guard. */
  isSpmdIncompatible: boolean;
}

export interface KernelPlan extends Site {
  readonly environment: KernelEnvironment;
  configuration: KernelConfiguration;
  code: SequentialCode;
}

/** Runtime calls with the same semantics in both modes. Any other runtime call prevents SPMD mode. */
const MODE_NEUTRAL =
  /^(omp_(get|in)_|__kmpc_(is_spmd|(distribute|for)_static_(init|fini)|global_thread_num|get_(hardware|warp)|(end_)?(single|master)$|barrier$|nvptx_(parallel|teams)_reduce|reduction_get_fixed|error|flush|target_(de)?init|(alloc|free)_shared))/;
const RUNTIME_NAME = /^(__kmpc_|omp_(get|set|in)_)/;

export class KernelInfo {
  /** One for each call of `__kmpc_target_init`. */
  readonly plans: KernelPlan[] = [];
  readonly #attributor: Attributor;
  readonly #publishedConfigurations = new Set<KernelConfiguration>();
  #locals = new Map<FunctionState, GlobalizedLocal[]>();

  /** Starts from the optimistic state: SPMD mode, no state machine and no nested regions. */
  constructor(attributor: Attributor) {
    this.#attributor = attributor;
    const { module } = attributor;
    const canConvert = [Runtime.threadInBlock, Runtime.spmdBarrier].every((name) =>
      isDefinedFunction(module.getByName(name)),
    );
    for (const functionState of attributor.functionStates.filter(({ isKernel }) => isKernel)) {
      const { body } = functionState;
      const [instruction] = findRuntimeCalls(module, body, Runtime.initializeKernel);
      const environment = instruction === undefined ? undefined : getKernelEnvironment(module, body, instruction);
      if (instruction === undefined || !environment) continue;
      const mode = environment.configuration.mode | (canConvert ? Mode.spmd : 0);
      const configuration = functionState.isOptNone
        ? environment.configuration
        : { usesGenericStateMachine: 0, mayNest: 0, mode };
      this.plans.push({
        functionState,
        instruction,
        environment,
        configuration,
        code: this.#analyzeSequentialCode(functionState),
      });
    }
    this.#publishConfigurations();
  }

  /** Retracts the assumptions that the currently live code contradicts. */
  updatePlans(): void {
    this.#locals = Map.groupBy(findGlobalizedLocals(this.#attributor), ({ functionState }) => functionState);
    for (const plan of this.plans) {
      if (plan.functionState.isOptNone) continue;
      plan.code = this.#analyzeSequentialCode(plan.functionState);
      if (plan.configuration.mayNest === 0 && plan.code.regions.some((region) => this.#mayNestRegions(region)))
        plan.configuration = { ...plan.configuration, mayNest: 1 };
    }
    for (
      let unconvertible = this.#findUnconvertiblePlans();
      unconvertible.length > 0;
      unconvertible = this.#findUnconvertiblePlans()
    ) {
      for (const plan of unconvertible) plan.configuration = { ...plan.configuration, mode: Mode.generic };
    }
    for (const plan of this.plans) {
      const inserted = isConvertedToSpmd(plan)
        ? [Runtime.threadInBlock, Runtime.spmdBarrier]
        : needsStateMachine(plan)
          ? STATE_MACHINE_CALLS
          : [];
      for (const fn of inserted.flatMap((name) => this.#attributor.module.getByName(name) ?? []))
        this.#attributor.markExternallyCallable(fn.symbol);
    }
    this.#publishConfigurations();
  }

  /** The writes that only one thread may execute. */
  findGuardedWrites(functionState: FunctionState): Site[] {
    const { body } = functionState;
    const locals = this.#locals.get(functionState) ?? [];
    const guarded = locals
      .filter(({ storage }) => storage === "runtime")
      .flatMap(({ instruction, frees }) => [instruction, ...frees]);
    guarded.push(...functionState.sideEffects.filter((instruction) => isAlwaysAtomic(body.op(instruction))));
    for (const store of [...functionState.stores, ...functionState.sideEffects]) {
      if (body.op(store) === Op.Store && !this.#isPrivate(functionState, body.operand(store, 1), locals))
        guarded.push(store);
    }
    return guarded.sort((left, right) => left - right).map((instruction) => ({ functionState, instruction }));
  }

  #isPrivate(functionState: FunctionState, address: Value, locals: readonly GlobalizedLocal[]): boolean {
    const pointer = this.#attributor.getPotentialValues(functionState, address);
    const movesToStack = ({ object: { origin } }: Pointer) =>
      "allocation" in origin &&
      locals.some(({ instruction, storage }) => storage === "stack" && instruction === origin.allocation.instruction);
    const isAlloca = ({ object }: Pointer) => object.isAlloca;
    return pointer.pointers.length > 0 && pointer.pointers.every(isTracked(pointer) ? isAlloca : movesToStack);
  }

  #publishConfigurations(): void {
    const { module, memory } = this.#attributor;
    for (const { environment, configuration } of this.plans) {
      if (this.#publishedConfigurations.has(configuration)) continue;
      this.#publishedConfigurations.add(configuration);
      memory.assumeContents(
        environment.variable.symbol,
        createEnvironmentInitializer(module, environment, configuration),
      );
    }
  }

  /** A function can only be guarded if it is reached only from kernels that are known to be in SPMD mode. */
  #findUnconvertiblePlans(): KernelPlan[] {
    const candidates = this.plans.filter(isConvertedToSpmd);
    if (candidates.length === 0) return [];
    const generic = this.plans.filter(({ configuration }) => configuration.mode === Mode.generic);
    const unguardable = new Set([...this.#attributor.callbacks, ...generic.map(({ functionState }) => functionState)]);
    for (const { calls } of unguardable)
      for (const { targets } of calls.values()) for (const target of targets) unguardable.add(target);
    const guarded = new Set(candidates.flatMap(({ code }) => [...code.functionStates]));
    const blocking = new Set(
      [...guarded].filter((candidate) => unguardable.has(candidate) && this.findGuardedWrites(candidate).length > 0),
    );
    return candidates.filter(
      ({ code }) => code.isSpmdIncompatible || [...code.functionStates].some((candidate) => blocking.has(candidate)),
    );
  }

  #mayNestRegions(region: Call): boolean {
    const outlined = this.#attributor.getFunctionState(
      getFunctionArgument(this.#attributor.module, region, ParallelArgument.region)?.symbol,
    );
    if (!outlined) return true;
    const { regions, hasUnknownRegion } = this.#analyzeSequentialCode(outlined);
    return hasUnknownRegion || regions.length > 0;
  }

  #analyzeSequentialCode(start: FunctionState): SequentialCode {
    const code: SequentialCode = {
      functionStates: new Set([start]),
      regions: [],
      hasUnknownRegion: false,
      isSpmdIncompatible: false,
    };
    for (const { calls, isOptNone } of code.functionStates) {
      if (isOptNone) code.isSpmdIncompatible = code.hasUnknownRegion = true;
      else for (const call of calls.values()) this.#analyzeCallSite(code, call);
    }
    return code;
  }

  /** AAKernelInfoCallSite */
  #analyzeCallSite(code: SequentialCode, call: Call): void {
    const callContext = [this.#attributor.module, call.functionState.body, call.instruction] as const;
    const { name, isIntrinsic, memoryEffects } = call.properties;
    if (isIntrinsic || !(memoryEffects & MemoryEffects.Writes) || call.properties.isSpmdAmenable) return;
    if (name === this.#attributor.options.parallelEntry) code.regions.push(call);
    else if (RUNTIME_NAME.test(name) && !isParallelEntry(name)) {
      code.isSpmdIncompatible ||= !MODE_NEUTRAL.test(name);
      code.hasUnknownRegion ||= name === "__kmpc_omp_task";
    } else if (call.isOpaque || call.targets.length === 0) {
      code.isSpmdIncompatible = true;
      code.hasUnknownRegion ||= !["omp_no_openmp", "omp_no_parallelism"].some((assumption) =>
        hasAssumption(...callContext, assumption),
      );
    } else {
      // With several targets, LLVM keeps only the state of the last.
      code.functionStates.add(call.targets.at(-1) as FunctionState);
    }
  }
}

const STATE_MACHINE_CALLS = [Runtime.genericBarrier, Runtime.beginWork, Runtime.endWork];

export function isConvertedToSpmd({ environment, configuration }: KernelPlan): boolean {
  return environment.configuration.mode === Mode.generic && configuration.mode !== Mode.generic;
}

export function hasParallelRegions({ code }: KernelPlan): boolean {
  return code.regions.length > 0 || code.hasUnknownRegion;
}

/** Whether the kernel gets a custom state machine instead of the runtime's, which calls regions indirectly. */
export function needsStateMachine(plan: KernelPlan): boolean {
  return (
    !plan.functionState.isOptNone &&
    plan.configuration.mode === Mode.generic &&
    plan.environment.configuration.usesGenericStateMachine === 1 &&
    hasParallelRegions(plan)
  );
}

export function getFunctionArgument(
  module: Module,
  { functionState, instruction }: Site,
  index: number,
): GlobalFunction | undefined {
  const argument =
    index < functionState.body.getCallArgumentCount(instruction)
      ? functionState.body.operand(instruction, index)
      : undefined;
  const symbol =
    argument !== undefined && isConstant(argument) ? module.context.constants.getUnderlyingSymbol(argument) : undefined;
  const global = symbol === undefined ? undefined : module.get(symbol);
  return global?.kind === "function" ? global : undefined;
}
