// Store-to-load forwarding: tracks the values known to be in memory at the current instruction.
import {
  type Instruction,
  type InstructionView,
  isConstant,
  type Module,
  Op,
  type TypeId,
  type Value,
} from "@lto-sim/ir";
import { getCallMemoryEffects, getMemoryIntrinsicKind, isVolatile, MemoryEffects } from "./memory-effects.ts";
import { areIdentical, type DecomposedPointer, PointerAnalysis } from "./pointer-analysis.ts";
import type { SimplifierTuning } from "./target-tuning.ts";

const ObjectKind = { Unknown: 0, Argument: 1, Global: 2, Alloca: 3 } as const;

/** A byte range of memory, with the properties that alias queries need. */
interface MemoryLocation extends DecomposedPointer {
  readonly size: number;
  readonly kind: number;
  readonly addressSpace: number;
}

export interface AvailableValue {
  readonly location: MemoryLocation;
  readonly type: TypeId;
  readonly value: Value;
  /** The load, store or `memset` that provides `value`. `time` is the number of retained instructions before it. */
  readonly source: Instruction;
  readonly time: number;
}

/** The oldest entry is evicted beyond this count, which bounds the work for each store. */
const MAX_ENTRIES = 24;

export class AvailableLoads {
  readonly pointers: PointerAnalysis;
  /** The number of instructions visited and retained. */
  time = 0;
  #entries: AvailableValue[] = [];
  #blockStart = 0;
  /** The `time` of the last possible memory read. */
  #lastRead = 0;
  readonly #module: Module;
  readonly #code: InstructionView;
  readonly #tuning: SimplifierTuning;
  /** The maximum number of instructions to scan backwards in each block. */
  readonly #scanLimit: number;

  constructor(module: Module, code: InstructionView, tuning: SimplifierTuning, scanLimit: number) {
    this.#module = module;
    this.#code = code;
    this.#tuning = tuning;
    this.#scanLimit = scanLimit;
    this.pointers = new PointerAnalysis(module, code);
  }

  /** Takes ownership of `entries`. */
  enterBlock(entries: AvailableValue[]): void {
    this.#entries = entries;
    this.#blockStart = this.#lastRead = this.time++;
  }

  leaveBlock(): readonly AvailableValue[] {
    return this.#entries.filter((entry) => this.#isWithinScanLimit(entry));
  }

  isUnreadStore({ source, time }: AvailableValue): boolean {
    return time > this.#lastRead && !isVolatile(this.#code, source);
  }

  recordRead(): void {
    this.#lastRead = this.time;
  }

  findAvailableValue(pointer: Value, type: TypeId): AvailableValue | undefined {
    const { base, offset } = this.pointers.decomposePointer(pointer);
    for (let index = this.#entries.length - 1; index >= 0; index--) {
      const entry = this.#entries[index] as AvailableValue;
      if (!this.#isWithinScanLimit(entry)) break;
      if (
        entry.location.offset === offset &&
        entry.type === type &&
        this.#areEquivalentAddresses(entry.location.base, base)
      )
        return entry;
    }
    return undefined;
  }

  /** Returns the entry whose bytes include those of `type` at `pointer`, and their offset in it. */
  findCoveringValue(pointer: Value, type: TypeId): { entry: AvailableValue; offset: number } | undefined {
    const { base, offset } = this.pointers.decomposePointer(pointer);
    const entry = this.#entries.findLast(
      ({ location }) =>
        location.base === base &&
        location.offset <= offset &&
        offset + this.#module.layout.getStoreSize(type) <= location.offset + location.size,
    );
    return entry && this.#isWithinScanLimit(entry) ? { entry, offset: offset - entry.location.offset } : undefined;
  }

  /** Records a `memset` of constant length. Its entry has the type `void`, and the byte as its value. */
  recordFill(call: Instruction, size: number): void {
    const code = this.#code;
    const location = { ...this.#getLocation(code.operand(call, 0)), size };
    this.#invalidateAliases(location);
    this.#add(location, code.operand(call, 1), call, code.context.types.void);
  }

  recordLoad(load: Instruction): void {
    this.recordRead();
    this.#add(this.#getLocation(this.#code.operand(load, 0), load), load, load);
  }

  recordStore(store: Instruction): void {
    const value = this.#code.operand(store, 0);
    const location = this.#getLocation(this.#code.operand(store, 1), value);
    this.#invalidateAliases(location);
    this.#add(location, value, store);
  }

  recordCall(call: Instruction): void {
    if (this.#entries.length === 0) return;
    const code = this.#code;
    const memory = getCallMemoryEffects(this.#module, code, call);
    if (memory & MemoryEffects.Reads) this.recordRead();
    const written = memory & MemoryEffects.Writes & ~MemoryEffects.Inaccessible;
    if (written === 0) return;
    if ((written & ~MemoryEffects.Arguments) !== 0) return this.invalidateAll();
    for (const operand of code.getOperands(call).slice(0, getMemoryIntrinsicKind(this.#module, code, call) ? 1 : -1)) {
      if (code.context.types.getAddressSpace(code.getValueType(operand)) !== undefined)
        this.#invalidateAliases(this.#getLocation(operand));
    }
  }

  invalidateAll(): void {
    this.#entries.length = 0;
    this.recordRead();
  }

  #isWithinScanLimit({ time }: AvailableValue): boolean {
    return this.time - Math.max(time, this.#blockStart) <= this.#scanLimit;
  }

  #add(location: MemoryLocation, value: Value, source: Instruction, type = this.#code.getValueType(value)): void {
    const entry = { location, type, value, source, time: this.time };
    if (this.#entries.push(entry) > MAX_ENTRIES) this.#entries.shift();
  }

  /** `value` gives the access size. Without it, the location covers the whole underlying object of `pointer`. */
  #getLocation(pointer: Value, value?: Value): MemoryLocation {
    const code = this.#code;
    const { base, offset, object } = this.pointers.decomposePointer(pointer);
    const size = value === undefined ? -1 : this.#module.layout.getStoreSize(code.getValueType(value));
    const addressSpace = code.context.types.getAddressSpace(code.getValueType(object)) ?? this.#tuning.flatAddressSpace;
    return { base, offset, object, size, kind: this.#getObjectKind(object), addressSpace };
  }

  #invalidateAliases(written: MemoryLocation): void {
    const entries = this.#entries;
    let kept = 0;
    for (const entry of entries) if (this.#areDisjoint(entry.location, written)) entries[kept++] = entry;
    if (kept < entries.length) entries.length = kept;
  }

  /** AreEquivalentAddressValues */
  #areEquivalentAddresses(left: Value, right: Value): boolean {
    if (left === right) return true;
    if (isConstant(left) || isConstant(right) || this.#code.op(left) !== Op.GetElementPtr) return false;
    return areIdentical(this.#code, left, right);
  }

  #areDisjoint(cached: MemoryLocation, written: MemoryLocation): boolean {
    if (cached.base === written.base && written.size >= 0)
      return cached.offset + cached.size <= written.offset || written.offset + written.size <= cached.offset;
    if (cached.object === written.object) return false;
    const areIdentified = cached.kind !== ObjectKind.Unknown && written.kind !== ObjectKind.Unknown;
    if (areIdentified && (cached.kind === ObjectKind.Alloca || written.kind === ObjectKind.Alloca)) return true;
    if (cached.kind === ObjectKind.Global && written.kind === ObjectKind.Global) return true;
    const flat = this.#tuning.flatAddressSpace;
    if (cached.addressSpace === flat || written.addressSpace === flat) return false;
    return !this.#tuning.addressSpacesOverlap(cached.addressSpace, written.addressSpace);
  }

  #getObjectKind(object: Value): number {
    if (isConstant(object)) {
      const symbol = this.#code.context.constants.getSymbol(object);
      return symbol !== undefined && this.#module.get(symbol)?.kind === "variable"
        ? ObjectKind.Global
        : ObjectKind.Unknown;
    }
    const op = this.#code.op(object);
    return op === Op.Alloca ? ObjectKind.Alloca : op === Op.Argument ? ObjectKind.Argument : ObjectKind.Unknown;
  }
}
