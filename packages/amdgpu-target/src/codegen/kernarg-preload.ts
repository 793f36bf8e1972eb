// AMDGPUPreloadKernelArguments: marks the kernel arguments that the hardware preloads into registers. Hidden arguments
// that also fit become explicit parameters, which replaces the kernel.
import {
  alignTo,
  type Attribute,
  type AttributeSet,
  BodyEditor,
  CallingConvention,
  collectAddressOffset,
  type DefinedFunction,
  Flag,
  getCalledFunction,
  getOrdering,
  getReferences,
  getStringAttribute,
  getUseLists,
  hasAttribute,
  type Instruction,
  type Module,
  Op,
  type Pass,
  sumBy,
  withBody,
} from "@lto-sim/ir";
import type { Configuration } from "../config/configuration.ts";
import { getGpuResources } from "../config/gpu-resources.ts";

const IN_REGISTER: Attribute = { kind: "flag", name: "inreg" };
const HIDDEN: Attribute = { kind: "string", name: "amdgpu-hidden-argument", value: "" };
const HIDDEN_ALIGNMENT = 8;

/** Offsets are relative to `llvm.amdgcn.implicitarg.ptr`. */
const HIDDEN_ARGUMENTS = [
  { prefix: "block_count", start: 0, bytes: 4 },
  { prefix: "group_size", start: 12, bytes: 2 },
  { prefix: "remainder", start: 18, bytes: 2 },
].flatMap(({ prefix, start, bytes }) =>
  ["x", "y", "z"].map((axis, index) => ({ name: `_hidden_${prefix}_${axis}`, offset: start + index * bytes, bytes })),
);

/** GCNUserSGPRUsageInfo: the number of registers that each input occupies unless the kernel has the attribute. */
const OPTIONAL_INPUTS = { "amdgpu-no-dispatch-ptr": 2, "amdgpu-no-queue-ptr": 2, "amdgpu-no-dispatch-id": 2 };

export function createKernargPreloadPass(configuration: Configuration): Pass {
  return {
    name: "amdgpu-preload-kernel-arguments",
    className: "AMDGPUPreloadKernelArgumentsPass",
    title: "AMDGPU Preload Kernel Arguments",
    run(module) {
      if (!configuration.kernargPreload || !configuration.gpu.preloadsKernelArguments) return "all";
      let reportsChange = false;
      for (const kernel of module.getDefinedFunctions()) {
        if (kernel.callingConvention !== CallingConvention.AmdgpuKernel) continue;
        const budget = getFreeRegisterBytes(module, kernel, configuration);
        const { count, end } = countPreloadedArguments(module, kernel, budget, configuration.kernargPreloadCount);
        const marked = count > 0 ? module.set(withArgumentsInRegisters(kernel, count)) : kernel;
        const preloadsAll = count === module.context.types.signature(kernel.valueType).parameters.length;
        const isReplaced =
          preloadsAll && preloadHiddenArguments(module, marked, budget - alignTo(end, HIDDEN_ALIGNMENT));
        // Before PR 154645 a replaced kernel did not count as a change.
        reportsChange ||= count > 0 || (isReplaced && configuration.behaviours.preloadReportsReplacedKernels);
      }
      return reportsChange ? "none" : "all";
    },
  };
}

function getFreeRegisterBytes(module: Module, kernel: DefinedFunction, { gpu }: Configuration): number {
  const { needsScratchSetup, userRegisters } = getGpuResources(gpu);
  const lacksAttribute = (name: string) => getStringAttribute(kernel.attributes.function, name) === undefined;
  const hasArguments = module.context.types.signature(kernel.valueType).parameters.length > 0;
  const argumentPointer = hasArguments || lacksAttribute("amdgpu-no-implicitarg-ptr") ? 2 : 0;
  const scratchSetupRegisters = needsScratchSetup ? 4 + (lacksAttribute("amdgpu-no-flat-scratch-init") ? 2 : 0) : 0;
  const optional = sumBy(Object.entries(OPTIONAL_INPUTS), ([name, registers]) =>
    lacksAttribute(name) ? registers : 0,
  );
  return 4 * (userRegisters - argumentPointer - scratchSetupRegisters - optional);
}

/** Returns the number of leading arguments that are preloaded within `budget` bytes, and the end offset of the last. */
function countPreloadedArguments(module: Module, kernel: DefinedFunction, budget: number, requested: number) {
  const { layout, context } = module;
  let [count, end] = [0, 0];
  for (const type of context.types.signature(kernel.valueType).parameters) {
    const attributes = kernel.attributes.parameters[count];
    const isRequested = count < requested || hasAttribute(attributes, "inreg");
    const isAggregate = ["array", "struct"].includes(context.types.get(type).kind);
    const nextEnd = alignTo(end, layout.getAbiAlignment(type)) + layout.getAllocSize(type);
    if (!isRequested || isAggregate || isExcluded(attributes) || nextEnd > budget) break;
    [count, end] = [count + 1, nextEnd];
  }
  return { count, end };
}

function isExcluded(attributes: AttributeSet | undefined): boolean {
  return (
    hasAttribute(attributes, "byref") ||
    hasAttribute(attributes, "nest") ||
    getStringAttribute(attributes, HIDDEN.name) !== undefined
  );
}

function withArgumentsInRegisters(kernel: DefinedFunction, count: number): DefinedFunction {
  const parameters = [...kernel.attributes.parameters];
  for (let index = 0; index < count; index++) {
    if (!hasAttribute(parameters[index], "inreg")) parameters[index] = [...(parameters[index] ?? []), IN_REGISTER];
  }
  return { ...kernel, attributes: { ...kernel.attributes, parameters } };
}

/**
 * Preloads the hidden arguments up to the last one that is loaded and fits in `budget`. The loads remain, without
 * users.
 */
function preloadHiddenArguments(module: Module, kernel: DefinedFunction, budget: number): boolean {
  const loads = findHiddenArgumentLoads(module, kernel, budget);
  if (loads.length === 0) return false;
  const { preservesFullIr } = module;
  const { types } = module.context;
  const body = kernel.body();
  const editor = new BodyEditor(body);
  const last = loads.reduce((highest, { index }) => Math.max(highest, index), 0);
  const added = HIDDEN_ARGUMENTS.slice(0, last + 1).map(({ name, bytes }) =>
    editor.insertBefore(body.entry, {
      op: Op.Argument,
      type: types.integer(8 * bytes),
      notes: preservesFullIr ? { name } : undefined,
    }),
  );
  for (const { load, index } of loads) editor.replaceAllUses(load, added[index] as Instruction);
  const { result, parameters } = types.signature(kernel.valueType);
  const attributes = [
    ...parameters.map((_, index) => kernel.attributes.parameters[index] ?? []),
    ...added.map(() => [IN_REGISTER, HIDDEN]),
  ];
  const valueType = types.function(result, [...parameters, ...added.map((argument) => editor.type(argument))]);
  module.set({
    ...withBody(kernel, editor.finish()),
    valueType,
    attributes: { ...kernel.attributes, parameters: attributes },
  });
  return true;
}

function findHiddenArgumentLoads(
  module: Module,
  kernel: DefinedFunction,
  budget: number,
): { load: Instruction; index: number }[] {
  const body = kernel.body();
  const matchLoad = (load: Instruction | undefined, position: number) => {
    if (load === undefined || body.op(load) !== Op.Load) return [];
    if (body.flags(load) & Flag.Volatile || getOrdering(body.detail(load)) !== 0) return [];
    const index = HIDDEN_ARGUMENTS.findIndex(
      ({ offset, bytes }) =>
        offset === position && offset + bytes <= budget && body.type(load) === module.context.types.integer(8 * bytes),
    );
    return index < 0 ? [] : [{ load, index }];
  };
  return getReferences(body)
    .calls.filter((call) => getCalledFunction(module, body, call)?.name === "llvm.amdgcn.implicitarg.ptr")
    .flatMap((call) => getUseLists(body).get(call))
    .flatMap((user) => {
      if (body.op(user) !== Op.GetElementPtr) return matchLoad(user, 0);
      const { bytes, strides } = collectAddressOffset(
        body,
        module.layout,
        body.getAuxType(user),
        body.getOperands(user),
      );
      // LLVM inspects only the head of the use list, which is the last user.
      return strides.size > 0 ? [] : matchLoad(getUseLists(body).get(user).at(-1), bytes);
    });
}
