// Checks that copying a callee's reachable blocks gives valid IR with the result of the original, on random graphs.
import { type Body, Context, type Instruction, isConstant, Op, readModule, verifyBody } from "@lto-sim/ir";
import { SeededRandom } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { getSuccessorIndex } from "../src/analysis/taken-successor.ts";
import { copyReachableBlocks } from "../src/inline/reachable-blocks.ts";

const BLOCK_COUNT = 12;

/** An acyclic function of `%known` and `%unknown`, whose last block returns a phi of its predecessors' numbers. */
function generateFunction(random: SeededRandom): string {
  const exitInputs: string[] = [];
  const blocks = Array.from({ length: BLOCK_COUNT }, (_, block) => {
    const pickLabel = () => {
      const target = random.nextInteger(block + 1, Math.min(block + 3, BLOCK_COUNT));
      if (target === BLOCK_COUNT) exitInputs.push(`[${block}, %b${block}]`);
      return `label %b${target}`;
    };
    const argument = random.pickItem(["%known", "%known", "%unknown"]);
    return random.nextBoolean(0.3)
      ? `b${block}: switch i32 ${argument}, ${pickLabel()} [i32 0, ${pickLabel()} i32 1, ${pickLabel()}]`
      : `b${block}: %c${block} = icmp eq i32 ${argument}, ${random.nextInteger(0, 2)}
         br i1 %c${block}, ${pickLabel()}, ${pickLabel()}`;
  });
  return `define i32 @f(i32 %known, i32 %unknown) {
    ${blocks.join("\n")}
    b${BLOCK_COUNT}: %result = phi i32 ${exitInputs.join()}
    ret i32 %result
  }`;
}

function evaluateFunction(body: Body, args: readonly number[]): number {
  const values = [...args];
  const getValue = (user: Instruction, index: number) => {
    const operand = body.operand(user, index);
    return isConstant(operand) ? body.getIntegerValue(operand)! : values[operand];
  };
  for (let id = body.entry, label = id, predecessor = id; ; id++) {
    const op = body.op(id);
    if (op === Op.Ret) return getValue(id, 0);
    if (op === Op.ICmp) values[id] = Number(getValue(id, 0) === getValue(id, 1));
    else if (op === Op.Phi) values[id] = getValue(id, body.getOperands(id).indexOf(predecessor) - 1);
    else if (op !== Op.Label) {
      const successors = body.successors(id);
      predecessor = label;
      id = label = successors[successors.length === 1 ? 0 : getSuccessorIndex(body, id, getValue(id, 0))];
    }
  }
}

test("the copy is valid, smaller, and returns the same values", () => {
  const random = new SeededRandom(1);
  let [originalSize, copiedSize] = [0, 0];
  for (let run = 0; run < 200; run++) {
    const module = readModule(Buffer.from(generateFunction(random)), new Context(), { file: "case.ll" });
    const [fn] = module.getDefinedFunctions();
    const body = fn.body();
    const known = random.nextInteger(0, 2);
    const copy = copyReachableBlocks(module, body, [module.context.constants.i32(known), body.entry]);
    expect(verifyBody(copy, module.context.types.signature(fn.valueType))).toBeUndefined();
    for (const unknown of [0, 1, 2])
      expect(evaluateFunction(copy, [known, unknown])).toBe(evaluateFunction(body, [known, unknown]));
    originalSize += body.size;
    copiedSize += copy.size;
  }
  expect(copiedSize).toBeLessThan(originalSize * 0.75);
});
