// Attributor::manifestAttributes: applies the analysis results to one function.
import {
  BodyEditor,
  getElement,
  type Instruction,
  isConstant,
  Op,
  type Value,
  withFunctionAttribute,
} from "@lto-sim/ir";
import type { ControlFlowGraph } from "../analysis/cfg.ts";
import { promoteIndirectCall } from "../utils/call-promotion-utils.ts";
import { getSuccessorIndex } from "../analysis/taken-successor.ts";
import type { Attributor } from "./attributor.ts";
import { findForwardedValue } from "./forwarding.ts";
import type { InstructionLiveness } from "./instruction-liveness.ts";
import { isEnumerated, isTracked } from "./potential-values.ts";
import type { Call, FunctionState } from "./program-graph.ts";

export function manifestFunction(
  attributor: Attributor,
  liveness: InstructionLiveness,
  functionState: FunctionState,
): BodyEditor {
  const { body, flow } = functionState;
  const editor = new BodyEditor(body);
  if (functionState.isOptNone) return editor;
  for (let argument = 0 as Instruction; argument < body.entry; argument++) {
    const constant = liveness.getConstant(functionState, argument);
    if (constant !== undefined) editor.replaceAllUses(argument, constant);
  }
  for (let block = 0; block < flow.blockCount; block++) {
    if (functionState.isLiveBlock(block)) {
      manifestBlock(liveness, editor, functionState, block);
      removeDeadEdges(attributor, editor, functionState, block);
    } else eraseBlock(editor, flow, block);
  }
  for (const load of functionState.reads.keys()) {
    if (body.op(load) !== Op.Load || !editor.isLinked(load)) continue;
    const forwarded = findForwardedValue(attributor, functionState, load);
    if (forwarded === undefined) continue;
    editor.replaceAllUses(load, forwarded);
    editor.erase(load);
  }
  for (const store of functionState.stores)
    if (!editor.isLinked(store)) retainStoreAddress(editor, functionState, store);
  if (!functionState.isKernel) {
    for (const load of functionState.reads.keys())
      if (body.op(load) === Op.Load && editor.isLinked(load))
        castLoadedPointer(attributor, editor, functionState, load);
  }
  for (const block of functionState.liveBlocks) {
    for (let phi = flow.firstInstruction(block); body.op(phi) === Op.Phi; phi++)
      if (editor.isLinked(phi)) removeDeadPhiInputs(editor, functionState, phi);
  }
  for (const call of functionState.calls.values()) {
    if (!editor.isLinked(call.instruction)) continue;
    if (call.properties.directCallee) dropUnusedArguments(liveness, editor, call);
    else if (call.targets.length > 0 && !call.isOpaque) {
      const targets = call.targets.map(({ fn }) => fn);
      promoteIndirectCall(attributor.module, editor, call.instruction, targets);
    }
  }
  return editor;
}

/**
 * AAAssumptionInfoCallSite: in the functions that AAKernelInfo visits, each call inherits its caller's assumptions. So
 * the intrinsic in an aligned barrier stays aligned after inlining.
 */
export function inheritAssumptions(editor: BodyEditor, { fn, calls }: FunctionState): void {
  const assumptions = fn.attributes.function.find(({ kind, name }) => kind === "string" && name === "llvm.assume");
  if (!assumptions) return;
  for (const { instruction, properties } of calls.values()) {
    if (!properties.isIntrinsic) continue;
    const site = editor.getCallSite(instruction);
    const attributes = withFunctionAttribute(site.attributes, assumptions);
    editor.setDetail(instruction, editor.context.callSites.add({ ...site, attributes }));
  }
}

function eraseBlock(editor: BodyEditor, flow: ControlFlowGraph, block: number): void {
  for (let id = flow.label(block), last = flow.terminator(block); id <= last; id++) editor.erase(id);
}

/** Replaces the constant values of `block`, and erases the instructions that are not needed. */
function manifestBlock(
  liveness: InstructionLiveness,
  editor: BodyEditor,
  functionState: FunctionState,
  block: number,
): void {
  const { flow } = functionState;
  const needed = liveness.getNeededFlags(functionState);
  for (let id = flow.firstInstruction(block), end = flow.terminator(block); id < end; id++) {
    const constant = liveness.getConstant(functionState, id);
    if (constant !== undefined) editor.replaceAllUses(id, constant);
    if (needed[id] === 0) editor.erase(id);
  }
}

/**
 * Attributor::cleanupIR erases a dead store but not its address, which keeps the LDS allocated unless a later pass
 * removes it.
 */
function retainStoreAddress(editor: BodyEditor, { body, flow }: FunctionState, store: Instruction): void {
  const address = body.operand(store, 1);
  if (isConstant(address) || body.op(address) !== Op.GetElementPtr || editor.isLinked(address)) return;
  if (isConstant(editor.operand(address, 0))) editor.moveBefore(flow.terminator(flow.getBlock(address)), address);
}

/**
 * AAAddressSpace: a flat pointer that only points to the stack is cast to the stack's address space. That is modelled
 * only for a parameter, which the cast hides from argpromotion.
 */
function castLoadedPointer(
  attributor: Attributor,
  editor: BodyEditor,
  functionState: FunctionState,
  instruction: Instruction,
): void {
  const { context, layout } = attributor.module;
  const pointer = editor.operand(instruction, 0);
  const base = !isConstant(pointer) && editor.op(pointer) === Op.GetElementPtr ? editor.operand(pointer, 0) : pointer;
  if (isConstant(base) || editor.op(base) !== Op.Argument || editor.type(base) !== context.types.pointer()) return;
  const potential = functionState.getPotentialValues(base);
  if (!isTracked(potential) || potential.pointers.some(({ object }) => object.isLds)) return;
  const type = context.types.pointer(layout.allocaAddressSpace);
  editor.setOperand(
    instruction,
    0,
    editor.insertBefore(instruction, { op: Op.AddrSpaceCast, type, operands: [pointer] }),
  );
}

function removeDeadEdges(
  attributor: Attributor,
  editor: BodyEditor,
  functionState: FunctionState,
  block: number,
): void {
  const { body, flow } = functionState;
  const instruction = flow.terminator(block);
  const op = body.op(instruction);
  const successors = functionState.getLiveSuccessors(block);
  if (op === Op.Br ? successors.length === flow.successors[block]?.length : op !== Op.Switch) return;
  const type = body.type(instruction);
  const [first, second] = successors;
  if (first === undefined) return editor.redefine(instruction, { op: Op.Unreachable, type });
  if (second === undefined) return editor.redefine(instruction, { op: Op.Br, type, operands: [flow.label(first)] });
  const tested = attributor.getPotentialValues(functionState, body.operand(instruction, 0));
  const values = tested.constants.flatMap((constant) => body.getIntegerValue(constant) ?? []);
  if (!isEnumerated(tested) || values.length < tested.constants.length) return;
  // The default destination has index 0. If it is dead, the first live case replaces it.
  const positions = [...new Set(values.map((value) => getSuccessorIndex(body, instruction, value)))].sort(
    (left, right) => left - right,
  );
  const cases = positions.flatMap((position) => [
    body.operand(instruction, 2 * position),
    body.operand(instruction, 2 * position + 1),
  ]);
  editor.setOperands(instruction, cases.with(0, body.operand(instruction, 0)));
}

/** A phi needs one input per remaining edge, and a switch may have several edges to one block. */
function removeDeadPhiInputs(editor: BodyEditor, functionState: FunctionState, phi: Instruction): void {
  const { body, flow } = functionState;
  const block = flow.getBlock(phi);
  const predecessors = functionState.getLivePredecessors(block);
  if (predecessors.length > 1 && body.getOperandCount(phi) === 2 * predecessors.length) return;
  const inputs = new Map<Value, Value>();
  for (let index = 0; index < body.getOperandCount(phi); index += 2)
    inputs.set(body.operand(phi, index + 1), body.operand(phi, index));
  const operands = predecessors.flatMap((from) => {
    const edges = editor.successors(flow.terminator(from)).filter((to) => to === flow.label(block));
    return edges.flatMap(() => [inputs.get(flow.label(from)) as Value, flow.label(from)]);
  });
  editor.setOperands(phi, operands);
  if (operands.length > 2 || editor.resolve(getElement(operands, 0)) === phi) return;
  editor.replaceAllUses(phi, getElement(operands, 0));
  editor.erase(phi);
}

function dropUnusedArguments(liveness: InstructionLiveness, editor: BodyEditor, call: Call): void {
  for (let index = 0, count = editor.getCallArgumentCount(call.instruction); index < count; index++) {
    const argument = editor.operand(call.instruction, index);
    const isAddress = isConstant(argument) && editor.context.constants.referencesSymbol(argument);
    if (isAddress && !liveness.usesArgument(call, index)) {
      editor.setOperand(call.instruction, index, editor.context.constants.poison(editor.getValueType(argument)));
    }
  }
}
