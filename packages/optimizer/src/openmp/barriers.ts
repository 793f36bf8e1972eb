// AAExecutionDomain::manifest: removes a barrier or fence if no thread can have accessed shared memory since the last
// aligned barrier. This removes most barriers of the inlined runtime.
import {
  AddressSpace,
  type Body,
  BodyEditor,
  type DefinedFunction,
  getReferences,
  getUseLists,
  type Instruction,
  isCall,
  isKernel,
  type Module,
  Op,
} from "@lto-sim/ir";
import { getCfg } from "../analysis/cfg.ts";
import { PointerAnalysis } from "../analysis/pointer-analysis.ts";
import type { CallPropertyCache } from "./call-properties.ts";

export function removeRedundantBarriers(module: Module, calls: CallPropertyCache, fn: DefinedFunction): Body {
  const body = fn.body();
  const isBarrier = (id: Instruction) => body.op(id) === Op.Call && calls.getProperties(body, id).isAlignedBarrier;
  const isAssumption = (id: Instruction) => body.op(id) === Op.Call && calls.getProperties(body, id).isAssumption;
  const candidates = [
    ...body.findByOpcode(Op.Fence),
    ...getReferences(body).calls.filter((id) => isBarrier(id) || isAssumption(id)),
  ];
  if (candidates.length === 0) return body;
  const flow = getCfg(body);
  const pointerAnalysis = new PointerAnalysis(module, body);
  const users = getUseLists(body);
  const getSoleUser = (id: Instruction) => users.getSingleUse(id) ?? id;
  const mayAccessSharedMemory = (id: Instruction): boolean => {
    const op = body.op(id);
    if (isCall(op)) {
      const { isAlignedBarrier, isAssumeLike, memoryEffects, isNoSync } = calls.getProperties(body, id);
      return !isAlignedBarrier && !isAssumeLike && (memoryEffects !== 0 || !isNoSync);
    }
    if (op !== Op.Load && op !== Op.Store) return op === Op.AtomicRmw || op === Op.CmpXchg;
    const pointer = body.operand(id, Number(op === Op.Store));
    if (module.context.types.getAddressSpace(body.getValueType(pointer)) === AddressSpace.Constant) return false;
    return (
      !pointerAnalysis.isAlloca(pointerAnalysis.decomposePointer(pointer).object) &&
      !isAssumption(getSoleUser(getSoleUser(id)))
    );
  };

  const followsSharedAccess = new Uint8Array(body.size);
  const markSuccessors = (start: Instruction): void => {
    const pending = [start];
    for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
      const block = flow.getBlock(id);
      for (const last = flow.terminator(block); !followsSharedAccess[id]; id++) {
        followsSharedAccess[id] = 1;
        if (isBarrier(id)) break;
        if (id < last) continue;
        for (const next of flow.successors[block] ?? []) pending.push(flow.label(next));
        break;
      }
    }
  };
  if (!isKernel(fn)) markSuccessors(body.entry);
  for (let id = body.entry; id < body.size; id++)
    if (!followsSharedAccess[id] && mayAccessSharedMemory(id)) markSuccessors(id);

  const redundant = candidates.filter((id) => !followsSharedAccess[id]);
  if (redundant.length === 0) return body;
  const editor = new BodyEditor(body);
  for (const id of redundant) editor.erase(id);
  return editor.finish();
}
