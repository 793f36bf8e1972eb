// Calls of code that has no body: intrinsics, declarations and inline assembly.
import { AddressSpace, type GlobalFunction, isIntrinsic, type Module, type TypeId, type Value } from "@lto-sim/ir";
import { hasFnAttr, hasSideEffects } from "../analysis/memory-effects.ts";
import { isInAddressSpace } from "./address-space.ts";
import type { ConstantEvaluator } from "./constants.ts";
import { type CallFrame, type Environment, getTypicalValues, type MemoryAccess } from "./environment.ts";
import { countSetBits, type Evaluator, findIntrinsicEvaluator, getIntrinsicBaseName } from "./intrinsics.ts";
import type { Launch } from "./launch.ts";
import type { Memory } from "./memory.ts";
import {
  buildValue,
  fromBoolean,
  getLaneBits,
  mapLanes,
  requireDefined,
  type RuntimeValue,
  stopExecution,
} from "./values.ts";

/** The state of one execution. */
export interface ExecutionState {
  readonly module: Module;
  readonly constants: ConstantEvaluator;
  readonly environment: Environment;
  readonly memory: Memory;
  readonly launch: Launch;
  readonly wavefrontSize: number;
  /** The calls with unknown side effects and the volatile stores, in order. */
  readonly effects: string[];
  remainingSteps: number;
}

/** `other` writes no memory, which is one valid behavior of any declaration. */
export type CalleeKind = "pure" | "barrier" | "marker" | "copy" | "fill" | "assume" | "other";

const CALLEE_KINDS: readonly (readonly [CalleeKind, RegExp])[] = [
  ["barrier", /^amdgcn\.(s|wave)\.barrier/],
  // They have no effect on an execution, and an optimizer may add or remove them.
  ["marker", /^(lifetime|invariant|dbg|experimental\.noalias|donothing|sideeffect|stack(save|restore))/],
  ["copy", /^mem(cpy|move)(\.inline)?$/],
  ["fill", /^memset(\.inline)?$/],
  ["assume", /^assume$/],
];

interface CalleeInfo {
  /** The base name of an intrinsic, and otherwise empty. */
  readonly name: string;
  readonly kind: CalleeKind;
  /** Set if the result depends only on the arguments. */
  readonly evaluate: Evaluator | undefined;
}

const calleeInfos = new WeakMap<GlobalFunction, CalleeInfo>();

function computeCalleeInfo(callee: GlobalFunction): CalleeInfo {
  const name = isIntrinsic(callee) ? getIntrinsicBaseName(callee.name) : "";
  const kind = CALLEE_KINDS.find(([, pattern]) => pattern.test(name))?.[0];
  const evaluate = findIntrinsicEvaluator(name);
  return { name, kind: kind ?? (evaluate ? "pure" : "other"), evaluate };
}

const getCalleeInfo = (callee: GlobalFunction): CalleeInfo =>
  calleeInfos.getOrInsertComputed(callee, computeCalleeInfo);

export const getCalleeKind = (callee: GlobalFunction): CalleeKind => getCalleeInfo(callee).kind;

export function consumeSteps(state: ExecutionState, count: number): void {
  if ((state.remainingSteps -= count) < 0) stopExecution("step-limit", "too many instructions");
}

/** Chooses a value of `type` for the input `key`. */
export function chooseInput({ module, environment }: ExecutionState, key: string, type: TypeId): RuntimeValue {
  return buildValue(module, type, (scalarType, offset) => {
    const [bits, scalarKey] = [getLaneBits(module, scalarType), `${key}+${offset}`];
    if (bits === 0) return undefined;
    return BigInt.asIntN(bits, environment.getInput(scalarKey, getTypicalValues(module, scalarType, scalarKey)));
  });
}

/** Treats the callee `name` as an uninterpreted function that writes no memory, which is one valid behavior. */
export function callUnknownFunction(
  state: ExecutionState,
  { body, instruction }: CallFrame,
  name: string,
  args: readonly RuntimeValue[],
): RuntimeValue {
  const description = `${name}(${args.join()})`;
  if (hasSideEffects(state.module, body, instruction)) state.effects.push(description);
  if (hasFnAttr(state.module, body, instruction, "noreturn")) stopExecution("trapped", name);
  return chooseInput(state, description, body.type(instruction));
}

function callMemoryIntrinsic(state: ExecutionState, frame: CallFrame, args: readonly RuntimeValue[], isFill: boolean) {
  const { memory } = state;
  const { body, instruction } = frame;
  const size = Number(BigInt.asUintN(64, requireDefined(args[2], "a length")));
  if (size === 0) return;
  consumeSteps(state, Math.ceil(size / 8));
  const resolveArgument = (index: number): MemoryAccess =>
    memory.resolveAccess(args[index], body.getValueType(body.operand(instruction, index)), size);
  const byte = typeof args[1] === "bigint" ? Number(args[1] & 0xffn) : undefined;
  const cells = isFill ? Array.from({ length: size }, () => byte) : memory.readCells(frame, resolveArgument(1));
  memory.writeCells(frame, resolveArgument(0), cells);
}

function countLowerLanes({ launch, wavefrontSize }: ExecutionState, args: readonly RuntimeValue[], firstLane: number) {
  const laneCount = Math.min(Math.max((launch.getFlatWorkItemId() % wavefrontSize) - firstLane, 0), 32);
  return mapLanes(args, (mask, base) =>
    BigInt.asIntN(32, base + BigInt(countSetBits(BigInt.asUintN(laneCount, mask)))),
  );
}

function testAddressSpace(args: readonly RuntimeValue[], addressSpace: number): RuntimeValue {
  return mapLanes(args, (pointer) => fromBoolean(isInAddressSpace(Number(pointer), addressSpace)));
}

type StatefulIntrinsic = (
  state: ExecutionState,
  args: readonly RuntimeValue[],
  frame: CallFrame,
) => RuntimeValue | void;

const STATEFUL_INTRINSICS = new Map<string, StatefulIntrinsic>([
  ...["x", "y", "z"].flatMap((name, axis): [string, StatefulIntrinsic][] => [
    [`amdgcn.workitem.id.${name}`, ({ launch }) => BigInt(launch.getWorkItemId(axis))],
    [`amdgcn.workgroup.id.${name}`, ({ launch }) => BigInt(launch.getWorkgroupId(axis))],
  ]),
  ["amdgcn.implicitarg.ptr", ({ launch, memory }) => launch.createParameterBlock(memory, "implicitarg")],
  ["amdgcn.dispatch.ptr", ({ launch, memory }) => launch.createParameterBlock(memory, "dispatch")],
  ["amdgcn.wavefrontsize", ({ wavefrontSize }) => BigInt(wavefrontSize)],
  ["amdgcn.mbcnt.lo", (state, args) => countLowerLanes(state, args, 0)],
  ["amdgcn.mbcnt.hi", (state, args) => countLowerLanes(state, args, 32)],
  ["amdgcn.is.shared", (_, args) => testAddressSpace(args, AddressSpace.Local)],
  ["amdgcn.is.private", (_, args) => testAddressSpace(args, AddressSpace.Private)],
  ["assume", (_, [condition]) => (condition ? undefined : stopExecution("undefined-behavior", "a false assumption"))],
  ["trap", () => stopExecution("trapped", "llvm.trap")],
  // Their results depend on the optimizer.
  ["is.constant", () => undefined],
  ["objectsize", () => undefined],
]);

export function callDeclaration(
  state: ExecutionState,
  frame: CallFrame,
  callee: GlobalFunction,
  args: readonly RuntimeValue[],
): RuntimeValue {
  const { name, kind, evaluate } = getCalleeInfo(callee);
  if (name === "") return callUnknownFunction(state, frame, callee.name, args);
  if (kind === "marker") return 0n;
  if (kind === "copy" || kind === "fill") {
    callMemoryIntrinsic(state, frame, args, kind === "fill");
    return undefined;
  }
  const { body, instruction } = frame;
  if (evaluate) {
    const sourceType = body.getValueType(body.operand(instruction, 0) as Value);
    return evaluate({
      module: state.module,
      args,
      type: body.type(instruction),
      sourceType,
      flags: body.flags(instruction),
    });
  }
  const execute = STATEFUL_INTRINSICS.get(name);
  if (execute) return execute(state, args, frame) as RuntimeValue;
  if (kind === "barrier") state.memory.synchronize();
  // LLVM can fold a target-independent intrinsic, so its result is not arbitrary.
  const isFoldable = !name.startsWith("amdgcn.") && args.length > 0 && !hasSideEffects(state.module, body, instruction);
  return isFoldable ? undefined : callUnknownFunction(state, frame, callee.name, args);
}
