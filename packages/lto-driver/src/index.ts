export { findEmittedSymbols, type InputKnowledge } from "./final-link.ts";
export {
  type CodegenUnit,
  EXTERNAL_PRE_SPLIT_MODULE,
  generateCode,
  generateCodeWithoutFolds,
  type Link,
  linkObjects,
  type LinkOptions,
  type OptimizedProgram,
  optimizeProgram,
  type OptimizerStage,
  type PreSplitProgram,
  runFullLtoLastPasses,
  UNOPTIMIZED_MODULE,
} from "./link.ts";
export { PassManager, PassRegistry } from "./pass-manager.ts";
export { findAssemblySymbols } from "./symbols/module-assembly.ts";
export { getLinkerSymbols, isOmittable, type LinkInput } from "./symbols/resolve.ts";
export { LTO_MODES, type LtoMode } from "./symbols/summary-index.ts";
export type { Target } from "./target.ts";
