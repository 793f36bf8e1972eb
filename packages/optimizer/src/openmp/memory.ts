// Propagates values through LDS variables and allocas, and folds loads from constants.
import {
  AddressSpace,
  collectSymbols,
  type ConstantId,
  Flag,
  getGlobalOperands,
  type Instruction,
  isConstant,
  isLocal,
  type Module,
  type SymbolId,
  type TypeId,
  type Value,
} from "@lto-sim/ir";
import {
  foldLoadFromConstant,
  getConstantAddress,
  getConstantInitializer,
} from "../analysis/constant-folding-loads.ts";
import { isUndefOrPoison } from "../analysis/constant-folding.ts";
import { findLoadAssumptions, type LoadAssumption } from "./load-assumptions.ts";
import { fromConstant, fromConstants, isEnumerated, isTracked, joinValues, mayBeUnknown } from "./potential-values.ts";
import {
  type Access,
  EMPTY_VALUES,
  type FunctionState,
  MemoryObject,
  type Pointer,
  PotentialValues,
  type Site,
  UNKNOWN,
  ValueKind,
} from "./program-graph.ts";
import { StoredValues, type ValueSource } from "./stored-values.ts";
import { type AnalysisContext, VisibleWrites } from "./visible-writes.ts";
import { NO_WRITES } from "./write-set.ts";

/** A value that may point into more objects becomes `SATURATED`, which avoids quadratic cost in shared functions. */
const MAX_POINTEE_OBJECTS = 32;
/** An alloca escapes once this many accesses may be to it or to another object, as in the runtime's reductions. */
const MAX_AMBIGUOUS_ACCESSES = 64;
/** Like `UNKNOWN`, but every pointer that is merged with it escapes. */
const SATURATED = new PotentialValues(true, [], []);

/** The interface that `Memory` requires of the fixpoint solver. */
export interface Propagator extends AnalysisContext {
  getPotentialValues(functionState: FunctionState, value: Value): PotentialValues;
  enqueueInstruction(functionState: FunctionState, instruction: Instruction): void;
}

export class Memory implements ValueSource {
  /** The assumed initializers of constants that the pass will rewrite. */
  readonly #assumedContents = new Map<SymbolId, ConstantId>();
  readonly #module: Module;
  readonly #propagator: Propagator;
  readonly #variables = new Map<SymbolId, MemoryObject>();
  readonly #allocations = new Map<FunctionState, Map<Instruction, MemoryObject>>();
  readonly #objects: MemoryObject[] = [];
  readonly #constantLoads = new Map<FunctionState, Set<Instruction>>();
  readonly #assumptions = new Map<FunctionState, ReadonlyMap<Instruction, LoadAssumption>>();
  readonly #values = new StoredValues(this);
  #visible: VisibleWrites;
  /** Deferred until the values converge, so that the writes that kill earlier writes are known. */
  #newReads: Access[] = [];
  #hasNewContents = false;

  constructor(module: Module, propagator: Propagator) {
    this.#module = module;
    this.#propagator = propagator;
    this.#visible = new VisibleWrites(propagator, { includesAssumptions: true });
    const { context } = module;
    for (const variable of module.variables()) {
      const { addressSpace, initializer } = variable;
      if (addressSpace !== AddressSpace.Local || !isLocal(variable) || initializer === undefined) continue;
      if (isUndefOrPoison(context, initializer)) this.#variables.set(variable.symbol, this.#trackObject({ variable }));
    }
    for (const global of module.globals())
      for (const constant of getGlobalOperands(global)) this.#markReferencedEscaped(constant);
  }

  getConstantValues(constant: ConstantId): PotentialValues {
    if (!this.#module.context.constants.referencesSymbol(constant)) return fromConstant(constant);
    const address = getConstantAddress(this.#module, constant);
    const object = address && this.#variables.get(address.symbol);
    if (!address) this.#markReferencedEscaped(constant);
    return object ? object.getAddress(address.offset) : fromConstant(constant);
  }

  getAllocatedObject(allocation: Site): MemoryObject {
    const objects = this.#allocations.getOrInsertComputed(
      allocation.functionState,
      () => new Map<Instruction, MemoryObject>(),
    );
    return objects.getOrInsertComputed(allocation.instruction, () => this.#trackObject({ allocation }));
  }

  /** Marks the objects in `pointers` as escaped and, transitively, the objects whose addresses they store. */
  markEscaped({ pointers }: PotentialValues): void {
    for (let index = 0; index < pointers.length; index++) {
      const { object } = pointers[index] as Pointer;
      if (object.hasEscaped) continue;
      object.hasEscaped = true;
      for (const read of object.reads) this.enqueueAccess(read);
      for (const write of object.writes) this.enqueueAccess(write);
    }
  }

  mergeValues(old: PotentialValues, added: PotentialValues): PotentialValues {
    const potential = joinValues(old, added);
    if (potential === old || potential.kind < ValueKind.Pointers) return potential;
    const isSaturated = old === SATURATED || added === SATURATED || potential.pointers.length > MAX_POINTEE_OBJECTS;
    if (!isSaturated) return old === UNKNOWN && potential.pointers.every(hasEscaped) ? old : potential;
    this.markEscaped(potential);
    return SATURATED;
  }

  getStoredValues({ functionState, content }: Access): PotentialValues {
    return content === undefined ? UNKNOWN : this.#propagator.getPotentialValues(functionState, content);
  }

  isOnlyZero(potential: PotentialValues): boolean {
    const { constants } = this.#module.context;
    return isEnumerated(potential) && potential.constants.every((id) => id === constants.zero(constants.get(id).type));
  }

  enqueueAccess({ functionState, instruction }: Site): void {
    this.#propagator.enqueueInstruction(functionState, instruction);
  }

  assumeContents(symbol: SymbolId, contents: ConstantId): void {
    this.#assumedContents.set(symbol, contents);
    this.#hasNewContents = true;
  }

  evaluateLoad(functionState: FunctionState, load: Instruction, pointer: PotentialValues): PotentialValues {
    if (pointer.kind === ValueKind.Unknown) return UNKNOWN;
    const { body } = functionState;
    const type = body.type(load);
    const isUnknown = mayBeUnknown(pointer) || (body.flags(load) & Flag.Volatile) !== 0;
    let result = isUnknown ? UNKNOWN : this.#loadConstants(functionState, load, pointer, type);
    if (pointer.pointers.length === 0) return result;
    const size = this.#module.layout.getStoreSize(type);
    for (const { loadedValues } of this.#recordAccesses(functionState, load, "read", pointer, size, type))
      result = joinValues(result, loadedValues);
    const assumption = this.#getAssumptions(functionState).get(load);
    if (assumption) {
      const { call, expected } = assumption;
      for (const access of this.#recordAccesses(functionState, call, "assumption", pointer, size, type, expected))
        this.#values.updateWrite(access);
    }
    return pointer.pointers.some(hasEscaped) ? joinValues(result, UNKNOWN) : result;
  }

  recordStore(functionState: FunctionState, store: Instruction, pointer: PotentialValues): void {
    const content = functionState.body.operand(store, 0);
    const stored = this.#propagator.getPotentialValues(functionState, content);
    if (stored.pointers.length > 0) {
      if (!isTracked(pointer) || pointer.pointers.some(hasEscaped)) this.markEscaped(stored);
      if (pointer.pointers.some(({ object }) => object.isLds))
        for (const { object } of stored.pointers) object.isStoredInLds = true;
    }
    if (pointer.pointers.length === 0) return;
    const type = functionState.body.getValueType(content);
    const size = this.#module.layout.getStoreSize(type);
    for (const write of this.#recordAccesses(functionState, store, "write", pointer, size, type, content))
      this.#values.updateWrite(write);
  }

  /** Records a read and a write whose values are not tracked, such as those of a memcpy or an atomic operation. */
  recordUntrackedCopy(
    functionState: FunctionState,
    instruction: Instruction,
    source: PotentialValues,
    destination: PotentialValues,
    size: number,
  ): void {
    if (source.pointers.length > 0) this.#recordAccesses(functionState, instruction, "read", source, size);
    if (destination.pointers.length === 0) return;
    for (const write of this.#recordAccesses(functionState, instruction, "write", destination, size))
      this.#values.updateWrite(write);
  }

  /** Revisits the loads that the comparison `test` may state an assumption about, since its other operand changed. */
  updateAssumptions(functionState: FunctionState, test: Instruction): void {
    const left = functionState.body.operand(test, 0);
    const right = functionState.body.operand(test, 1);
    if (isConstant(left) || isConstant(right)) return;
    const assumptions = this.#assumptions.get(functionState);
    if (assumptions?.has(left)) this.#propagator.enqueueInstruction(functionState, left);
    if (assumptions?.has(right)) this.#propagator.enqueueInstruction(functionState, right);
  }

  /** Propagates stored values to the reads that may observe them. */
  propagateValues(): void {
    const reads = this.#newReads;
    this.#newReads = [];
    for (const read of reads)
      if (!read.object.hasEscaped) this.#values.subscribeRead(read, this.#visible.findVisibleWrites(read));
    this.#values.propagateValues();
  }

  /** Makes `propagateValues` recompute the visible writes of each read, after more code became live. */
  invalidateVisibleWrites(): void {
    this.#visible = new VisibleWrites(this.#propagator, { includesAssumptions: true });
    for (const object of this.#objects) {
      if (object.hasEscaped) continue;
      for (const write of object.writes) if (write.leaves.length > 0) write.leaves = [];
      for (const read of object.reads) this.#newReads.push(read);
    }
    if (!this.#hasNewContents) return;
    this.#hasNewContents = false;
    for (const [functionState, loads] of this.#constantLoads) {
      for (const instruction of loads) this.#propagator.enqueueInstruction(functionState, instruction);
    }
  }

  #trackObject(origin: MemoryObject["origin"]): MemoryObject {
    const object = new MemoryObject(origin);
    this.#objects.push(object);
    return object;
  }

  #markReferencedEscaped(constant: ConstantId): void {
    for (const symbol of collectSymbols(this.#module.context.constants, constant)) {
      const object = this.#variables.get(symbol);
      if (object) this.markEscaped(object.getAddress(undefined));
    }
  }

  #loadConstants(
    functionState: FunctionState,
    instruction: Instruction,
    { constants }: PotentialValues,
    type: TypeId,
  ): PotentialValues {
    if (constants.length === 0) return EMPTY_VALUES;
    const values = constants.map((pointer) => {
      const address = getConstantAddress(this.#module, pointer);
      if (!address) return undefined;
      const assumed = this.#assumedContents.get(address.symbol);
      if (assumed !== undefined)
        this.#constantLoads.getOrInsertComputed(functionState, () => new Set()).add(instruction);
      const contents = assumed ?? getConstantInitializer(this.#module, address.symbol);
      return contents === undefined ? undefined : foldLoadFromConstant(this.#module, contents, address.offset, type);
    });
    return fromConstants(values);
  }

  #getAssumptions(functionState: FunctionState): ReadonlyMap<Instruction, LoadAssumption> {
    let assumptions = this.#assumptions.get(functionState);
    if (!assumptions)
      this.#assumptions.set(functionState, (assumptions = findLoadAssumptions(this.#module, functionState.body)));
    return assumptions;
  }

  /** Returns all the reads, or all the writes and assumptions, of `instruction`. */
  #recordAccesses(
    functionState: FunctionState,
    instruction: Instruction,
    kind: Access["kind"],
    pointer: PotentialValues,
    size: number,
    type?: TypeId,
    content?: Value,
  ): readonly Access[] {
    const isRead = kind === "read";
    const isMustAccess = isTracked(pointer) && pointer.pointers.length === 1;
    const accessesByInstruction = isRead ? functionState.reads : functionState.writes;
    let accesses = accessesByInstruction.get(instruction);
    if (!accesses) accessesByInstruction.set(instruction, (accesses = []));
    for (const { object, offset } of pointer.pointers) {
      if (object.hasEscaped) continue;
      const known = accesses.length > 0 ? accesses.find((candidate) => candidate.object === object) : undefined;
      if (known) {
        if (isRead && known.offset !== offset) this.#newReads.push(known);
        known.offset = offset;
        known.isMustAccess = isMustAccess;
        continue;
      }
      // oxfmt-ignore
      const access: Access = {
        functionState, instruction, object, kind, content, size, type, offset, isMustAccess,
        visible: NO_WRITES, loadedValues: EMPTY_VALUES, leaves: [],
      };
      accesses.push(access);
      (isRead ? object.reads : object.writes).push(access);
      if (isRead) this.#newReads.push(access);
      if (kind === "assumption") object.hasAssumptions = true;
      if (pointer.pointers.length > 1 && object.isAlloca && ++object.ambiguousAccessCount > MAX_AMBIGUOUS_ACCESSES)
        this.markEscaped(object.getAddress(offset));
    }
    return accesses;
  }
}

function hasEscaped({ object }: Pointer): boolean {
  return object.hasEscaped;
}
