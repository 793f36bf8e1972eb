// The size of one function's stack frame, from its allocas. Spills, padding and call arguments are not predicted.
import {
  type Body,
  type DataLayout,
  type DefinedFunction,
  getCalledFunction,
  getUseLists,
  hasAttribute,
  type Instruction,
  isConstant,
  isDefinedFunction,
  isKernel,
  type Module,
  Op,
  sumBy,
} from "@lto-sim/ir";
import { getCfg } from "@lto-sim/optimizer";
import type { Configuration } from "../config/configuration.ts";
import { Occupancy } from "../promote-alloca/occupancy.ts";
import { getUnusualInstructions, isStaticAlloca } from "./unusual-instructions.ts";

export interface StackSizes {
  /** A lower bound. */
  readonly min: number;
  /** Assumes that LLVM inlines as the model does. */
  readonly likely: number;
  /** Assumes that every alloca stays and that none share a slot. */
  readonly max: number;
}

export interface StackFrame extends StackSizes {
  readonly hasDynamicAlloca: boolean;
}

/**
 * A smaller array with variable indices may still become registers: AMDGPU's unroller raises its threshold for arrays
 * up to 960 bytes, and promote-alloca turns arrays into vectors.
 */
const MIN_RETAINED_BYTES = 1024;
const MAX_CALLEE_DEPTH = 3;

interface StackObject {
  readonly alloca: Instruction;
  readonly bytes: number;
}

function getAllocaBytes(layout: DataLayout, body: Body, alloca: Instruction): number {
  return layout.getAllocSize(body.getAuxType(alloca)) * (body.getIntegerValue(body.operand(alloca, 0)) ?? 0);
}

/** The instructions that use `pointer` or a pointer derived from it. */
function collectPointerUsers(body: Body, pointer: Instruction): { users: Instruction[]; pointers: Set<Instruction> } {
  const users: Instruction[] = [];
  const pointers = new Set([pointer]);
  for (const derived of pointers) {
    for (const user of getUseLists(body).get(derived)) {
      if (body.op(user) === Op.GetElementPtr || body.op(user) === Op.AddrSpaceCast) pointers.add(user);
      else users.push(user);
    }
  }
  return { users, pointers };
}

/** Whether the object at `pointer` is accessed at a variable offset, here or in a callee, so that SROA cannot split it. */
function isIndexedDynamically(module: Module, body: Body, pointer: Instruction, depth = 0): boolean {
  const { users, pointers } = collectPointerUsers(body, pointer);
  const hasVariableIndex = (derived: Instruction): boolean =>
    body.op(derived) === Op.GetElementPtr && !body.getOperands(derived).slice(1).every(isConstant);
  if (pointers.values().some(hasVariableIndex)) return true;
  if (depth === MAX_CALLEE_DEPTH) return false;
  return users.some((user) => {
    const callee = body.op(user) === Op.Call ? getCalledFunction(module, body, user) : undefined;
    if (!isDefinedFunction(callee)) return false;
    const index = body.getOperands(user).findIndex((operand) => pointers.has(operand as Instruction));
    const calleeBody = callee.body();
    return (
      index < calleeBody.argumentCount && isIndexedDynamically(module, calleeBody, index as Instruction, depth + 1)
    );
  });
}

/**
 * Returns the most bytes that are live at once, since stack coloring overlaps all other objects. An object without
 * lifetime markers is live only between its uses, because LLVM's inliner may have added markers. With `perBlock`, only
 * the uses within one block count as evidence; otherwise the blocks are assumed to run in order.
 */
function computePeakBytes(module: Module, body: Body, objects: readonly StackObject[], perBlock: boolean): number {
  const flow = getCfg(body);
  const getRegion = (user: Instruction): number => (perBlock ? flow.getBlock(user) : 0);
  const isMarker = (user: Instruction, kind: string): boolean =>
    body.op(user) === Op.Call &&
    getCalledFunction(module, body, user)?.name.startsWith(`llvm.lifetime.${kind}`) === true;
  const events = objects.flatMap((object) => {
    const users = collectPointerUsers(body, object.alloca).users.sort((left, right) => left - right);
    const hasMarkers = users.some((user) => isMarker(user, "start"));
    return users.map((user, index) => {
      const next = users[index + 1];
      const isLast = hasMarkers ? isMarker(user, "end") : next === undefined || getRegion(next) !== getRegion(user);
      return { user, object, isLast };
    });
  });
  let peak = 0;
  events.sort((left, right) => left.user - right.user);
  for (const region of Map.groupBy(events, ({ user }) => getRegion(user)).values()) {
    const live = new Set<StackObject>();
    let bytes = 0;
    for (const { object, isLast } of region) {
      if (!live.has(object)) bytes += object.bytes;
      live.add(object);
      peak = Math.max(peak, bytes);
      if (isLast && live.delete(object)) bytes -= object.bytes;
    }
  }
  return peak;
}

/** Whether no pass of the link or of codegen optimizes `fn`. */
export function isUnoptimized(fn: DefinedFunction, { optimization, codegenOptimization }: Configuration): boolean {
  return optimization + codegenOptimization === 0 || hasAttribute(fn.attributes.function, "optnone");
}

export function measureStackFrame(module: Module, fn: DefinedFunction, configuration: Configuration): StackFrame {
  const body = fn.body();
  const { allocas } = getUnusualInstructions(body);
  const objects = allocas
    .filter((alloca) => isStaticAlloca(body, alloca))
    .map((alloca) => ({
      alloca,
      bytes: getAllocaBytes(module.layout, body, alloca),
    }));
  const hasDynamicAlloca = objects.length < allocas.length;
  const max = sumBy(objects, ({ bytes }) => bytes);
  if (isUnoptimized(fn, configuration)) return { min: max, likely: max, max, hasDynamicAlloca };

  const fitsInLds = (bytes: number): boolean =>
    isKernel(fn) && bytes * new Occupancy(fn, configuration).workgroupSizes[1] <= configuration.gpu.ldsLimit;
  const retained = objects.filter(
    ({ alloca, bytes }) =>
      bytes >= MIN_RETAINED_BYTES && !fitsInLds(bytes) && isIndexedDynamically(module, body, alloca),
  );
  const computePeak = (perBlock: boolean): number =>
    retained.length === 0 ? 0 : computePeakBytes(module, body, retained, perBlock);
  const min = computePeak(true);
  return { min, likely: Math.max(min, computePeak(false)), max, hasDynamicAlloca };
}

/** Returns the users of each alloca of `fn` that is large enough to count toward the lower bound. */
export function listLargeAllocaUsers({ layout }: Module, fn: DefinedFunction): Instruction[][] {
  const body = fn.body();
  return getUnusualInstructions(body)
    .allocas.filter((alloca) => getAllocaBytes(layout, body, alloca) >= MIN_RETAINED_BYTES)
    .map((alloca) => collectPointerUsers(body, alloca).users);
}
