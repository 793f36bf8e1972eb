// Whether LLVM's crash on a narrow atomic, or on a function without machine code, depends on the optimizer.
import { combinesNarrowAtomic, type Configuration } from "@lto-sim/amdgpu-target";
import {
  ATOMIC_OPERATIONS,
  type DefinedFunction,
  type Diagnostic,
  getAtomicOperation,
  type Instruction,
  isKernel,
  type Module,
  Op,
} from "@lto-sim/ir";
import { createDiagnostic, formatNameAndFile } from "@lto-sim/lds-pass";
import { isOptimizable, type Survival } from "@lto-sim/optimizer";
import { markPossible, markUncertain } from "./uncertain-diagnostics.ts";

const CODE = "codegen-crash";

function findNarrowAtomics({ layout }: Module, fn: DefinedFunction, maxBits: number): Instruction[] {
  const body = fn.body();
  const isNarrow = (atomic: Instruction): boolean =>
    layout.getSizeInBits(body.type(atomic)) <= maxBits &&
    ATOMIC_OPERATIONS[getAtomicOperation(body.detail(atomic))] !== "xchg";
  return isOptimizable(fn) ? body.findByOpcode(Op.AtomicRmw).filter(isNarrow) : [];
}

/** Inlining and constants can make any atomic uniform, unless the link learns nothing about its function. */
function listPossibleCrashes(survival: Survival, maxBits: number) {
  const { module } = survival;
  return module.getDefinedFunctions().flatMap((fn) => {
    const atomics = findNarrowAtomics(module, fn, maxBits);
    const isUniform = atomics.length > 0 && combinesNarrowAtomic(module, fn, maxBits);
    if (atomics.length === 0 || (!isUniform && survival.isUnchanged(fn))) return [];
    const proveCrash = (): boolean =>
      isUniform && isKernel(fn) && atomics.every((atomic) => survival.proveResultUse(fn, atomic));
    return { fn, proveCrash };
  });
}

export function reviewCodegenCrashes(
  diagnostics: readonly Diagnostic[],
  survivals: readonly Survival[],
  { behaviours, codegenOptimization }: Configuration,
): readonly Diagnostic[] {
  const maxBits = codegenOptimization > 0 ? behaviours.crashingAtomicBits : 0;
  const possible = maxBits > 0 ? survivals.flatMap((survival) => listPossibleCrashes(survival, maxBits)) : [];
  if (diagnostics.some(({ code }) => code === CODE)) {
    if (possible.some(({ proveCrash }) => proveCrash())) return diagnostics;
    const reason = "LLVM's optimizer may remove or change that code";
    return diagnostics.map((diagnostic) => (diagnostic.code === CODE ? markUncertain(diagnostic, reason) : diagnostic));
  }
  const fn = possible[0]?.fn;
  if (!fn) return diagnostics;
  const message = `LLVM may crash in instruction selection on an atomic operation narrower than 32 bits in ${formatNameAndFile(fn)}`;
  const reason = "this occurs only if it is uniform and used after optimization, against the prediction";
  return [...diagnostics, markPossible(createDiagnostic([fn], { code: CODE, message }), reason)];
}
