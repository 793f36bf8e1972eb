// AMDGPUResourceUsageAnalysis: a function needs its own frame and the largest need among its callees.
import {
  buildCallGraph,
  type CallGraphNode,
  type DefinedFunction,
  findSccs,
  getElement,
  hasAttribute,
  isIntrinsic,
  type Module,
  type SymbolId,
} from "@lto-sim/ir";
import { formatGlobalName } from "@lto-sim/lds-pass";
import type { Configuration } from "../config/configuration.ts";
import { isUnoptimized, measureStackFrame, type StackFrame, type StackSizes } from "./stack-objects.ts";
import { getFunctionGpu, getWavefrontSize } from "../config/function-target.ts";

/** The stack of one work item in `fn` and its callees. */
export interface StackUsage extends StackSizes {
  readonly fn: DefinedFunction;
  readonly frame: StackFrame;
  readonly callees: readonly StackUsage[];
  /** Why the stack size is not known at link time, if so. */
  readonly dynamicCause: string | undefined;
}

/** GCNSubtarget::getMaxWaveScratchSize, divided among the work items of a wave. */
export function getStackLimit(fn: DefinedFunction, configuration: Configuration): number {
  const gpu = getFunctionGpu(fn, configuration);
  const [granuleBytes, fieldBits] = gpu.generation >= 12 ? [256, 18] : gpu.generation === 11 ? [256, 15] : [1024, 13];
  return (granuleBytes * (2 ** fieldBits - 1)) / getWavefrontSize(fn, gpu);
}

/** The bytes of `size` that `usage` has if its path continues with `callee`. */
function addCallee(frame: StackFrame, callee: StackUsage, size: keyof StackSizes, isUnoptimizedLink: boolean): number {
  // If LLVM inlines the callee, its objects may share slots with the caller's.
  const mayOverlap = size === "min" && !isUnoptimizedLink && !hasAttribute(callee.fn.attributes.function, "noinline");
  return mayOverlap ? Math.max(frame.min, callee.min) : frame[size] + callee[size];
}

/** Returns the functions on the call path that needs the most of `size`, each with its part of the total. */
export function findStackPath(root: StackUsage, size: keyof StackSizes): { fn: DefinedFunction; bytes: number }[] {
  const path = [];
  for (let usage: StackUsage | undefined = root; usage;) {
    const [callee]: StackUsage[] = usage.callees.toSorted((left, right) => right[size] - left[size]);
    const next: StackUsage | undefined = usage[size] > usage.frame[size] ? callee : undefined;
    path.push({ fn: usage.fn, bytes: usage[size] - (next?.[size] ?? 0) });
    usage = next;
  }
  return path;
}

function findDynamicCause(
  { fn, indirectCalls, declaredCallees }: CallGraphNode,
  frame: StackFrame,
  isRecursive: boolean,
): string | undefined {
  const declaration = declaredCallees.find((callee) => !isIntrinsic(callee));
  const cause =
    (frame.hasDynamicAlloca && "has an alloca of variable size") ||
    (isRecursive && "is recursive") ||
    (indirectCalls.length > 0 && "makes an indirect call") ||
    (declaration && `calls ${formatGlobalName(declaration)}, which is in another object`);
  return cause ? `${formatGlobalName(fn)} ${cause}` : undefined;
}

export function analyzeStacks(module: Module, configuration: Configuration): Map<SymbolId, StackUsage> {
  const { nodes } = buildCallGraph(module);
  const { members, sccIndices } = findSccs(nodes.length, (index) => getElement(nodes, index).callees);
  const usages: StackUsage[] = [];
  for (const index of members.flat()) {
    const node = getElement(nodes, index);
    const { fn } = node;
    const frame = measureStackFrame(module, fn, configuration);
    const callees = node.callees
      .filter((callee) => sccIndices[callee] !== sccIndices[index])
      .map((callee) => getElement(usages, callee));
    const computeSize = (size: keyof StackSizes): number =>
      callees.reduce(
        (bytes, callee) => Math.max(bytes, addCallee(frame, callee, size, isUnoptimized(callee.fn, configuration))),
        frame[size],
      );
    // The optimizer infers `norecurse`, even for an `optnone` function.
    const unproven = callees.find(
      (callee) => configuration.optimization === 0 && !hasAttribute(callee.fn.attributes.function, "norecurse"),
    );
    const dynamicCause =
      findDynamicCause(node, frame, callees.length < node.callees.length) ??
      callees.find((callee) => callee.dynamicCause)?.dynamicCause ??
      (unproven && `${formatGlobalName(unproven.fn)} is not optimized, so LLVM assumes that it is recursive`);
    const sizes = { min: computeSize("min"), likely: computeSize("likely"), max: computeSize("max") };
    usages[index] = { fn, frame, callees, dynamicCause, ...sizes };
  }
  return new Map(usages.map((usage) => [usage.fn.symbol, usage]));
}
