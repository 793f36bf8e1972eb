// Explains why a placement, LTO mode or partition count causes a diagnostic that other settings avoid.
import type { ComparedRun } from "@lto-sim/simulator";

const ADDRESS_CODE = /^lds-(trap|overlap|outside-frame|misaligned|dynamic-address)$/;
const SIZE_CODE = /^lds-(limit|may-exceed|budget)$/;

function explainAddressError({ lto, placement, partitions, report }: ComparedRun): string | undefined {
  if (lto === "thin") {
    return placement === "lto-last"
      ? "ThinLTO has no end-of-LTO step, so with this placement LDS is never lowered, and only kernels can address it."
      : "ThinLTO lowers each module alone, so a kernel allocates no LDS for a callee that stays in another module.";
  }
  if (placement === "lto-last") return "LDS is lowered only once, before codegen's passes make further uses reachable.";
  return partitions > 1 && (placement === "codegen" || report.link.llvm === 18)
    ? "LDS is lowered in each partition alone, and a function table stays in partition 0. Elsewhere an indirect call seems to have no targets, so its kernel allocates none of their LDS: a smaller size there is no fix."
    : undefined;
}

/** Returns undefined if the setting has no known connection with `code`. */
export function explainSettingCause(code: string, run: ComparedRun): string | undefined {
  if (ADDRESS_CODE.test(code)) return explainAddressError(run);
  if (code === "lds-mixed-absolute")
    return "LDS is lowered twice, and the second run finds a variable that the first one skipped.";
  if (code === "dropped-call-target")
    return "ThinLTO imports a local copy of the target, which the function pointer does not name.";
  if (code.startsWith("split-"))
    return "With more than one partition, LLVM splits the module, and its splitter mishandles this code.";
  if (code === "printf-partitions") return "Each partition or ThinLTO module writes its own table of format strings.";
  if (!SIZE_CODE.test(code) || run.lto === "thin" || run.placement !== "codegen" || run.partitions === 1)
    return undefined;
  return "LDS is lowered in each partition alone, and each chooses its own module struct and alignments.";
}
