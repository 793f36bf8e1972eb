export { controlFlowOf } from "./analysis/control-flow.ts";
export { loopDepths } from "./analysis/loop-depths.ts";
export { exactly, type Range } from "./analysis/ranges.ts";
export { type Doubt, DOUBTS, RESHAPED_KERNELS } from "./doubts/record.ts";
export { alwaysInliner } from "./inline/always-inline.ts";
export { globalDce } from "./linkage/global-dce.ts";
export { internalize } from "./linkage/internalize.ts";
export { fullPipeline, thinPipeline } from "./pipelines.ts";
export type { InlinerTuning, OptimizerTuning } from "./tuning.ts";
