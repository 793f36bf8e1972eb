/** The errors that AMDGPUAsmPrinter reports for global variables. */
import {
  AddressSpace,
  collectSymbols,
  type ConstantId,
  type ConstantTable,
  type Diagnostic,
  getConstantOperands,
  type Global,
  type GlobalVariable,
  type Module,
  Op,
} from "@lto-sim/ir";
import {
  createDiagnostic,
  describeVariable,
  formatGlobalName,
  formatNameAndFile,
  hasNonUndefInitializer,
  isLdsVariable,
} from "@lto-sim/lds-pass";

function collectSubconstants(constants: ConstantTable, root: ConstantId): Set<ConstantId> {
  const parts = new Set([root]);
  for (const part of parts) for (const operand of getConstantOperands(constants.get(part))) parts.add(operand);
  return parts;
}

/** AMDGPUAsmPrinter::emitGlobalVariable */
function checkInitializer(module: Module, variable: GlobalVariable): Diagnostic | undefined {
  if (!hasNonUndefInitializer(module, variable)) return undefined;
  return createDiagnostic([variable], {
    code: "lds-initializer",
    message:
      `${formatGlobalName(variable)}: unsupported initializer for address space: ` +
      `LDS cannot be statically initialized, but ${variable.file} defines an initializer for this variable`,
  });
}

/** An LDS variable has no symbol in the code object, so an initializer can reference it only if it is absolute. */
function checkLdsAddresses(module: Module, user: GlobalVariable, initializer: ConstantId): Diagnostic | undefined {
  const { constants } = module.context;
  const variable = collectSymbols(constants, initializer)
    .map((symbol) => module.get(symbol))
    .filter(isLdsVariable)
    .find((global) => describeVariable(module, global).address === undefined);
  if (!variable) return undefined;
  const isCast = [...collectSubconstants(constants, initializer)].some((part) => {
    const constant = constants.get(part);
    const isAddressSpaceCast = constant.kind === "expression" && constant.op === Op.AddrSpaceCast;
    return isAddressSpaceCast && collectSymbols(constants, part).includes(variable.symbol);
  });
  const summary = isCast
    ? "unsupported expression in static initializer"
    : `undefined symbol: ${formatGlobalName(variable)}`;
  return createDiagnostic([variable, user], {
    code: isCast ? "lds-address-in-initializer" : "undefined-symbol",
    message: `${summary}: ${formatNameAndFile(user)} is initialized with the address of the LDS variable ${formatNameAndFile(variable)}`,
  });
}

export function checkData(module: Module, global: Global): Diagnostic | undefined {
  if (global.kind !== "variable" || global.initializer === undefined || global.section === "llvm.metadata") {
    return undefined;
  }
  if (global.addressSpace === AddressSpace.Local) return checkInitializer(module, global);
  return checkLdsAddresses(module, global, global.initializer);
}
