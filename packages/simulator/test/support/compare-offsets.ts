// Compares variable offsets with the module that LLVM lowered at the end of full LTO. That module no longer contains
// the variables, so the comparison uses the fields of its structs and the address that each instruction uses.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Body,
  collectAddressOffset,
  Context,
  type DefinedFunction,
  isConstant,
  isDefinedFunction,
  type Module,
  readModule,
  toText,
  type Value,
} from "@lto-sim/ir";
import { describeVariable, isLdsVariable } from "@lto-sim/lds-pass";
import type { LlvmLinkResult } from "@lto-sim/testing";
import type { KernelReport } from "../../src/model/report.ts";
import type { Simulation } from "../../src/simulate/simulate.ts";

function getLdsAddress(module: Module, body: Body, value: Value): number | undefined {
  const { constants } = module.context;
  if (!isConstant(value) || !constants.referencesSymbol(value)) return undefined;
  const constant = constants.get(value);
  if (constant.kind === "global") {
    const global = module.get(constant.symbol);
    return isLdsVariable(global) ? describeVariable(module, global).address : undefined;
  }
  if (constant.kind !== "expression") return undefined;
  const base = getLdsAddress(module, body, constant.operands[0]!);
  if (base === undefined) return undefined;
  return base + collectAddressOffset(body, module.layout, constant.auxType, constant.operands).bytes;
}

/**
 * Distinct addresses, in order of first use. The number of expansions of a constant depends on LLVM's use lists and
 * affects no offset.
 */
function formatLdsAddresses(module: Module, fn: DefinedFunction): string {
  const body = fn.body();
  const addresses = Array.from(body.operands, (value) => getLdsAddress(module, body, value as Value) ?? []).flat();
  return [...new Set(addresses)].join();
}

/** Formats each field, padding included, as `offset+size`. */
function listStructFields(module: Module, name: string): string[] {
  const struct = module.getByName(name);
  if (!isLdsVariable(struct)) return [];
  const { layout, context } = module;
  const { address = 0 } = describeVariable(module, struct);
  return Array.from(layout.getFieldOffsets(struct.valueType), (offset, index) => {
    return `${address + offset}+${layout.getAllocSize(context.types.member(struct.valueType, index)!)}`;
  });
}

function matchesStructFields(actual: Module, { name, variables }: KernelReport): boolean {
  const fields = new Set(
    [`llvm.amdgcn.kernel.${name}.lds`, "llvm.amdgcn.module.lds"].flatMap((struct) => listStructFields(actual, struct)),
  );
  return variables
    .filter(({ strategy }) => ["module", "kernel", "table"].includes(strategy))
    .every(({ offset, size }) => fields.has(`${offset}+${size}`));
}

/** The functions and kernels whose offsets differ. The simulated module has LLVM's exact instructions only at -O0. */
export function findOffsetMismatches({ directory }: LlvmLinkResult, { link, report }: Simulation): string[] {
  const file = join(directory, "out.0.4.opt.bc");
  const simulated = link.finished;
  if (!simulated || !existsSync(file)) return [];
  const actual = readModule(readFileSync(file), new Context(), { file });
  const functions = simulated.getDefinedFunctions().filter((fn) => {
    const counterpart = actual.getByName(fn.name);
    return (
      isDefinedFunction(counterpart) && formatLdsAddresses(actual, counterpart) !== formatLdsAddresses(simulated, fn)
    );
  });
  const merged = report.kernels.filter(({ partition }) => link.units[partition]?.kind === "partition");
  const lowered = merged.filter(
    ({ name }) =>
      simulated.getByName(`llvm.amdgcn.kernel.${name}.lds`) ??
      (simulated.getByName(name) && simulated.getByName("llvm.amdgcn.module.lds")),
  );
  const kernels = lowered.filter((kernel) => !matchesStructFields(actual, kernel));
  return [...functions.map(({ name }) => toText(name)), ...kernels.map(({ name }) => name)];
}
