// The report schema. It validates the input of `diff` and generates docs/report.schema.json. Unknown fields are
// allowed, so that adding one needs no new schema version.

import { PLACEMENTS, SETTING_SOURCES } from "@lto-sim/amdgpu-target";
import { RELEASES } from "@lto-sim/ir";
import { LTO_MODES } from "@lto-sim/lto-driver";
import type { KernelReport, Report } from "@lto-sim/simulator";
import * as v from "valibot";

export const SCHEMA_VERSION = 1;

type ExactnessFlags = "statusExact" | "partitionsExact";

type StoredKernel = Omit<KernelReport, "displayName"> & Partial<Pick<KernelReport, "displayName">>;

/** The fields that earlier releases did not write are optional. */
export type StoredReport = Omit<Report, ExactnessFlags | "kernels"> &
  Partial<Pick<Report, ExactnessFlags>> & { readonly kernels: readonly StoredKernel[] };

function withDescription<Schema extends v.GenericSchema>(schema: Schema, description: string) {
  return v.pipe(schema, v.description(description));
}

const nonNegativeNumber = v.pipe(v.number(), v.finite(), v.minValue(0));
const nonNegativeInteger = v.pipe(v.number(), v.integer(), v.minValue(0));
const strings = v.array(v.string());

const diagnostic = v.object({
  severity: v.picklist(["error", "warning", "note"]),
  code: withDescription(v.string(), "Identifies the cause, such as lds-limit."),
  message: withDescription(v.string(), "LLVM's message, if it has one, then the variable, function and file."),
  symbols: strings,
  files: strings,
  silent: v.optional(withDescription(v.boolean(), "True for an error that does not fail the actual link.")),
  uncertain: v.optional(
    withDescription(
      v.boolean(),
      "True when the actual link may or may not have this error; severity is the prediction.",
    ),
  ),
});

const variable = v.object({
  name: v.string(),
  offset: withDescription(nonNegativeInteger, "In bytes, from the start of the kernel's frame."),
  size: withDescription(nonNegativeInteger, "In bytes; 0 for LDS that is sized at launch."),
  file: withDescription(v.string(), "The input that defines it."),
  strategy: v.picklist(["module", "kernel", "table", "dynamic", "prelowered", "appended", "promoted"]),
});

const kernel = v.object({
  name: withDescription(v.string(), "The symbol, mangled."),
  displayName: v.optional(
    withDescription(v.string(), "A short source-level name that no other kernel of the link has."),
  ),
  file: v.string(),
  partition: withDescription(nonNegativeInteger, "The index of the partition that compiles it."),
  ldsBytes: withDescription(nonNegativeInteger, ".group_segment_fixed_size in the actual code object."),
  ldsLimit: nonNegativeInteger,
  dynamicLds: withDescription(v.boolean(), "True when it also uses LDS that is sized at launch."),
  exact: withDescription(v.boolean(), "False when ldsBytes is an estimate."),
  ldsRange: withDescription(
    v.strictTuple([nonNegativeInteger, nonNegativeInteger]),
    "Lower and upper bound of the actual size.",
  ),
  doubts: v.optional(withDescription(strings, "The reasons why ldsBytes is an estimate.")),
  dynamicLdsBytes: v.optional(withDescription(nonNegativeInteger, "The size that --dynamic-lds gives it at launch.")),
  ldsOccupancy: v.optional(withDescription(nonNegativeInteger, "The waves per SIMD that its LDS allows.")),
  stackBytesMin: v.optional(
    withDescription(nonNegativeInteger, "A lower bound of .private_segment_fixed_size. Spills are not predicted."),
  ),
  dynamicStack: v.optional(withDescription(v.boolean(), "True when its stack size is not known at link time.")),
  variables: withDescription(v.array(variable), "Sorted by offset; the gaps are padding."),
});

const partition = v.object({
  index: nonNegativeInteger,
  file: v.optional(withDescription(v.string(), "For a ThinLTO backend, the input that it compiles.")),
  functions: withDescription(strings, "Every function that it defines."),
  cost: withDescription(nonNegativeNumber, "LLVM's code-size cost."),
  duplicatedCost: withDescription(nonNegativeNumber, "The part of the cost that is duplicated in other partitions."),
  predictedSeconds: nonNegativeNumber,
});

const link = v.object({
  llvm: v.picklist(RELEASES),
  optimization: v.picklist([0, 1, 2, 3]),
  optimizer: v.picklist(["model", "llvm"]),
  lto: v.picklist([...LTO_MODES, "mixed"]),
  placement: v.picklist(PLACEMENTS),
  partitions: withDescription(nonNegativeInteger, "The requested count; some partitions may be empty."),
  internalize: v.boolean(),
  inputCount: nonNegativeInteger,
  sources: withDescription(
    v.optional(
      v.object(v.entriesFromList(["llvm", "optimization", "partitions", "internalize"], v.picklist(SETTING_SOURCES))),
    ),
    "Where each setting came from.",
  ),
  ldsBudget: v.optional(withDescription(nonNegativeInteger, "The value of --lds-budget, in bytes.")),
});

const phase = v.object({
  name: withDescription(v.string(), "merge, openmp-opt, inline, optimize, split or codegen."),
  seconds: withDescription(nonNegativeNumber, "Its share of wallSeconds."),
  contributors: withDescription(
    v.array(v.object({ function: v.optional(v.string()), file: v.string(), seconds: nonNegativeNumber })),
    "The functions, or whole files, that take the most time in it.",
  ),
});

const prediction = v.object({
  peakBytes: v.optional(withDescription(nonNegativeNumber, "The linker's peak resident memory.")),
  phases: v.optional(v.array(phase)),
  serialSeconds: withDescription(nonNegativeNumber, "The time that is independent of the partition count."),
  wallSeconds: nonNegativeNumber,
  cores: nonNegativeInteger,
  calibrated: withDescription(v.boolean(), "False when the seconds are those of the reference machine."),
});

export const reportSchema = v.pipe(
  v.object({
    schema: v.literal(SCHEMA_VERSION),
    status: withDescription(
      v.picklist(["ok", "failed", "miscompiled"]),
      "failed: the actual link fails. miscompiled: it succeeds, but a kernel is incorrect.",
    ),
    statusExact: v.optional(withDescription(v.boolean(), "False when the actual link may have another status.")),
    partitionsExact: v.optional(
      withDescription(v.boolean(), "False when LLVM may assign functions to other partitions."),
    ),
    gpu: v.string(),
    link: withDescription(link, "The simulated settings."),
    diagnostics: withDescription(v.array(diagnostic), "Errors first."),
    kernels: v.array(kernel),
    partitions: v.array(partition),
    predicted: prediction,
  }),
  v.title("lto-sim report"),
  v.description("The output of `lto-sim link --json` and `lto-sim split --json` for one GPU."),
) satisfies v.GenericSchema<unknown, StoredReport>;
