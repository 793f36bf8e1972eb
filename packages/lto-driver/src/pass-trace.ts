// The lines of `-debug-pass-manager`. The simulated passes all run on a whole module, but LLVM prints one line per IR
// unit.

import { buildCallGraph, findSccs, getElement, type Module, type Pass, toText } from "@lto-sim/ir";
import { countInstructions } from "./thin/summaries.ts";

/** As in PassRegistry.def. */
const FUNCTION_PASSES = new Set(["instcombine", "sroa", "gvn", "infer-alignment", "amdgpu-promote-alloca-to-vector"]);
const CALL_GRAPH_PASSES = new Set(["function-attrs", "argpromotion", "inline", "openmp-opt-cgscc"]);
/** Passes of the simulator that have no LLVM equivalent. */
const SIMULATOR_PASSES = new Set(["note-inputs"]);

const formatCount = (count: number, noun: string): string => `(${count} ${noun}${count === 1 ? "" : "s"})`;

function describeIrUnits({ name }: Pass, module: Module): string[] {
  if (FUNCTION_PASSES.has(name)) {
    return module
      .getDefinedFunctions()
      .map((fn) => `${toText(fn.name)} ${formatCount(countInstructions(fn.body()), "instruction")}`);
  }
  if (!CALL_GRAPH_PASSES.has(name)) return SIMULATOR_PASSES.has(name) ? [] : ["[module]"];
  const { nodes } = buildCallGraph(module);
  return findSccs(nodes.length, (node) => getElement(nodes, node).callees).members.map((members) => {
    const names = members.map((node) => toText(getElement(nodes, node).fn.name));
    return `(${names.join(", ")}) ${formatCount(names.length, "node")}`;
  });
}

export function formatTraceLines(pass: Pass, module: Module): string[] {
  return describeIrUnits(pass, module).map((unit) => `Running pass: ${pass.className} on ${unit}`);
}
