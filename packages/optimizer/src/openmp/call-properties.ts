// What the analysis needs to know about a call from its callee and attributes alone.
import {
  type Body,
  type DefinedFunction,
  getCalledFunction,
  type Instruction,
  isConstant,
  isDefinedFunction,
  isInlineAsmCall,
  isInterposable,
  type Module,
  type TypeId,
} from "@lto-sim/ir";
import { getCallMemoryEffects, hasFnAttr, MemoryEffects } from "../analysis/memory-effects.ts";
import { isOptimizable } from "../utils/function-change-tracker.ts";
import { ALIGNED_BARRIER, hasAssumption, isAssumeLikeIntrinsic, Runtime } from "./runtime.ts";

/** How a call synchronizes threads. `inside`: determined by the callee's body. */
export type Synchronization = "none" | "aligned" | "unaligned" | "inside";

export interface CallProperties {
  /** Empty for an indirect call. */
  readonly name: string;
  /** The callee, if it has an exact definition. It then receives the call's arguments. */
  readonly directCallee: DefinedFunction | undefined;
  /** The targets are the potential values of the callee operand. */
  readonly isIndirect: boolean;
  /** It calls a declaration or inline assembly that may call any function. */
  readonly mayCallBack: boolean;
  readonly isIntrinsic: boolean;
  /** memset, memcpy or memmove. */
  readonly isMemIntrinsic: boolean;
  readonly isAssumeLike: boolean;
  readonly isAssumption: boolean;
  readonly memoryEffects: number;
  /** The call is needed whatever `directCallee` does. */
  readonly hasSideEffect: boolean;
  /** AA::isNoSyncInst */
  readonly isNoSync: boolean;
  readonly isAlignedBarrier: boolean;
  readonly isSpmdAmenable: boolean;
  readonly synchronization: Synchronization;
}

/** Valid while no function of `module` changes its attributes or linkage. */
export class CallPropertyCache {
  readonly #module: Module;
  /** Keyed by the callee operand, or by 0 if that is not a constant, and then by the call site. */
  readonly #entries = new Map<number, Map<number, { readonly type: TypeId; readonly properties: CallProperties }>>();

  constructor(module: Module) {
    this.#module = module;
  }

  getProperties(body: Body, call: Instruction): CallProperties {
    const callee = body.callee(call);
    const key = isConstant(callee) ? callee : 0;
    let entries = this.#entries.get(key);
    if (!entries) this.#entries.set(key, (entries = new Map()));
    const type = body.getAuxType(call);
    const entry = entries.get(body.detail(call));
    if (entry?.type === type) return entry.properties;
    const properties = computeCallProperties(this.#module, body, call);
    entries.set(body.detail(call), { type, properties });
    return properties;
  }
}

function computeCallProperties(module: Module, body: Body, call: Instruction): CallProperties {
  const callee = getCalledFunction(module, body, call);
  const name = callee?.name ?? "";
  const directCallee = isDefinedFunction(callee) && !isInterposable(callee) ? callee : undefined;
  const isAssembly = isInlineAsmCall(body, call);
  const isDeclared = callee !== undefined && !callee.body;
  const isMemIntrinsic = name.startsWith("llvm.mem");
  const isAssumeLike = isAssumeLikeIntrinsic(name);
  const memoryEffects = getCallMemoryEffects(module, body, call);
  const isNoSync =
    isMemIntrinsic ||
    hasFnAttr(module, body, call, "nosync") ||
    (memoryEffects === 0 && !hasFnAttr(module, body, call, "convergent"));
  const isAlignedBarrier = hasAssumption(module, body, call, ALIGNED_BARRIER);
  const isAnalyzed = directCallee !== undefined && isOptimizable(directCallee);
  return {
    name,
    directCallee,
    isIndirect: !directCallee && !isAssembly && !isDeclared,
    mayCallBack: isAssembly
      ? !hasAssumption(module, body, call, "ompx_no_call_asm")
      : isDeclared && !hasFnAttr(module, body, call, "nocallback"),
    isIntrinsic: name.startsWith("llvm."),
    isMemIntrinsic,
    isAssumeLike,
    isAssumption: name === "llvm.assume",
    memoryEffects,
    hasSideEffect:
      name === Runtime.allocate ||
      name === Runtime.free ||
      (!directCallee && !isAssumeLike && (memoryEffects & MemoryEffects.Writes) !== 0),
    isNoSync,
    isAlignedBarrier,
    isSpmdAmenable: hasAssumption(module, body, call, "ompx_spmd_amenable"),
    synchronization: isNoSync ? "none" : isAlignedBarrier ? "aligned" : isAnalyzed ? "inside" : "unaligned",
  };
}
