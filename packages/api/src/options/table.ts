// Every option of the library and of the command line. To add one, add its descriptor here or, if the simulation
// reads it, to `SETTING_OPTIONS`.
import {
  LINK_COMMANDS,
  type OptionTable,
  PASS_COMMANDS,
  PLACEMENT_COMMANDS,
  SETTING_OPTIONS,
} from "@lto-sim/amdgpu-target";

export const MODULE_FORMATS = ["bc", "ll", "msgpack"] as const;

/** The link commands that print a result. The standard output of `run` belongs to the link command. */
const PRINTING_COMMANDS = LINK_COMMANDS.filter((command) => command !== "run");

/** Options that the simulation does not read. */
const LIBRARY_OPTIONS = {
  /** As the linker's `mcpu=`: unlike `gpu`, it does not exclude bare modules that were compiled for another GPU. */
  linkerGpu: { type: "string" },
  /** Selects the link of a CMake build directory. */
  target: {
    type: "string",
    flag: {
      name: "target",
      group: "The link:",
      commands: PRINTING_COMMANDS,
      description: "The CMake target whose link to take",
      defaultDescription: "the only device link",
    },
  },
  /** Overrides the inputs' target triple. */
  triple: {
    type: "string",
    flag: {
      name: "mtriple",
      group: "The link:",
      commands: [...PASS_COMMANDS, "split"],
      description: "Overrides the inputs' target triple",
    },
  },
  /** With `llvm`, the installed linker optimizes a full LTO link. */
  optimizer: {
    type: ["model", "llvm"],
    flag: {
      name: "optimizer",
      group: "The link:",
      commands: LINK_COMMANDS,
      description: "The optimizer; llvm runs the installed linker, for exact results",
      defaultDescription: "model",
    },
  },
  /** The partition counts to try. */
  counts: {
    type: "integers",
    functions: ["compare", "bench"],
    flag: {
      name: "partitions",
      group: "The link:",
      commands: ["compare", "bench"],
      description: "The partition counts to try, separated by commas",
      helpOverrides: { compare: { defaultDescription: "1,8" }, bench: { defaultDescription: "1 to 64" } },
    },
  },
  /** Linker flags, each with its value, that are not simulated. The report names them, and real LLVM receives them. */
  unmodelledFlags: { type: "flags" },
  /** Also time the installed linker at each partition count. */
  measure: {
    type: "boolean",
    functions: ["bench"],
    flag: {
      name: "measure",
      group: "This machine:",
      commands: ["bench"],
      description: "Also time the installed ld.lld at each count",
    },
  },
  /** The directory that contains `ld.lld`. */
  llvmBin: {
    type: "string",
    flag: {
      name: "llvm-bin",
      group: "This machine:",
      commands: [...LINK_COMMANDS, "calibrate"],
      description: "The directory that contains ld.lld",
      defaultDescription: "PATH, Debian's, ROCm's",
    },
  },
  /** The maximum number of worker threads. The result does not depend on it. */
  workers: {
    type: "integer",
    flag: {
      name: "workers",
      group: "This machine:",
      commands: LINK_COMMANDS,
      description: "Maximum number of threads, which simulate GPUs or the settings of compare",
      defaultDescription: "by input size",
    },
  },
  /** The directory to write `partition-N.*` into. */
  emit: {
    type: "string",
    functions: ["link"],
    flag: {
      name: "emit",
      group: "Output:",
      commands: ["link", "split"],
      description: "Write partition-N.* into this directory",
    },
  },
  emitFormat: {
    type: MODULE_FORMATS,
    functions: ["link"],
    flag: {
      name: "emit-format",
      group: "Output:",
      commands: ["link", "split", "opt"],
      description: "Format of the modules written",
      defaultDescription: "bc",
    },
  },
  /** Called at the start of each step. */
  onProgress: { type: "callback" },
  /** Called with each line of `--debug-pass-manager`. */
  onPass: { type: "callback" },
} as const satisfies OptionTable;

/** Options that only the commands read. */
const COMMAND_OPTIONS = {
  passes: {
    type: "strings",
    flag: {
      name: "passes",
      group: "The link:",
      commands: ["opt"],
      description: "The passes to run, separated by commas",
    },
  },
  workaround: {
    type: "boolean",
    flag: {
      name: "workaround",
      group: "LDS:",
      commands: PLACEMENT_COMMANDS,
      description: "The same as --lds-placement codegen",
    },
  },
  ldsTolerance: {
    type: "bytes",
    flag: {
      name: "lds-tolerance",
      group: "Checks:",
      commands: ["diff"],
      description: "Bytes by which a kernel may grow",
      defaultDescription: "0",
    },
  },
  timeTolerance: {
    type: "decimal",
    flag: {
      name: "time-tolerance",
      group: "Checks:",
      commands: ["diff"],
      description: "Percent by which the predicted time may grow",
      defaultDescription: "10",
    },
  },
  reset: {
    type: "boolean",
    flag: { name: "reset", group: "This machine:", commands: ["calibrate"], description: "Delete the calibration" },
  },
  accelerate: {
    type: "boolean",
    flag: {
      name: "accelerate",
      group: "The link:",
      commands: ["run"],
      description: "Split before optimizing, and reuse unchanged groups of kernels",
    },
  },
  cacheDirectory: {
    type: "string",
    flag: {
      name: "cache-directory",
      group: "This machine:",
      commands: ["run"],
      description: "Where --accelerate keeps compiled groups",
      defaultDescription: "~/.cache/lto-sim/groups",
    },
  },
  cacheSize: {
    type: "bytes",
    flag: {
      name: "cache-size",
      group: "This machine:",
      commands: ["run"],
      description: "The size limit of that directory",
      defaultDescription: "2G",
    },
  },
  keepGoing: {
    type: "boolean",
    flag: {
      name: "keep-going",
      group: "Checks:",
      commands: ["run"],
      description: "Run the command even if the link is certain to fail",
    },
  },
  report: {
    type: "string",
    flag: { name: "report", group: "Output:", commands: ["run"], description: "Write the JSON report to this file" },
  },
  json: {
    type: "boolean",
    flag: {
      name: "json",
      group: "Output:",
      commands: [...PRINTING_COMMANDS, "diff", "split"],
      description: "Print JSON, one line for each GPU",
      helpOverrides: { diff: { description: "Print JSON" } },
    },
  },
  html: {
    type: "string",
    flag: {
      name: "html",
      group: "Output:",
      commands: ["link", "run", "compare", "bench"],
      description: "Also write the result as one self-contained page",
    },
  },
  all: {
    type: "boolean",
    flag: {
      name: "all",
      group: "Output:",
      commands: [...PRINTING_COMMANDS, "diff", "split"],
      description: "List everything, not only what fits a screen",
    },
  },
  timeTrace: {
    type: "string",
    flag: {
      name: "time-trace",
      group: "Output:",
      commands: ["bench"],
      description: "Write the predicted timeline in Chrome's trace format",
    },
  },
  emitText: { type: "boolean", flag: { name: "S", group: "Output:", commands: ["opt"], description: "Write text" } },
  output: {
    type: "string",
    flag: {
      name: "o",
      group: "Output:",
      commands: ["opt", "split"],
      description: "The file to write",
      helpOverrides: {
        opt: { defaultDescription: "standard output" },
        split: { description: "Write PREFIX0, PREFIX1 and so on, as llvm-split does" },
      },
    },
  },
  disableOutput: {
    type: "boolean",
    flag: { name: "disable-output", group: "Output:", commands: ["opt"], description: "Write nothing" },
  },
  moduleSummary: {
    type: "boolean",
    flag: {
      name: "module-summary",
      group: "Output:",
      commands: ["opt"],
      description: "Mark the bitcode as a ThinLTO input; also spelled -thinlto-bc",
    },
  },
  unifiedLto: {
    type: "boolean",
    flag: {
      name: "unified-lto",
      group: "Output:",
      commands: ["opt"],
      description: "Mark the bitcode as compiled for unified LTO",
    },
  },
  debugPassManager: {
    type: "boolean",
    flag: {
      name: "debug-pass-manager",
      group: "Output:",
      commands: PASS_COMMANDS,
      description: "Print each pass on standard error as it runs",
    },
  },
} as const satisfies OptionTable;

export const API_OPTIONS: typeof SETTING_OPTIONS & typeof LIBRARY_OPTIONS = { ...SETTING_OPTIONS, ...LIBRARY_OPTIONS };
export const OPTIONS: typeof API_OPTIONS & typeof COMMAND_OPTIONS = { ...API_OPTIONS, ...COMMAND_OPTIONS };
