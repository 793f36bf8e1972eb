// The interface between an execution and its surroundings: the source of unknown values, and observers.
import type { Body, DefinedFunction, Global, GlobalFunction, Instruction, Module, TypeId } from "@lto-sim/ir";
import { createExternalPointer } from "./address-space.ts";
import { encodeFloat, getLaneBits, hashString, type RuntimeValue, type Scalar } from "./values.ts";

export interface CallFrame {
  readonly fn: DefinedFunction;
  readonly body: Body;
  readonly caller: CallFrame | undefined;
  /** The instruction that is executing. In a caller's frame, that is the call. */
  instruction: Instruction;
}

/** A byte, `undefined` for an uninitialized one, or a copy of an input byte that no load has chosen yet. */
export type MemoryCell = number | undefined | { readonly object: MemoryObject; readonly offset: number };

export interface MemoryObject {
  /** `external` is memory of unknown origin, such as the buffer that a kernel argument points to. */
  readonly kind: "global" | "stack" | "external";
  readonly global?: Global;
  /** The same in every module that has the object. */
  readonly name: string;
  /** A short replacement for `name` in the keys of inputs. */
  readonly key: string;
  readonly base: number;
  /** `Infinity` if unknown. */
  readonly size: number;
  /** The bytes that the execution wrote, by offset. */
  readonly writtenBytes: Map<number, MemoryCell>;
  /** The bytes of its initial content that the environment has supplied. */
  readonly inputBytes: Map<number, number>;
  /** Adds the byte at `offset` to `inputBytes`, if that is not arbitrary. */
  supplyInput: ((offset: number) => void) | undefined;
}

export interface MemoryAccess {
  readonly object: MemoryObject;
  readonly offset: number;
  readonly size: number;
}

/** What the replacement of a call can do. Its pointers are flat. */
export interface CallServices {
  invoke(pointer: RuntimeValue, args: readonly RuntimeValue[]): RuntimeValue;
  load(pointer: RuntimeValue, type: TypeId): RuntimeValue;
  store(pointer: RuntimeValue, type: TypeId, value: RuntimeValue): void;
  allocateStack(size: number): bigint;
  /** A barrier, at which other work-items change only the LDS objects that `isWrittenByOthers` accepts. */
  synchronize(isWrittenByOthers: (object: MemoryObject) => boolean): void;
  getWorkItemId(): bigint;
}

export interface Environment {
  /** Chooses an argument, a launch parameter or the result of an unknown call. One `key` must always give one value. */
  getInput(key: string, typicalValues: readonly bigint[]): bigint;
  /** Chooses the unknown content of memory. `type` is the scalar type of the load that first needs it. */
  readInput(access: MemoryAccess, type: TypeId, frame: CallFrame): Scalar;
  /** Set to let other work-items change LDS at each barrier and fence, after which `readInput` supplies it again. */
  readonly sharesLds?: boolean;
  /** Replaces a call, unless it returns undefined. */
  interceptCall?(
    frame: CallFrame,
    callee: GlobalFunction,
    args: readonly RuntimeValue[],
    services: CallServices,
  ): { readonly result: RuntimeValue } | undefined;
  /** Called at each barrier and fence, before other work-items change LDS. */
  onSynchronize?(objects: Iterable<MemoryObject>): void;
  onBlock?(frame: CallFrame, label: Instruction): void;
  /** Called for a scalar `icmp` or `fcmp`, and for each case of a `switch`. */
  onCompare?(left: bigint, right: bigint, result: boolean): void;
  /** `callee` is undefined for inline assembly, and for a pointer of unknown origin. */
  onCall?(frame: CallFrame, callee: GlobalFunction | undefined): void;
  onRead?(frame: CallFrame, access: MemoryAccess): void;
  /** Called for a write that changes a byte, or may. `value` is undefined unless one scalar is stored. */
  onWrite?(frame: CallFrame, access: MemoryAccess, value: Scalar): void;
}

export const TYPICAL_INTEGERS = [1n, 2n, 0n, 3n, 4n, 8n, 64n, 256n, -1n];
const TYPICAL_BYTES = [1n, 0n];
/** The first `ORDINARY_FLOAT_COUNT` are positive, and the first `SMALL_FLOAT_COUNT` cause little rounding error. */
export const TYPICAL_FLOATS = [1.5, 2, 0.25, 3, 0, -1, 1000, 1e12];
export const ORDINARY_FLOAT_COUNT = 4;
export const SMALL_FLOAT_COUNT = 6;
/** The bit patterns of `TYPICAL_FLOATS`, by format. */
const typicalFloatBits = new Map<string, readonly bigint[]>();

export function areTypicalFloats(values: readonly bigint[]): boolean {
  for (const bits of typicalFloatBits.values()) if (bits === values) return true;
  return false;
}

/** Returns plausible values for the input `key`, starting with the one that is least likely to skip code. */
export function getTypicalValues(module: Module, type: TypeId, key: string): readonly bigint[] {
  const { types } = module.context;
  const addressSpace = types.getAddressSpace(type);
  if (addressSpace !== undefined) {
    const pointer = createExternalPointer(addressSpace, key);
    return [pointer, pointer, pointer, 0n];
  }
  const scalar = types.get(type);
  if (scalar.kind === "float")
    return typicalFloatBits.getOrInsertComputed(scalar.format, () =>
      TYPICAL_FLOATS.map((value) => encodeFloat(types, type, value)),
    );
  return getLaneBits(module, type) <= 8 ? TYPICAL_BYTES : TYPICAL_INTEGERS;
}

/**
 * Creates an environment in which each input is a function of `seed` and its name or address. It does not depend on
 * the order or the types of the loads, so a function and its optimized version see the same memory.
 */
export function createSeededEnvironment(seed: number): Environment {
  const getByte = ({ name }: MemoryObject, offset: number): bigint => {
    const hash = hashString(`${name}+${offset}`, seed);
    // Small values are valid indices and trip counts. Half of the high words are zero, which keeps an `i64` small too.
    return offset % 4 !== 0 || (offset % 8 !== 0 && hash & 8) ? 0n : BigInt(hash & 7);
  };
  return {
    getInput: (key, typicalValues) => typicalValues[hashString(key, seed) % typicalValues.length] as bigint,
    readInput({ object, offset, size }) {
      let bits = 0n;
      for (let index = size - 1; index >= 0; index--) bits = (bits << 8n) | getByte(object, offset + index);
      return bits;
    },
  };
}
