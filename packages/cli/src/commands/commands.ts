import type { Arguments } from "../arguments/options.ts";
import { runBehaviours } from "./behaviours.ts";
import { runBench } from "./bench.ts";
import { runCalibrate } from "./calibrate.ts";
import { runCompare } from "./compare.ts";
import { runDiff } from "./diff.ts";
import { runExplain } from "./explain.ts";
import { runLink } from "./link.ts";
import { runOpt } from "./opt.ts";
import { runRun } from "./run.ts";
import { runSplit } from "./split.ts";
import { runVerify } from "./verify.ts";

export interface Command {
  readonly name: string;
  readonly operands: string;
  readonly description: string;
  readonly examples: readonly (readonly [command: string, description: string])[];
  readonly epilogue?: string;
  /** Returns the exit status. */
  readonly run: (args: Arguments) => Promise<number>;
}

const LINK_EPILOGUE =
  "INPUT... is a CMake build directory; or -- and a link command of hipcc, clang, flang or ld.lld; or files: host " +
  "objects, archives, offload bundles, bitcode and .ll, with any flags of ld.lld.";

export const COMMANDS: readonly Command[] = [
  {
    name: "link",
    operands: "INPUT...",
    description: "Simulate the link: verdict, LDS of each kernel, partitions",
    examples: [
      ["link build --target app", "The link of a CMake target"],
      ["link -- hipcc -fgpu-rdc a.o b.o -o app", "A link command, which is not run"],
      ["link -O3 *.o --lds-budget 32K --json", "For CI: exit status 1 over the budget"],
    ],
    epilogue: LINK_EPILOGUE,
    run: runLink,
  },
  {
    name: "run",
    operands: "-- COMMAND...",
    description: "Simulate a link command's device links, then run it unless it is certain to fail",
    examples: [
      ["run -- hipcc -fgpu-rdc a.o b.o -o app", "A prefix in any build system"],
      ["run --lds-budget 32K --report lds.json -- ...", "Also gate the build, and save the report"],
      ["run --accelerate -- hipcc -fgpu-rdc ...", "Link faster, and relink only what changed"],
    ],
    epilogue: "In CMake, set CMAKE_HIP_LINKER_LAUNCHER or CMAKE_CXX_LINKER_LAUNCHER to 'lto-sim;run;--'.",
    run: runRun,
  },
  {
    name: "explain",
    operands: "NAME INPUT...",
    description: "Explain a kernel's LDS and how to reduce it, or a function, a variable or a construct",
    examples: [["explain advect -O3 *.o", "NAME is as printed, mangled, or a unique part"]],
    epilogue: LINK_EPILOGUE,
    run: runExplain,
  },
  {
    name: "compare",
    operands: "INPUT...",
    description: "Link under every placement of LDS lowering and both kinds of LTO",
    examples: [["compare -O3 --partitions 1,4,8 *.o", "Which settings are safe for this program"]],
    epilogue: LINK_EPILOGUE,
    run: runCompare,
  },
  {
    name: "bench",
    operands: "INPUT...",
    description: "Predict link time against partition count, with a breakdown",
    examples: [
      ["bench -O3 --cores 16 *.o", "The count to use on 16 cores"],
      ["bench --measure --partitions 1,4 *.o", "Beside the real linker's times"],
    ],
    epilogue: LINK_EPILOGUE,
    run: runBench,
  },
  {
    name: "diff",
    operands: "OLD.json NEW.json",
    description: "List the changes between two reports of link --json",
    examples: [["diff main.json branch.json", "Exit status 1 for a regression"]],
    run: runDiff,
  },
  {
    name: "verify",
    operands: "INPUT...",
    description: "Run the installed ld.lld too, and list every difference",
    examples: [["verify -O3 *.o --llvm-bin /opt/rocm/llvm/bin", "Against ROCm's linker"]],
    epilogue: LINK_EPILOGUE,
    run: runVerify,
  },
  {
    name: "calibrate",
    operands: "[INPUT...]",
    description: "Scale predicted times to this machine, using the installed ld.lld",
    examples: [
      ["calibrate", "Time a built-in program, for a few seconds"],
      ["calibrate -O3 *.o", "Time your own link"],
    ],
    run: runCalibrate,
  },
  {
    name: "split",
    operands: "[MODULE]",
    description: "Partition one optimized module, as llvm-split does",
    examples: [["split opt.bc -j 8 --splitter balanced --emit parts", "Partitions for parallel runs of llc"]],
    epilogue: "Without MODULE, or with -, standard input is read. The -amdgpu-module-splitting-* flags are accepted.",
    run: runSplit,
  },
  {
    name: "opt",
    operands: "[MODULE]",
    description: "Run named passes on one module, or convert it, as opt does",
    examples: [
      ["opt -passes=amdgpu-lower-module-lds -S a.bc", "See the lowered module"],
      ["opt a.bc --emit-format msgpack -o a.msgpack", "Convert a module"],
    ],
    epilogue: "Without MODULE, or with -, standard input is read. Options may have one dash, as in LLVM.",
    run: runOpt,
  },
  {
    name: "behaviours",
    operands: "",
    description: "List the differences between LLVM releases that --behaviour overrides",
    examples: [],
    run: runBehaviours,
  },
];
