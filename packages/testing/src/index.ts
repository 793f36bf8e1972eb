export { type BlockTree, findBlocks, findRecords, parseTree, writeTree } from "./bitcode/bitcode-tree.ts";
export { findRoundTripMismatches, getSignificantLines, type Route, ROUTES } from "./bitcode/round-trip.ts";
export { generateCallGraph } from "./generators/call-graphs.ts";
export { generateCostGrid } from "./generators/cost-grid.ts";
export { generateHipProgram } from "./generators/hip-program.ts";
export { generateLinkCommand } from "./generators/link-commands.ts";
export { formatModuleHeader, generateRandomLink } from "./generators/link.ts";
export { generateOpenMpSources } from "./generators/openmp.ts";
export { generatePrivateArrayModule } from "./generators/private-arrays.ts";
export { generateScalarFunction } from "./generators/scalar-function.ts";
export { SeededRandom } from "./generators/seeded-random.ts";
export { generateSharedStateLink } from "./generators/shared-state.ts";
export { STRESS_CASES } from "./generators/stress-cases.ts";
export { getCachedDirectory } from "./llvm/cache.ts";
export { type CodeObjectDescription, describeCodeObject, type KernelDescription } from "./llvm/code-object.ts";
export { type Compiler, COMPILERS, getCompilerRelease } from "./llvm/compilers.ts";
export {
  buildDriverObjects,
  captureDeviceLinks,
  installLinkerShims,
  readCapturedLinks,
  runCompilerScript,
} from "./llvm/drivers.ts";
export { createTextInput, type JobFile, readJob, toBitcode, writeJob } from "./llvm/inputs.ts";
export {
  defaultLinkSettings,
  type LlvmLinkOutcome,
  type LlvmLinkResult,
  type LlvmLinkSettings,
  runLlvmLink,
} from "./llvm/link.ts";
export { CONTAINERS, PROGRAM_DIRECTORY, ROOT } from "./llvm/paths.ts";
export { runInToolchain } from "./llvm/toolchain.ts";
export {
  findLlvmBinDirectory,
  getToolOutput,
  getToolPath,
  parseRelease,
  REFERENCE_RELEASE,
  runTool,
} from "./llvm/tools.ts";
export { EXAMPLE, EXAMPLE_LDS, getLdsByKernel, getObjectPaths } from "./programs/example.ts";
export { compileHip, compileHipSources, DEVICE_BITCODE, EXAMPLES } from "./programs/hip.ts";
export {
  compileOpenMp,
  listOpenMpPrograms,
  type OpenMpBuild,
  readOpenMpSources,
  type Sources,
} from "./programs/openmp.ts";
export { buildProgram } from "./programs/timed-programs.ts";
