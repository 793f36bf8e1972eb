// The interpreter's flat address space. Pointers are plain integers, and each object has its own slot, so an address
// identifies its object even after a round trip through an integer.
import { AddressSpace } from "@lto-sim/ir";
import { hashString, type Scalar } from "./values.ts";

/** A range of flat addresses. Its first slots are for variables, and the rest for memory of unknown origin. */
interface Segment {
  readonly start: number;
  readonly slotSize: number;
  readonly variableSlotCount: number;
  readonly slotCount: number;
}

const GLOBAL_SEGMENT: Segment = { start: 0, slotSize: 2 ** 32, variableSlotCount: 2 ** 17, slotCount: 2 ** 18 };
const LOCAL_SEGMENT: Segment = { start: 2 ** 50, slotSize: 2 ** 19, variableSlotCount: 3072, slotCount: 4096 };
const PRIVATE_SEGMENT: Segment = { ...LOCAL_SEGMENT, start: 2 ** 51 };

/** An object starts this far into its slot, so that a small negative offset stays in the slot. */
const SLOT_MARGIN = 2 ** 14;

/** AMDGPUTargetMachine::getNullPointerValue, for LDS and private memory. */
const SEGMENT_NULL = -1n;

function getSegment(addressSpace: number): Segment {
  if (addressSpace === AddressSpace.Local) return LOCAL_SEGMENT;
  return addressSpace === AddressSpace.Private ? PRIVATE_SEGMENT : GLOBAL_SEGMENT;
}

function findSegment(address: number): Segment {
  if (address >= PRIVATE_SEGMENT.start) return PRIVATE_SEGMENT;
  return address >= LOCAL_SEGMENT.start ? LOCAL_SEGMENT : GLOBAL_SEGMENT;
}

export const isInAddressSpace = (address: number, addressSpace: number): boolean =>
  findSegment(address) === getSegment(addressSpace);

export const toFlatAddress = (pointer: bigint, addressSpace: number): number =>
  getSegment(addressSpace).start + Number(pointer);

export const toPointer = (address: number, addressSpace: number): bigint =>
  BigInt(address - getSegment(addressSpace).start);

/** Returns the address at which the object in the slot of `address` starts. */
export function getSlotBase(address: number): number {
  return address - (address % findSegment(address).slotSize) + SLOT_MARGIN;
}

/** Whether the flat `address` lies in the slot of a global or an alloca. */
export function isVariableAddress(address: number): boolean {
  const { start, slotSize, variableSlotCount } = findSegment(address);
  const slot = Math.floor((address - start) / slotSize);
  return slot >= 1 && slot < variableSlotCount;
}

export const getMaxObjectSize = (addressSpace: number): number => getSegment(addressSpace).slotSize - SLOT_MARGIN;

export const getVariableSlotCount = (addressSpace: number): number => getSegment(addressSpace).variableSlotCount - 1;

/** Returns the flat address of the variable slot `index`, modulo their count. Slot 0 is reserved for null. */
export function getVariableAddress(addressSpace: number, index: number): number {
  const { start, slotSize } = getSegment(addressSpace);
  return start + (1 + (index % getVariableSlotCount(addressSpace))) * slotSize + SLOT_MARGIN;
}

/** Returns a pointer to memory of unknown origin. Different keys almost always give disjoint memory. */
export function createExternalPointer(addressSpace: number, key: string): bigint {
  const { slotSize, variableSlotCount, slotCount } = getSegment(addressSpace);
  return BigInt((variableSlotCount + (hashString(key) % (slotCount - variableSlotCount))) * slotSize + SLOT_MARGIN);
}

/** A cast into a segment that does not contain the address is poison. */
export function castAddressSpace(pointer: bigint, from: number, to: number): Scalar {
  const source = getSegment(from);
  const target = getSegment(to);
  if (source === target) return pointer;
  if (pointer === (source === GLOBAL_SEGMENT ? 0n : SEGMENT_NULL)) return target === GLOBAL_SEGMENT ? 0n : SEGMENT_NULL;
  const address = toFlatAddress(pointer, from);
  return target === GLOBAL_SEGMENT || findSegment(address) === target ? toPointer(address, to) : undefined;
}
