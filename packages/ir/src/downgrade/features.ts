// The first release whose readers accept each construct of the IR model.
import type { Module } from "../model/module.ts";
import { InputError } from "../support/errors.ts";
import type { Release } from "../support/releases.ts";

/** LLVM 18 has no debug records and no `getelementptr` flags, so its IR is not written. */
export const OLDEST_WRITTEN_RELEASE = 19;

// oxfmt-ignore
export const Since = {
  SameSign: 20, FloatCastFlags: 20,
  Captures: 21, ErrnoMemory: 21, BufferIndexWidth: 21, DebugSizeNodes: 21,
  TargetMemory: 22, ShorterIntrinsics: 22, PtrToAddr: 22, DeclareValue: 22, Mangling: 22,
  DenormalAttribute: 23, DeadByteCount: 23, IntegerCastFlags: 23, ByteTypes: 23, Elementwise: 23, PreferredAlignment: 23,
  AsmProperties: 23, AmdgpuTriples: 23, RetainedStatics: 23,
} as const;

// oxfmt-ignore
export const ATTRIBUTE_RELEASES: Readonly<Record<string, Release>> = {
  sanitize_realtime: 20, sanitize_realtime_blocking: 20, coro_elide_safe: 20, noext: 20, nodivergencesource: 20,
  sanitize_type: 20, captures: Since.Captures, dead_on_return: 21, sanitize_alloc_token: 22, nocreateundeforpoison: 22,
  flatten: 23, noipa: 23,
};

// oxfmt-ignore
export const ATOMIC_OPERATION_RELEASES: Readonly<Record<string, Release>> = {
  usub_cond: 20, usub_sat: 20, fmaximum: 21, fminimum: 21, fmaximumnum: 23, fminimumnum: 23,
};

export const DEBUG_NODE_RELEASES: Readonly<Record<string, Release>> = { DISubrangeType: 21, DIFixedPointType: 21 };

/** Throws for a `feature` of `file` that cannot be dropped without changing the program. */
export function throwTooNew(feature: string, since: number, release: Release, file: string): never {
  throw new InputError(`cannot be written for LLVM ${release}: ${feature} needs LLVM ${since}`, file || undefined);
}

/** Names the inputs of `module` for an error about a part that does not record its own input. */
export function describeInputs(module: Module): string {
  const [first = module.header.file, second] = new Set(
    Array.from(module.globals(), ({ file }) => file).filter(Boolean),
  );
  return second === undefined ? first : `${first} or another input`;
}
