import { setFlagsFromString } from "node:v8";

/** Most code runs too briefly to be optimized, so it gets baseline code and inline caches from its first call. */
const STARTUP_FLAGS = ["--always-sparkplug", "--no-lazy-feedback-allocation", "--no-baseline-batch-compilation"];

/** A small link ends before aggressive optimization pays off. Each entry is a flag and the one with V8's default. */
const LIGHT_OPTIMIZATION_FLAGS = [
  ["--max-inlined-bytecode-size=100", "--max-inlined-bytecode-size=460"],
  ["--max-inlined-bytecode-size-cumulative=300", "--max-inlined-bytecode-size-cumulative=920"],
  ...["inline-array-builtins", "loop-peeling", "store-elimination", "move-optimization", "splitting", "jt"].map(
    (name) => [`--no-turbo-${name}`, `--turbo-${name}`] as const,
  ),
] as const;
const MAX_SMALL_LINK_BYTES = 16 * 2 ** 20;

/** The flags are process-wide, so the library leaves them alone. */
let isTuned = false;

/**
 * Must be called after the program is loaded: V8 rejects cached bytecode, including Node's own, once a flag has
 * changed. For that reason it first loads `builtinModules`, which the bundle otherwise loads on first use.
 */
export function tuneCompiler(builtinModules: readonly string[]): void {
  for (const name of builtinModules) process.getBuiltinModule(name);
  setFlagsFromString([...STARTUP_FLAGS, ...LIGHT_OPTIMIZATION_FLAGS.map(([light]) => light)].join(" "));
  isTuned = true;
}

/** After `tuneCompiler`, restores V8's full optimization if a link of `inputBytes` runs long enough to gain by it. */
export function tuneCompilerForLink(inputBytes: number): void {
  if (isTuned && inputBytes > MAX_SMALL_LINK_BYTES)
    setFlagsFromString(LIGHT_OPTIMIZATION_FLAGS.map(([, full]) => full).join(" "));
}
