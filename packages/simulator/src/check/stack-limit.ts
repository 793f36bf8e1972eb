import {
  type CodeObject,
  type Configuration,
  findStackPath,
  getStackLimit,
  listLargeAllocaUsers,
  type StackUsage,
} from "@lto-sim/amdgpu-target";
import {
  type DefinedFunction,
  type Diagnostic,
  findReachableSymbols,
  getElement,
  isDefinedFunction,
} from "@lto-sim/ir";
import { createDiagnostic, formatCallPath, formatGlobalName, formatNameAndFile } from "@lto-sim/lds-pass";
import type { CodegenUnit } from "@lto-sim/lto-driver";
import type { Survival } from "@lto-sim/optimizer";
import { formatOtherKernels, MAX_CAUSES } from "./format.ts";
import { getStackUsage } from "./resources.ts";

/** From the strongest evidence of an overflow to the weakest. */
const SIZES = ["min", "likely", "max"] as const;
const QUALIFIERS = { min: "at least", likely: "about", max: "up to" };

function findOverflow(usage: StackUsage, configuration: Configuration) {
  const limit = getStackLimit(usage.fn, configuration);
  const size = SIZES.find((candidate) => usage[candidate] > limit);
  if (!size) return [];
  const path = findStackPath(usage, size);
  const largest = path.reduce((left, right) => (right.bytes > left.bytes ? right : left)).fn;
  return [{ usage, limit, size, path, largest }];
}

/** Whether there is evidence that LLVM keeps a use of every large alloca that `kernel` reaches. */
function keepsLargeAllocas(survival: Survival, kernel: DefinedFunction): boolean {
  const { module } = survival;
  return [...findReachableSymbols(module, [kernel.symbol])]
    .map((symbol) => module.get(symbol))
    .filter(isDefinedFunction)
    .every((fn) => listLargeAllocaUsers(module, fn).every((users) => survival.proveInstructions(fn, users)));
}

/** AMDGPUAsmPrinter's check of each kernel's scratch size. Emits one diagnostic per largest frame. */
export function checkStackLimit(
  units: readonly CodegenUnit<CodeObject>[],
  survivals: readonly Survival[],
  configuration: Configuration,
): Diagnostic[] {
  const overflows = units
    .flatMap(({ code }) => code.kernels.flatMap((kernel) => findOverflow(getStackUsage(code, kernel), configuration)))
    .sort((left, right) => SIZES.indexOf(left.size) - SIZES.indexOf(right.size));
  const groups = [...Map.groupBy(overflows, ({ largest }) => largest.symbol).values()];
  return groups.slice(0, MAX_CAUSES).map((group) => {
    const { usage, limit, size, path } = getElement(group, 0);
    const kernels = group.map((overflow) => overflow.usage.fn);
    const steps = path.map(({ fn, bytes }) => `${formatNameAndFile(fn)} ${bytes} bytes`);
    const isCertain = size === "min" && survivals.every((survival) => keepsLargeAllocas(survival, usage.fn));
    const condition = isCertain ? "" : ", unless LLVM removes or overlaps private arrays";
    return createDiagnostic([...kernels, ...path.map(({ fn }) => fn)], {
      severity: size === "max" ? "warning" : "error",
      code: "stack-limit",
      ...(!isCertain && { uncertain: true }),
      message:
        `stack frame size (${QUALIFIERS[size]} ${usage[size]}) exceeds limit (${limit}) in function ` +
        `'${formatGlobalName(usage.fn)}'${condition}; spills are not predicted and add to it. ` +
        `Call path: ${formatCallPath(steps)}. Move the largest array to global memory${formatOtherKernels(kernels)}`,
    });
  });
}
