export const COMPILERS = ["clang++-19", "clang++-21", "clang++-22", "clang++-23", "hipcc", "flang-21"] as const;

export type Compiler = (typeof COMPILERS)[number];

export function getCompilerRelease(compiler: Compiler): number {
  return compiler === "hipcc" ? 21 : Number(compiler.slice(-2));
}
