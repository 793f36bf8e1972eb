import { InputError, toByteString, toText } from "@lto-sim/ir";
import { explainKernelResources } from "../check/resources.ts";
import { reportNonCopyableDependencies } from "../model/partitions.ts";
import type { ExplainedVariable, Explanation, SourceLine } from "../model/report.ts";
import { type Located, SourceIndex } from "../model/source-index.ts";
import type { Simulation } from "../simulate/simulate.ts";
import { FrameExplainer } from "./frame.ts";
import { InputFunctions } from "./input-functions.ts";

export function explainKernel({ report, link, configuration }: Simulation, name: string): Explanation {
  const kernel = report.kernels.find((candidate) => candidate.name === name);
  const unit = kernel && link.units[kernel.partition];
  const code = unit?.code.kernels.find(({ fn }) => toText(fn.name) === name);
  if (kernel && !unit)
    throw new InputError(`${name} is machine code already, so the link does not change it`, kernel.file);
  if (!kernel || !unit || !code) throw new InputError(`the link has no kernel named '${name}'`);
  const groups = link.plan?.groups.filter(({ entries }) => entries.some(({ symbol }) => symbol === code.fn.symbol));
  const sources = new SourceIndex(link);
  const explainer = new FrameExplainer(code, new InputFunctions(link.inputs), sources);
  const { stack, occupancy } = explainKernelResources(unit.code, code, configuration);
  const locateFunction = (functionName: string): Located => {
    const fn = unit.compiled.getByName(toByteString(functionName));
    return fn ? sources.locateDefinition(fn) : {};
  };
  return {
    gpu: report.gpu,
    kernel,
    ...sources.locateDefinition(code.fn),
    variables: explainer.explainVariables(),
    cuts: explainer.findReductions(),
    stack: { ...stack, path: stack.path.map((step) => ({ ...step, ...locateFunction(step.name) })) },
    occupancy,
    partition: {
      index: unit.index,
      exact: report.partitionsExact,
      kernels: unit.code.kernels.filter((other) => other !== code).map(({ fn }) => toText(fn.name)),
      welds: reportNonCopyableDependencies(groups ?? []),
    },
  };
}

/** Answers queries about any kernel from shared state, so it scales to all kernels. */
export function createKernelQueries({ link }: Simulation) {
  const inputFunctions = new InputFunctions(link.inputs);
  const sources = new SourceIndex(link);
  const kernels = new Map(link.units.flatMap(({ code }) => code.kernels).map((code) => [toText(code.fn.name), code]));
  return {
    getVariables(name: string): ExplainedVariable[] {
      const code = kernels.get(name);
      return code ? new FrameExplainer(code, inputFunctions, sources).explainVariables() : [];
    },
    getLocation(name: string): SourceLine | undefined {
      const code = kernels.get(name);
      return code && sources.locateDefinition(code.fn).location;
    },
  };
}
