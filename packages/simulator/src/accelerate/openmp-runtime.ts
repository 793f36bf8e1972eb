// What the early split relies on in OpenMP's device runtime.
import {
  collectInstructionSymbols,
  type DefinedFunction,
  getReferences,
  type Global,
  isDefinedFunction,
  isKernel,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";

/** OpenMPOpt::removeRuntimeSymbols deletes it if it has no use; otherwise the host starts an RPC server. */
export const RPC_CLIENT = "__llvm_rpc_client";

/** The functions to which OpenMPOpt adds calls. It skips a transformation whose functions the module does not define. */
const INSERTED_FUNCTIONS = [
  "__kmpc_barrier_simple_generic",
  "__kmpc_barrier_simple_spmd",
  "__kmpc_get_hardware_num_threads_in_block",
  "__kmpc_get_hardware_thread_id_in_block",
  "__kmpc_get_warp_size",
  "__kmpc_global_thread_num",
  "__kmpc_kernel_end_parallel",
  "__kmpc_kernel_parallel",
];

/**
 * The runtime calls a function pointer only during the launch that passed it to the runtime. Its indirect calls thus
 * reach only functions that the kernel references, and each group can have its own copy of those.
 */
export class OpenMpRuntime {
  readonly insertedFunctions: readonly DefinedFunction[];
  readonly #module: Module;
  /** Undefined if the runtime was linked into a module with user code, from which it cannot be told apart. */
  readonly #file: string | undefined;

  constructor(module: Module) {
    this.#module = module;
    const file = module.getByName("__kmpc_target_init")?.file;
    this.#file = module.getDefinedFunctions().some((fn) => isKernel(fn) && fn.file === file) ? undefined : file;
    this.insertedFunctions = INSERTED_FUNCTIONS.map((name) => module.getByName(name)).filter(isDefinedFunction);
  }

  contains(global: Global | undefined): boolean {
    return isDefinedFunction(global) && global.file === this.#file;
  }

  /** Returns the globals whose address `fn` uses other than as an argument of a runtime entry point. */
  findEscapingAddresses(fn: DefinedFunction): Iterable<SymbolId> {
    const body = fn.body();
    const { addressed, addressUsers, calls } = getReferences(body);
    if (this.#file === undefined) return addressed;
    const entryPointCalls = new Set(
      calls.filter((call) => {
        const symbol = body.getCalleeSymbol(call);
        const callee = symbol === undefined ? undefined : this.#module.get(symbol);
        return this.contains(callee) && callee?.name.startsWith("__kmpc_");
      }),
    );
    const otherUsers = new Set(addressUsers).difference(entryPointCalls);
    const referenced = collectInstructionSymbols(body, (instruction) => otherUsers.has(instruction));
    return referenced.intersection(new Set(addressed));
  }
}
