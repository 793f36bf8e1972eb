// PointerMayBeCaptured
import {
  type Body,
  findAttribute,
  Flag,
  getCalledFunction,
  getUseLists,
  hasAttribute,
  type Instruction,
  isDefinedFunction,
  isInterposable,
  type Module,
  Op,
} from "@lto-sim/ir";

const DERIVING_OPS: readonly Op[] = [Op.GetElementPtr, Op.AddrSpaceCast, Op.Select, Op.Phi];
const ACCESSING_OPS: readonly Op[] = [Op.Load, Op.Store, Op.AtomicRmw, Op.CmpXchg];

/** With `infersNoCapture`, a parameter is also `nocapture` if the optimizer can infer that from the callee's body. */
export function mayBeCaptured(module: Module, startBody: Body, start: Instruction, infersNoCapture: boolean): boolean {
  const visited = new Map<Body, Set<Instruction>>();
  const worklist: [Body, Instruction][] = [];
  const enqueuePointer = (body: Body, pointer: Instruction): false => {
    const visitedInBody = visited.get(body) ?? new Set();
    if (!visitedInBody.has(pointer)) worklist.push([body, pointer]);
    visited.set(body, visitedInBody.add(pointer));
    return false;
  };
  const isCapturingUse = (body: Body, user: Instruction, index: number): boolean => {
    const op = body.op(user);
    if (DERIVING_OPS.includes(op)) return enqueuePointer(body, user);
    if (ACCESSING_OPS.includes(op))
      return index !== Number(op === Op.Store) || (body.flags(user) & Flag.Volatile) !== 0;
    if (op !== Op.Call) return true;
    const callee = getCalledFunction(module, body, user);
    const isDeclaredSafe = [body.getCallSite(user).attributes, callee?.attributes].some((list) => {
      const attribute = findAttribute(list?.parameters[index], "captures");
      return attribute?.kind === "integer" && Number(attribute.value) === 0;
    });
    if (isDeclaredSafe || callee?.name.startsWith("llvm.lifetime.")) return false;
    const isOpaque =
      !isDefinedFunction(callee) || isInterposable(callee) || hasAttribute(callee.attributes.function, "optnone");
    return (
      !infersNoCapture ||
      isOpaque ||
      index >= callee.body().argumentCount ||
      enqueuePointer(callee.body(), index as Instruction)
    );
  };

  enqueuePointer(startBody, start);
  for (const [body, pointer] of worklist) {
    for (const user of getUseLists(body).get(pointer)) {
      if (body.getOperands(user).some((operand, index) => operand === pointer && isCapturingUse(body, user, index)))
        return true;
    }
  }
  return false;
}
