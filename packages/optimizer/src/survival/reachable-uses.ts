// Whether a memory object stays as it is when LLVM removes unreachable code. It does if each kind of use that it has
// in a function occurs on a feasible path: a write, a read, a use of what was read, a variable index, an escape, and the
// choice of what was read by a `select` or a phi.
import {
  type Body,
  collectSymbols,
  type DefinedFunction,
  getReferences,
  type Instruction,
  isConstant,
  isTerminator,
  type Module,
  Op,
  type SymbolId,
  type Value,
} from "@lto-sim/ir";
import type { ControlFlowGraph } from "../analysis/cfg.ts";
import { hasSideEffects } from "../analysis/memory-effects.ts";
import { isGepOrPointerCast } from "../analysis/pointer-analysis.ts";
import { classifyAccess, isReadAccess, isWriteAccess } from "../analysis/ptr-use-visitor.ts";
import { ControlDependence } from "../interpreter/control-dependence.ts";
import type { BlockCondition, FeasiblePaths, Goal } from "./paths.ts";

/** A value's mask has one field for each of its properties, and each field has one bit for each object. */
const FIELD_BITS = 10;
const FIELD_MASK = (1 << FIELD_BITS) - 1;
const Shift = { Pointer: 0, IndexedPointer: FIELD_BITS, LoadedValue: 2 * FIELD_BITS } as const;
const LOADED_MASK = FIELD_MASK << Shift.LoadedValue;
/** Marks an instruction that has a global in an operand, until it is visited. */
const SEEDED = 1 << (3 * FIELD_BITS);

/** An alloca, or the complement of a variable's symbol. */
type MemoryRoot = number;

const UseKind = { Write: 0, Read: 1, Indexed: 2, LoadedValue: 3, Escape: 4, Selected: 5, Count: 6 } as const;

/** Calls `visit` with the index of the first goal of each object in `field`. */
function forEachObject(field: number, visit: (start: number) => unknown): void {
  for (let bits = field & FIELD_MASK, start = 0; bits !== 0; bits >>= 1, start += UseKind.Count)
    if (bits & 1) visit(start);
}

/** Whether every path from `store` has another write through the same pointer, so that DSE may remove it. */
function isOverwritten(module: Module, dependence: ControlDependence, store: Instruction): boolean {
  const { cfg } = dependence;
  const { body } = cfg;
  const pointer = body.operand(store, 1);
  for (let slot = body.operands.length; slot > 0 && (slot = body.operands.lastIndexOf(pointer, slot - 1)) >= 0;) {
    const other = body.findUser(slot, store);
    if (!isWriteAccess({ kind: classifyAccess(module, body, { user: other, pointer }) })) continue;
    let block: number | undefined = cfg.getBlock(store);
    if (block === cfg.getBlock(other) && other <= store) continue;
    while (block !== undefined && block !== cfg.getBlock(other)) block = dependence.findJoin(block);
    if (block !== undefined) return true;
  }
  return false;
}

/** Finds the uses of up to `FIELD_BITS` objects in one pass. A value that a back edge carries is not followed. */
class UseScanner {
  /** The blocks of each kind of use of each object. */
  readonly #goals: (Goal | undefined)[] = [];
  readonly #module: Module;
  readonly #body: Body;
  readonly #dependence: ControlDependence;
  readonly #masks: Int32Array;
  readonly #constantMasks = new Map<Value, number>();
  #block = 0;
  /** The field of the objects whose loaded value has a use. */
  #usedObjects = 0;
  #scannedBlockCount = 0;
  /** The number of kinds before `Escape` that the objects still lack. */
  #missingKindCount: number;

  constructor(module: Module, dependence: ControlDependence, objects: readonly MemoryRoot[]) {
    const { body } = dependence.cfg;
    this.#dependence = dependence;
    this.#module = module;
    this.#body = body;
    this.#missingKindCount = objects.length * UseKind.Escape;
    this.#masks = new Int32Array(body.size);
    const getBit = (root: MemoryRoot): number => (objects.includes(root) ? 1 << objects.indexOf(root) : 0);
    for (const root of objects) if (root >= 0) this.#masks[root] = getBit(root);
    for (const user of getReferences(body).addressUsers) {
      for (let slot = body.getOperandStart(user), end = body.getOperandEnd(user); slot < end; slot++) {
        const operand = body.operands[slot] as Value;
        if (!isConstant(operand) || !body.context.constants.referencesSymbol(operand)) continue;
        this.#masks[user] = SEEDED;
        if (this.#constantMasks.has(operand)) continue;
        const symbols = collectSymbols(body.context.constants, operand);
        this.#constantMasks.set(
          operand,
          symbols.reduce((mask, symbol) => mask | getBit(~symbol), 0),
        );
      }
    }
  }

  /** Resumes the scan. Unless `scansAll`, it stops once each object has all the kinds that keep it without an escape. */
  findGoals(scansAll: boolean): Goal[] {
    const { cfg } = this.#dependence;
    while (this.#scannedBlockCount < cfg.order.length && (scansAll || this.#missingKindCount > 0))
      this.#scanBlock(cfg, cfg.order[this.#scannedBlockCount++] as number);
    return this.#goals.filter((goal) => goal !== undefined);
  }

  #scanBlock(cfg: ControlFlowGraph, block: number): void {
    const body = this.#body;
    const { operands } = body;
    const masks = this.#masks;
    this.#block = block;
    const last = cfg.terminator(block);
    let id = cfg.firstInstruction(block);
    for (let slot = body.getOperandStart(id); id <= last; id++) {
      let mask = (masks[id] as number) & SEEDED;
      for (const end = body.getOperandEnd(id); slot < end; slot++) {
        const operand = operands[slot] as number;
        if (operand >= 0) mask |= masks[operand] as number;
      }
      if (mask !== 0) masks[id] = this.#visitUser(id);
    }
  }

  #getMask(value: Value): number {
    return isConstant(value) ? (this.#constantMasks.get(value) ?? 0) : (this.#masks[value] as number) & ~SEEDED;
  }

  /** Records the uses that `user` makes, and returns the mask of its result. */
  #visitUser(user: Instruction): number {
    const body = this.#body;
    const op = body.op(user);
    const derivesPointer = isGepOrPointerCast(op) || op === Op.Phi || op === Op.Select;
    let result = 0;
    let hasVariableIndex = op === Op.Phi || op === Op.Select;
    for (let start = body.getOperandStart(user), slot = start, end = body.getOperandEnd(user); slot < end; slot++) {
      const operand = body.operands[slot] as Value;
      const mask = this.#getMask(operand);
      hasVariableIndex ||= slot > start && !isConstant(operand);
      result |= derivesPointer ? mask : mask & LOADED_MASK;
      if (!derivesPointer && mask & FIELD_MASK) result |= this.#visitAccess(user, operand, mask);
    }
    if (op === Op.Phi && result & LOADED_MASK) this.#visitPhi(user);
    if (op === Op.Select && result & LOADED_MASK) this.#visitSelect(user);
    if (derivesPointer) return hasVariableIndex ? result | ((result & FIELD_MASK) << Shift.IndexedPointer) : result;
    if (result === 0 || !(isTerminator(op) || hasSideEffects(this.#module, body, user))) return result;
    const field = result >> Shift.LoadedValue;
    // A dead store leaves a goal without a block, which another use must supply.
    if (field & ~this.#usedObjects && op === Op.Store && isOverwritten(this.#module, this.#dependence, user))
      forEachObject(field, (start) => (this.#goals[start + UseKind.LoadedValue] ??= { blocks: [] }));
    else {
      this.#usedObjects |= field;
      this.#addUses(UseKind.LoadedValue, field);
    }
    return 0;
  }

  #visitSelect(select: Instruction): void {
    const [condition, ifTrue, ifFalse] = this.#body.getOperands(select) as [Value, Value, Value];
    if (this.#getMask(condition) & LOADED_MASK) return;
    const [trueMask, falseMask] = [this.#getMask(ifTrue), this.#getMask(ifFalse)];
    this.#addUses(UseKind.Selected, (trueMask & ~falseMask) >> Shift.LoadedValue, [condition, 0n]);
    this.#addUses(UseKind.Selected, (falseMask & ~trueMask) >> Shift.LoadedValue, [condition, -1n]);
  }

  #visitPhi(phi: Instruction): void {
    const body = this.#body;
    const { cfg } = this.#dependence;
    const operands = body.getOperands(phi);
    const commonMask = operands.reduce((mask, value, index) => (index % 2 ? mask : mask & this.#getMask(value)), -1);
    for (let index = 0; index < operands.length; index += 2) {
      const field = (this.#getMask(operands[index] as Value) & ~commonMask) >> Shift.LoadedValue;
      if (field === 0) continue;
      const from = cfg.getBlock(operands[index + 1] as Instruction);
      const branch = cfg.terminator(from);
      const isConditional = body.op(branch) === Op.Br && body.getOperandCount(branch) > 1;
      const excluded = isConditional && body.operand(branch, 1) === cfg.label(this.#block) ? 0n : -1n;
      this.#addUses(UseKind.Selected, field, isConditional ? [body.operand(branch, 0), excluded] : undefined, from);
    }
  }

  #visitAccess(user: Instruction, pointer: Value, mask: number): number {
    const access = { kind: classifyAccess(this.#module, this.#body, { user, pointer }) };
    if (access.kind === "marker" || access.kind === "compare") return 0;
    this.#addUses(isWriteAccess(access) ? UseKind.Write : isReadAccess(access) ? UseKind.Read : UseKind.Escape, mask);
    this.#addUses(UseKind.Indexed, mask >> Shift.IndexedPointer);
    return access.kind === "load" ? (mask & FIELD_MASK) << Shift.LoadedValue : 0;
  }

  #addUses(kind: number, field: number, condition?: BlockCondition, block = this.#block): void {
    const isChoice = kind === UseKind.Selected;
    forEachObject(field, (start) => {
      // A choice does not matter if an earlier use needs none.
      if (isChoice && this.#goals[start + UseKind.LoadedValue]?.blocks.length && !this.#goals[start + kind]) return;
      const { blocks, conditions } = (this.#goals[start + kind] ??= {
        blocks: [],
        conditions: isChoice ? [] : undefined,
      });
      if (blocks.length === 0 && kind < UseKind.Escape) this.#missingKindCount--;
      conditions?.push(condition);
      if (isChoice || blocks[blocks.length - 1] !== block) blocks.push(block);
    });
  }
}

/** Whether each kind of use that the root `fn` makes of each of `variables` and `allocas` is on a feasible path. */
export function hasReachableUses(
  module: Module,
  paths: FeasiblePaths,
  fn: DefinedFunction,
  variables: readonly SymbolId[],
  allocas: readonly Instruction[],
): boolean {
  const objects: MemoryRoot[] = [...variables.map((symbol) => ~symbol), ...allocas];
  const body = fn.body();
  if (objects.length === 0) return true;
  const dependence = new ControlDependence(body);
  const { cfg } = dependence;
  // An object that only unreachable blocks use would have no goal.
  if (cfg.order.length < cfg.blockCount) return false;
  const scanners: UseScanner[] = [];
  for (let start = 0; start < objects.length; start += FIELD_BITS)
    scanners.push(new UseScanner(module, dependence, objects.slice(start, start + FIELD_BITS)));
  const findGoals = (scansAll: boolean): Goal[] => scanners.flatMap((scanner) => scanner.findGoals(scansAll));
  // The first uses are usually enough.
  return paths.reachesAll(fn, dependence, findGoals(false), 1) || paths.reachesAll(fn, dependence, findGoals(true));
}
