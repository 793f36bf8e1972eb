// The public API of the package. The commands call the same functions after validating their own options.
import type { Bench, Comparison } from "@lto-sim/simulator";
import type { BenchOptions, EmitOptions, Input, LinkOptions, LinkResult, SweepOptions } from "./options/types.ts";
import { checkRequest } from "./options/validate.ts";
import { executeTask } from "./run/execute-task.ts";
import { linkInputs } from "./run/link.ts";

export type {
  Bench,
  Comparison,
  Explanation,
  KernelReport,
  LinkSymbol,
  PartitionReport,
  Report,
  Status,
  SymbolExplanation,
} from "@lto-sim/simulator";
export type { Settings, VariableReport } from "@lto-sim/amdgpu-target";
export { type Diagnostic, InputError } from "@lto-sim/ir";
export type {
  BenchOptions,
  EmitOptions,
  Input,
  InputCommand,
  InputFile,
  LinkOptions,
  LinkResult,
  SweepOptions,
} from "./options/types.ts";

/** Simulates the link, once for each GPU in the inputs. A failing link is a result; only bad input rejects. */
export async function link(inputs: readonly Input[], options: LinkOptions & EmitOptions = {}): Promise<LinkResult[]> {
  checkRequest("link", inputs, options);
  return linkInputs(inputs, options);
}

/** Simulates the link under every placement of LDS lowering, LTO mode and partition count; one result for each GPU. */
export async function compare(inputs: readonly Input[], options: SweepOptions = {}): Promise<Comparison[]> {
  checkRequest("compare", inputs, options);
  return (await executeTask("compare", inputs, options)).map(({ data }) => data);
}

/** Predicts link time against partition count; one result for each GPU. */
export async function bench(inputs: readonly Input[], options: BenchOptions = {}): Promise<Bench[]> {
  checkRequest("bench", inputs, options);
  return (await executeTask("bench", inputs, options)).map(({ data }) => data.bench);
}
