import { dirname } from "node:path";
import {
  CALIBRATION_REFERENCE_SECONDS,
  createJobs,
  deleteTimeScale,
  findLlvm,
  getCalibrationPath,
  type Input,
  type LinkOptions,
  type Llvm,
  measureChildTime,
  saveTimeScale,
  selectUndistortedSeconds,
  timeCalibrationProgram,
  timeLink,
  withLinker,
} from "@lto-sim/api";
import { InputError, sumBy } from "@lto-sim/ir";
import { simulateLink } from "@lto-sim/simulator";
import type { Arguments } from "../arguments/options.ts";
import { printOutput, showProgress } from "../system/terminal.ts";
import { ExitStatus } from "./exit-status.ts";
import { parseLinkRequest } from "./request.ts";

/** The time of a shorter link is dominated by linker start-up. */
const MIN_CALIBRATION_SECONDS = 1;

interface Timing {
  readonly measured: number;
  readonly reference: number;
}

export async function runCalibrate(args: Arguments): Promise<ExitStatus> {
  const { inputs, options } = parseLinkRequest(args);
  if (args.reset) {
    deleteTimeScale();
    printOutput("Predicted seconds are those of the reference machine again.\n");
    return ExitStatus.Success;
  }
  const llvm = await findLlvm({ release: options.release, directory: options.llvmBin });
  showProgress(`Timing ld.lld ${llvm.version}`);
  const { measured, reference } =
    inputs.length > 0
      ? await timeUserLink(llvm, inputs, options)
      : { measured: await timeCalibrationProgram(llvm), reference: CALIBRATION_REFERENCE_SECONDS };
  const scale = Number((measured / reference).toPrecision(3));
  await saveTimeScale(scale);
  printOutput(
    `ld.lld ${llvm.version} took ${measured.toFixed(2)} s of CPU time, for ${reference.toFixed(2)} s on the reference machine.\n` +
      `Predicted times are now multiplied by ${scale}; this is saved in ${getCalibrationPath()}\n`,
  );
  return ExitStatus.Success;
}

async function timeUserLink(llvm: Llvm, inputs: readonly Input[], options: LinkOptions): Promise<Timing> {
  const jobs = await createJobs(
    inputs,
    { ...options, partitions: 1, cores: 1, timeScale: 1, llvmBin: dirname(llvm.getToolPath("ld.lld")) },
    { usesLlvm: true },
  );
  const timings = await jobs.forEachGpu(async (job) => {
    const reference = simulateLink(job.inputs, job.settings).report.predicted.wallSeconds;
    const time = await withLinker(llvm, job, (linker) =>
      measureChildTime(async () => {
        const measured = await timeLink(linker, 1);
        if ("failure" in measured) throw new InputError(measured.failure);
      }),
    );
    return { time, reference };
  });
  const reference = sumBy(timings, (timing) => timing.reference);
  if (reference < MIN_CALIBRATION_SECONDS) {
    throw new InputError("this link is too short for calibration; run calibrate without inputs");
  }
  return { measured: sumBy(timings, ({ time }) => selectUndistortedSeconds([time])), reference };
}
