import {
  AddressSpace,
  type ByteString,
  type DataLayout,
  findAttachment,
  getStringAttribute,
  type Global,
  type GlobalVariable,
  isDeclarationForLinker,
  isWeakForLinker,
  type Module,
  roundUpToPowerOfTwo,
  type SymbolId,
  type TypeId,
} from "@lto-sim/ir";
import type { LdsOptions } from "./options.ts";

export const LDS_SIZE_ATTRIBUTE = "amdgpu-lds-size";

/** A snapshot of a variable in one run. It outlives the global, which lowering deletes. */
export interface LdsVariable {
  readonly symbol: SymbolId;
  readonly name: ByteString;
  readonly file: string;
  readonly type: TypeId;
  readonly size: number;
  readonly alignment: number;
  /** The type's ABI alignment, which determines the variable's actual offset in a struct. */
  readonly typeAlignment: number;
  /** Sized at launch. */
  readonly dynamic: boolean;
  /** From `!absolute_symbol`, which an earlier run attached. */
  readonly address: number | undefined;
}

export function isLdsVariable(global: Global | undefined): global is GlobalVariable {
  return global?.kind === "variable" && global.addressSpace === AddressSpace.Local;
}

/** AMDGPU::isNamedBarrier: a barrier's address is an ID, and it occupies no LDS. */
export function isNamedBarrier({ context: { types } }: Module, { valueType }: Global): boolean {
  let innermost = valueType;
  for (let member = types.member(innermost, 0); member !== undefined; member = types.member(member, 0))
    innermost = member;
  const type = types.get(innermost);
  return type.kind === "target" && type.name === "amdgcn.named.barrier";
}

/** The hardware cannot initialize LDS, so any initializer except `undef` and `poison` is an error at emission. */
export function hasNonUndefInitializer(module: Module, { initializer }: GlobalVariable): boolean {
  if (initializer === undefined) return false;
  const { kind } = module.context.constants.get(initializer);
  return kind !== "undef" && kind !== "poison";
}

function getAbsoluteAddress(module: Module, variable: GlobalVariable): number | undefined {
  const { metadata, constants } = module.context;
  const range = findAttachment(variable.attachments, "absolute_symbol");
  if (range === undefined) return undefined;
  const [start] = metadata.getConstantOperands(range).map((bound) => constants.get(bound));
  return start?.kind === "integer" ? Number(BigInt.asUintN(32, BigInt(start.value))) : 0;
}

export function describeVariable(module: Module, variable: GlobalVariable): LdsVariable {
  const { layout } = module;
  const size = layout.getAllocSize(variable.valueType);
  return {
    symbol: variable.symbol,
    name: variable.name,
    file: variable.file,
    type: variable.valueType,
    size,
    alignment: getVariableAlignment(layout, variable),
    typeAlignment: layout.getAbiAlignment(variable.valueType),
    dynamic: size === 0,
    address: getAbsoluteAddress(module, variable),
  };
}

/** The bytes that earlier runs allocated for `kernel`, from its `amdgpu-lds-size` attribute. */
export function getReservedLdsBytes(kernel: Global): number {
  if (kernel.kind !== "function") return 0;
  return Number.parseInt(getStringAttribute(kernel.attributes.function, LDS_SIZE_ATTRIBUTE) ?? "") || 0;
}

/** AMDGPU::isLDSVariableToLower, for the whole module and in its order. */
export function findVariablesToLower(module: Module, options: LdsOptions): Map<SymbolId, LdsVariable> {
  const variables = new Map<SymbolId, LdsVariable>();
  for (const global of module.globals()) {
    if (!isLdsVariable(global) || isNamedBarrier(module, global)) continue;
    const variable = describeVariable(module, global);
    const dynamic = variable.dynamic && (global.initializer === undefined || options.ldsEmptyDefinition === "dynamic");
    if (dynamic || !(global.constant || hasNonUndefInitializer(module, global))) {
      variables.set(global.symbol, { ...variable, dynamic });
    }
  }
  return variables;
}

/**
 * superAlignLDSGlobals: aligns each definition for the widest LDS instruction that its size allows. Skips declarations.
 */
export function superAlignVariables(module: Module, options: LdsOptions): void {
  for (const global of module.globals()) {
    if (!isLdsVariable(global) || global.initializer === undefined || isNamedBarrier(module, global)) continue;
    const { size, alignment, address } = describeVariable(module, global);
    if (address !== undefined && !options.ldsRerunSuperAligns) continue;
    const preferredAlignment = Math.min(16, roundUpToPowerOfTwo(size));
    if (preferredAlignment > alignment) module.set({ ...global, alignment: preferredAlignment });
  }
}

/** Value::getPointerAlignment: only a strong definition gets more than the ABI alignment. */
function getVariableAlignment(layout: DataLayout, variable: GlobalVariable): number {
  if (variable.alignment !== 0) return variable.alignment;
  if (isDeclarationForLinker(variable) || isWeakForLinker(variable)) return layout.getAbiAlignment(variable.valueType);
  return layout.getPreferredVariableAlignment(variable.valueType);
}
