export type { CodeObject } from "./codegen/emit.ts";
export {
  getKernelSlots,
  getModuleStructSlots,
  type KernelCode,
  type LoweredKernel,
  reportSlot,
  type Slot,
  type VariableReport,
} from "./codegen/frame.ts";
export { getLdsOptions } from "./codegen/index.ts";
export { findNextOccupancyStep, getLdsOccupancy, getRegisterOccupancy } from "./codegen/kernel-occupancy.ts";
export { combinesNarrowAtomic } from "./codegen/narrow-atomics.ts";
export { PRINTF_FORMATS } from "./codegen/printf.ts";
export { listLargeAllocaUsers } from "./codegen/stack-objects.ts";
export { findStackPath, getStackLimit, type StackUsage } from "./codegen/stack.ts";
export { type Behaviours, describeBehaviours, getBehaviours } from "./config/behaviours.ts";
export { type Configuration, detectGpuName, resolveConfiguration } from "./config/configuration.ts";
export { getFeatureSetting, getFunctionGpu, getTargetFeatures } from "./config/function-target.ts";
export {
  DEFAULT_DATA_LAYOUT,
  findGpu,
  formatTargetFeatures,
  getTargetIdFeatures,
  listGpuNames,
  TARGET_ID_FEATURES,
} from "./config/gpus.ts";
export {
  type CommandLineOption,
  HELP_GROUPS,
  isOptionTable,
  LINK_COMMANDS,
  type LlvmOption,
  type OptionDescriptor,
  type OptionHelp,
  type OptionTable,
  type OptionType,
  type OptionValues,
  PASS_COMMANDS,
  PLACEMENT_COMMANDS,
} from "./config/option-descriptor.ts";
export {
  DEFAULT_SETTINGS,
  type Placement,
  PLACEMENTS,
  SETTING_OPTIONS,
  SETTING_SOURCES,
  type Settings,
  type SettingSource,
  type SettingSources,
} from "./config/settings.ts";
export { getFunctionCost } from "./cost/index.ts";
export { OperationChecker } from "./operations/index.ts";
export { type SelectedOperation, selectOperations } from "./operations/selected.ts";
export { Occupancy } from "./promote-alloca/occupancy.ts";
export { createSplitter } from "./split.ts";
export { createAmdgpuTarget, lowersAtCodegen, lowersAtEndOfLto } from "./target.ts";
export { createBackendCostFunction } from "./time/backend-cost.ts";
export { getFeatureCounts } from "./time/features.ts";
export { getMemoryFeatures } from "./time/memory.ts";
export {
  computeWeightedSum,
  createCodegenFeatureExtractor,
  getSplitFeatures,
  isOptimized,
  type SlowdownCause,
} from "./time/model.ts";
export { getRegisterPressure } from "./time/register-pressure.ts";
export {
  getModuleFeatures,
  isOpenMpLink,
  listInlineItems,
  listMergeItems,
  listOpenMpItems,
  sumFeatures,
} from "./time/serial-features.ts";
export type { FeatureVector, Phase, Weights } from "./time/weights.ts";
export { buildWorkload, type SerialPhase, type Step, type Task, type Workload } from "./time/workload.ts";
