// A fixed program with a known link time on the reference machine, so that `calibrate` needs no inputs.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "@lto-sim/ir";
import { type ChildTime, measureChildTime, selectUndistortedSeconds } from "../system/cpu-time.ts";
import { runProgram } from "../system/process.ts";
import { withPathContext } from "../system/system-errors.ts";
import { withTemporaryDirectory } from "../system/temporary-directory.ts";
import type { Llvm } from "./find.ts";

/** Defines the reference machine: the fit scales all measurements by this program's link time. */
export const CALIBRATION_REFERENCE_SECONDS = 0.545;

export const CALIBRATION_FLAGS = ["-shared", "--lto-O3", "-plugin-opt=mcpu=gfx90a"];

const KERNEL_COUNT = 48;
const STEP_COUNT = 16;
const REPEATS = 5;

/**
 * Blocks are as short as in most real code. The passes that are quadratic in block length differ up to twofold between
 * LLVM releases, while whole links of real programs do not.
 */
function generateStep(kernel: number, index: number): string {
  return `
step${index}:
  %sum${index} = phi float ${index === 0 ? "[ 1.0, %entry ]" : `[ %sum${index - 1}, %step${index - 1} ], [ %term${index - 1}, %update${index - 1} ]`}
  %scaled${index} = mul i32 %first, ${index * 6 + kernel + 3}
  %offset${index} = add i32 %scaled${index}, %count
  %index${index} = zext i32 %offset${index} to i64
  %source${index} = getelementptr float, ptr addrspace(1) %data, i64 %index${index}
  %value${index} = load float, ptr addrspace(1) %source${index}
  %isLow${index} = fcmp olt float %value${index}, %sum${index}
  br i1 %isLow${index}, label %update${index}, label %step${index + 1}
update${index}:
  %product${index} = fmul float %value${index}, %sum${index}
  %term${index} = fadd float %product${index}, ${index}.0
  store float %term${index}, ptr addrspace(1) %source${index}
  br label %step${index + 1}`;
}

function generateKernel(kernel: number): string {
  return `
define protected amdgpu_kernel void @kernel${kernel}(ptr addrspace(1) %data, i32 %count) {
entry:
  %first = call i32 @llvm.amdgcn.workitem.id.x()
  br label %step0${Array.from({ length: STEP_COUNT }, (_, index) => generateStep(kernel, index)).join("")}
step${STEP_COUNT}:
  ret void
}`;
}

export function generateCalibrationProgram(): string {
  const kernels = Array.from({ length: KERNEL_COUNT }, (_, kernel) => generateKernel(kernel));
  return `target triple = "amdgcn-amd-amdhsa"\ndeclare i32 @llvm.amdgcn.workitem.id.x()${kernels.join("")}`;
}

/** Returns the minimum CPU time of `REPEATS` links at -O3, in seconds. */
export function timeCalibrationProgram(llvm: Llvm): Promise<number> {
  return withTemporaryDirectory(async ({ directory, signal }) => {
    const run = async (program: string, ...args: string[]) => {
      const { status, stderr } = await runProgram(program, args, { cwd: directory, signal });
      if (status !== 0) throw new InputError(`failed: ${stderr.split("\n", 1).join("")}`, program);
    };
    withPathContext(directory, () => writeFileSync(join(directory, "in.ll"), generateCalibrationProgram()));
    await run(llvm.getToolPath("opt"), "in.ll", "-o", "in.bc");

    const times: ChildTime[] = [];
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      times.push(await measureChildTime(() => run(llvm.linker, ...CALIBRATION_FLAGS, "in.bc", "-o", "out")));
    }
    return selectUndistortedSeconds(times);
  });
}
