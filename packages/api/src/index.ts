export { accelerateLink } from "./accelerate/accelerate-link.ts";
export { findCompilerLinkers, runWithLinkerPrefix, terminateWithShim } from "./accelerate/linker-shims.ts";
export { getDefaultCacheDirectory, ObjectCache } from "./accelerate/object-cache.ts";
export {
  type Diff,
  diffReports,
  getGrowth,
  type GpuDiff,
  type KernelChange,
  type TimeChange,
  type VariableChange,
} from "./diff/index.ts";
export { pairByName } from "./diff/pair.ts";
export { openContainers } from "./inputs/images.ts";
export { NoDeviceLinkError } from "./inputs/input-set.ts";
export { createNotAmdgpuError, readImage } from "./inputs/modules.ts";
export { getGpuName, isCompatibleTargetId } from "./inputs/target-id.ts";
export { UNMODELLED_FLAG_CODE } from "./jobs/create-job.ts";
export { createJobs, getInputPaths, withTargetId } from "./jobs/create-jobs.ts";
export { omitUndefined, resolveSettings } from "./jobs/resolve-settings.ts";
export { ASSUMPTION_CODE } from "./jobs/select-inputs.ts";
export { isOffloadFlag, type LinkCommand } from "./link-command/command.ts";
export { isCompleteLinkLine, readLinkLine, removeLinkerOptimizationLevel } from "./link-command/link-line.ts";
export { classifyProgram } from "./link-command/programs.ts";
export { expandResponseFiles } from "./link-command/response-files.ts";
export {
  CALIBRATION_FLAGS,
  CALIBRATION_REFERENCE_SECONDS,
  generateCalibrationProgram,
  timeCalibrationProgram,
} from "./llvm/calibration-program.ts";
export { createVerification, type Difference, isVerificationPassed, type Verification } from "./llvm/differences.ts";
export { findLlvm, type Llvm } from "./llvm/find.ts";
export { withLinker } from "./llvm/linker.ts";
export { timeLink } from "./llvm/measure.ts";
export { observeLink } from "./llvm/observe.ts";
export { toPrintable, toPrintableJson } from "./names/printable.ts";
export { ELLIPSIS, truncateMiddle, truncateStart } from "./names/shorten.ts";
export { applyLlvmFlag, LLVM_FLAG_NAMES, type SettingOverrides, splitFlag } from "./options/llvm-options.ts";
export { createUnknownOptionError, formatSuggestion } from "./options/suggest.ts";
export { API_OPTIONS, OPTIONS } from "./options/table.ts";
export type { EmitFormat, EmitOptions, Input, LinkOptions, LinkResult } from "./options/types.ts";
export { parseChoice, parseOptionValue } from "./options/values.ts";
export {
  createModuleFile,
  createOverwritePolicy,
  createPartitionWriter,
  serializeModule,
} from "./output/module-output.ts";
export { isHostCommand, parseDeviceLinkCommand } from "./run/device-command.ts";
export { executeTask } from "./run/execute-task.ts";
export { linkInputs } from "./run/link.ts";
export { serveTasks } from "./run/serve-tasks.ts";
export { parseReports } from "./schema/index.ts";
export { reportSchema } from "./schema/report.ts";
export { deleteTimeScale, getCalibrationPath, saveTimeScale } from "./system/calibration.ts";
export { measureChildTime, selectUndistortedSeconds } from "./system/cpu-time.ts";
export { readBytes, readStandardInput, STANDARD_INPUT } from "./system/files.ts";
export { checkReplaceable, checkSetMember, writeOutput, writeOutputSet } from "./system/output.ts";
export { CommandStartError, propagateResult, runCommand } from "./system/run-command.ts";
export { restoreOriginalBytes } from "./system/shell.ts";
export { toInputError, withPathContext } from "./system/system-errors.ts";
export { tuneCompiler } from "./system/v8-flags.ts";
