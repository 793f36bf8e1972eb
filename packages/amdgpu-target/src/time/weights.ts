/** `codegenO0` also applies to `optnone` functions. */
export type Phase =
  | "merge"
  | "openMpOpt"
  | "inline"
  | "optimizeModule"
  | "optimize"
  | "split"
  | "codegen"
  | "codegenO0";

export type FeatureVector = Readonly<Record<string, number>>;

/** Seconds on the reference machine per unit of each feature. An absent feature has weight 0. */
export interface Weights extends Readonly<Record<Phase, FeatureVector>> {
  /** Bytes of peak memory per unit of each feature. */
  readonly memory: FeatureVector;
  /** Time ratios: code generation at -O1 to -O3, and ThinLTO optimization to full-LTO optimization. */
  readonly ratios: { readonly codegenO1: number; readonly optimizeThin: number };
}
