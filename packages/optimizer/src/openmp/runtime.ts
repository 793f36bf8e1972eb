// The OpenMP device runtime's entry points that OpenMPOpt recognizes by name, and queries on call attributes.
import {
  type Body,
  getCalledFunction,
  getReferences,
  getStringAttribute,
  type Instruction,
  type InstructionView,
  type Module,
} from "@lto-sim/ir";
import { PARALLEL_ENTRIES } from "../analysis/target-tuning.ts";

export const Runtime = {
  initializeKernel: "__kmpc_target_init",
  /** From LLVM 20, the parallel entry's code for SPMD mode. */
  spmdParallelEntry: "__kmpc_parallel_spmd",
  allocate: "__kmpc_alloc_shared",
  free: "__kmpc_free_shared",
  getSharedVariables: "__kmpc_get_shared_variables",
  threadInBlock: "__kmpc_get_hardware_thread_id_in_block",
  spmdBarrier: "__kmpc_barrier_simple_spmd",
  genericBarrier: "__kmpc_barrier_simple_generic",
  beginWork: "__kmpc_kernel_parallel",
  endWork: "__kmpc_kernel_end_parallel",
} as const;

export function isParallelEntry(name: string): boolean {
  return PARALLEL_ENTRIES.some((entry) => entry === name);
}

/** The calls in `body` of the function `name`. */
export function findRuntimeCalls(module: Module, body: Body, name: string): Instruction[] {
  const callee = module.getByName(name)?.symbol;
  const { callees, calls } = getReferences(body);
  return callees.some(({ symbol }) => symbol === callee)
    ? calls.filter((call) => body.getCalleeSymbol(call) === callee)
    : [];
}

export function findParallelCalls(module: Module, body: Body): Instruction[] {
  return PARALLEL_ENTRIES.flatMap((name) => findRuntimeCalls(module, body, name));
}

export const POINTER_BYTES = 8;

export const ParallelArgument = { condition: 2, threadCount: 3, region: 5, wrapper: 6, captured: 7, count: 8 } as const;

/** Clang emits it in every module that has a reduction, to transfer values between wavefronts. */
export const REDUCTION_BUFFER = "__openmp_nvptx_data_transfer_temporary_storage";

export function isRuntimeName(name: string): boolean {
  return /^(__kmpc|_ZN4ompx|omp_((get|set|unset|in|is|init|destroy|test)_|(alloc|free)$))/.test(name);
}

export const ALIGNED_BARRIER = "ompx_aligned_barrier";

/** Whether the call or its callee lists `assumption` in its `"llvm.assume"` attribute. */
export function hasAssumption(module: Module, code: InstructionView, call: Instruction, assumption: string): boolean {
  return [code.getCallSite(call).attributes, getCalledFunction(module, code, call)?.attributes].some((attributes) =>
    getStringAttribute(attributes?.function, "llvm.assume")?.split(",").includes(assumption),
  );
}

/** IntrinsicInst::isAssumeLikeIntrinsic: intrinsics that neither access memory nor capture a pointer. */
export function isAssumeLikeIntrinsic(name: string): boolean {
  return /^llvm\.(assume|lifetime|invariant|experimental\.noalias|objectsize)/.test(name);
}
