// Compares the joined code object with the simulation of the whole program.
import {
  BinaryReader,
  type Global,
  InputError,
  isKernel,
  isLocal,
  type Module,
  readElfSymbols,
  SECTION_DYNAMIC_SYMBOLS,
  toText,
} from "@lto-sim/ir";
import type { CheckedLink } from "@lto-sim/simulator";

/** Code generation creates these kernels from the constructor lists. */
const STRUCTOR_KERNEL = /^amdgcn\.device\.(init|fini)$/;
const TRAP_WARNING = /^.*local memory global used by non-kernel function\n+/gm;

/** Throws an `InputError` unless `found`, the kernels of `codeObject`, are those of `merged`, and it exports `requiredExports`. */
export function checkSymbols(
  codeObject: Uint8Array,
  found: ReadonlySet<string>,
  merged: Module,
  requiredExports: readonly Global[],
): void {
  const kernels = merged.getDefinedFunctions().filter(isKernel);
  const missingKernel = kernels.find((kernel) => !isLocal(kernel) && !found.has(toText(kernel.name)));
  if (missingKernel) throw new InputError(`the split link lacks the kernel ${toText(missingKernel.name)}`);
  const [unknownKernel] = found
    .difference(new Set(kernels.map(({ name }) => toText(name))))
    .values()
    .filter((name) => !STRUCTOR_KERNEL.test(name));
  if (unknownKernel !== undefined) throw new InputError(`the split link has an unknown kernel ${unknownKernel}`);

  const symbols = readElfSymbols(new BinaryReader("the linked code object", codeObject), SECTION_DYNAMIC_SYMBOLS);
  const exported = new Set(symbols.filter(({ isDefined }) => isDefined).map(({ name }) => name));
  const missing = requiredExports.find(({ name }) => !exported.has(name));
  if (missing) throw new InputError(`the split link does not export ${toText(missing.name)}`);
}

/**
 * A group warns of a trap in a function that none of its kernels reaches, even if the whole program does not. Returns
 * `warnings` without those, or throws an `InputError` unless LLVM's reachability analysis `isSound`.
 */
export function removeUnreachableTrapWarnings(
  warnings: string,
  report: CheckedLink | undefined,
  isSound: boolean,
): string {
  const remaining = warnings.replaceAll(TRAP_WARNING, "");
  if (remaining === warnings || report?.diagnostics.some(({ code }) => code === "lds-trap")) return warnings;
  if (isSound) return remaining;
  throw new InputError("the split link compiled an LDS access to a trap");
}
