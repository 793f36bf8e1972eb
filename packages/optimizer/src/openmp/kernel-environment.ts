// The constant that a kernel passes to the runtime. Its first three bytes configure the kernel's execution.
import {
  type Body,
  type ConstantId,
  type DefinedFunction,
  getConstantOperands,
  getElement,
  type GlobalVariable,
  type Instruction,
  isConstant,
  isKernel,
  type Module,
} from "@lto-sim/ir";
import { getIntegerValue } from "../analysis/constant-arithmetic.ts";
import { foldLoadFromConstant, getConstantAddress } from "../analysis/constant-folding-loads.ts";
import { findRuntimeCalls, Runtime } from "./runtime.ts";

/** Bits of `mode`. A generic kernel that was converted to SPMD has both. */
export const Mode = { generic: 1, spmd: 2 } as const;

export interface KernelConfiguration {
  readonly usesGenericStateMachine: number;
  readonly mayNest: number;
  readonly mode: number;
}

export interface KernelEnvironment {
  readonly variable: GlobalVariable;
  readonly initializer: ConstantId;
  readonly configuration: KernelConfiguration;
}

/** The `Mode` bits that `fn` was compiled with. Undefined unless it is a kernel that initializes the runtime. */
export function findInitialMode(module: Module, fn: DefinedFunction): number | undefined {
  const [call] = isKernel(fn) ? findRuntimeCalls(module, fn.body(), Runtime.initializeKernel) : [];
  return call === undefined ? undefined : getKernelEnvironment(module, fn.body(), call)?.configuration.mode;
}

/** The environment that a call of `__kmpc_target_init` passes. Undefined if it does not have clang's layout. */
export function getKernelEnvironment(module: Module, body: Body, call: Instruction): KernelEnvironment | undefined {
  const argument = body.operand(call, 0);
  const address = isConstant(argument) ? getConstantAddress(module, argument) : undefined;
  const variable = address && module.get(address.symbol);
  if (variable?.kind !== "variable" || variable.initializer === undefined) return undefined;
  const { initializer } = variable;
  const [usesGenericStateMachine, mayNest, mode] = [0, 1, 2].map((offset) => {
    const byte = foldLoadFromConstant(module, initializer, offset, module.context.types.i8);
    return Number(byte === undefined ? undefined : getIntegerValue(module.context, byte));
  }) as [number, number, number];
  const fields = getConfigurationFields(module, initializer).slice(0, 3);
  const startsWithBytes = fields.filter((field) => body.getValueType(field) === module.context.types.i8).length === 3;
  return startsWithBytes
    ? { variable, initializer, configuration: { usesGenericStateMachine, mayNest, mode } }
    : undefined;
}

export function createEnvironmentInitializer(
  module: Module,
  { initializer }: KernelEnvironment,
  configuration: KernelConfiguration,
): ConstantId {
  const { constants, types } = module.context;
  const environment = constants.get(initializer);
  const parts = getConstantOperands(environment);
  const bytes = [configuration.usesGenericStateMachine, configuration.mayNest, configuration.mode];
  const fields = [
    ...bytes.map((byte) => constants.integer(types.i8, byte)),
    ...getConfigurationFields(module, initializer).slice(3),
  ];
  return constants.aggregate(
    environment.type,
    parts.with(0, constants.aggregate(constants.get(getElement(parts, 0)).type, fields)),
  );
}

function getConfigurationFields({ context: { constants } }: Module, initializer: ConstantId): readonly ConstantId[] {
  const [configuration] = getConstantOperands(constants.get(initializer));
  return configuration === undefined ? [] : getConstantOperands(constants.get(configuration));
}
