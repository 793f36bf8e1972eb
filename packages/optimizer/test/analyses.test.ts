// Checks ranges, known bits and dominators against brute force on small random cases.
import { type Body, Context, type Instruction, IntegerPredicate, Op, readModule } from "@lto-sim/ir";
import { SeededRandom } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { ControlFlowGraph } from "../src/analysis/cfg.ts";
import { compareIntegers, evaluateIntegerOp } from "../src/analysis/constant-arithmetic.ts";
import { computeBinaryRange, makeExactICmpRegion, type Range } from "../src/analysis/constant-range.ts";
import { NO_BLOCK } from "../src/analysis/dominators.ts";
import { computeKnownBits } from "../src/analysis/known-bits.ts";

const BITS = 5;
const makeIndices = (count: number) => Array.from({ length: count }, (_, index) => index);
const VALUES = makeIndices(2 ** BITS).map((value) => value - 2 ** (BITS - 1));

const containsValue = (range: Range, value: number) => range.some(([low, high]) => low <= value && value <= high);

function evaluateOp(op: Op, left: number, right: number): number | undefined {
  const result = evaluateIntegerOp(op, BigInt(left), BigInt(right), BITS);
  return result === undefined ? undefined : Number(BigInt.asIntN(BITS, result));
}

function parseBody(lines: readonly string[]): Body {
  const module = readModule(Buffer.from(lines.join("\n")), new Context(), { file: "case.ll" });
  return module.getDefinedFunctions()[0]!.body();
}

test.each(Object.entries(IntegerPredicate))("the range that satisfies %s is exact", (_, predicate) => {
  for (const bound of VALUES) {
    const range = makeExactICmpRegion(predicate, bound, BITS);
    expect(VALUES.filter((value) => containsValue(range, value))).toEqual(
      VALUES.filter((value) => compareIntegers(predicate, BigInt(value), BigInt(bound), BITS)),
    );
  }
});

const OPERATIONS = [
  "Add",
  "Sub",
  "Mul",
  "UDiv",
  "SDiv",
  "URem",
  "SRem",
  "Shl",
  "LShr",
  "AShr",
  "And",
  "Or",
  "Xor",
] as const;

test.each(OPERATIONS)("the range of %s contains every result", (name) => {
  const random = new SeededRandom(Op[name]);
  const pickRange = (): Range | undefined => {
    const low = random.pickItem(VALUES);
    const interval: Range = [[low, Math.min(low + random.nextInteger(0, 9), VALUES.at(-1)!)]];
    return random.pickItem([
      undefined,
      interval,
      interval,
      makeExactICmpRegion(random.pickItem(Object.values(IntegerPredicate)), low, BITS),
    ]);
  };
  const listValues = (range: Range | undefined) => VALUES.filter((value) => !range || containsValue(range, value));
  for (let round = 0; round < 300; round++) {
    const [left, right] = [pickRange(), pickRange()];
    const range = computeBinaryRange(Op[name], left, right, BITS, true);
    const results = listValues(left).flatMap((first) =>
      listValues(right).flatMap((second) => evaluateOp(Op[name], first, second) ?? []),
    );
    expect({ left, right, outside: results.filter((result) => range && !containsValue(range, result)) }).toEqual({
      left,
      right,
      outside: [],
    });
  }
});

test("known bits hold for every input", () => {
  const random = new SeededRandom(1);
  let knownCount = 0;
  for (let round = 0; round < 400; round++) {
    const steps = makeIndices(4).map((index) => ({
      name: random.pickItem(["Add", "Sub", "Mul", "Shl", "And", "Or", "Xor"] as const),
      left: random.nextInteger(0, index),
      right: random.nextBoolean(0.4) ? random.nextInteger(0, index) : undefined,
      constant: random.nextInteger(0, 4),
    }));
    const body = parseBody([
      "define void @f(i5 %v0) {",
      ...steps.map(
        ({ name, left, right, constant }, index) =>
          `%v${index + 1} = ${name.toLowerCase()} i5 %v${left}, ${right === undefined ? constant : `%v${right}`}`,
      ),
      "ret void\n}",
    ]);
    const { zeros, ones } = computeKnownBits(body, (body.size - 2) as Instruction);
    knownCount += Number(((zeros | ones) & 31) !== 0);
    for (const input of VALUES) {
      const values = [input];
      for (const { name, left, right, constant } of steps)
        values.push(evaluateOp(Op[name], values[left]!, right === undefined ? constant : values[right]!) ?? 0);
      const result = values.at(-1)!;
      expect(((result & zeros) | (~result & ones)) & 31).toBe(0);
    }
  }
  expect(knownCount).toBeGreaterThan(100);
});

test("dominators and post-dominators match reachability with the block removed", () => {
  const random = new SeededRandom(2);
  for (let round = 0; round < 200; round++) {
    const count = random.nextInteger(2, 9);
    const blocks = makeIndices(count);
    const edges = blocks.map(() => random.generateList(0, 2, () => random.nextInteger(1, count - 1)));
    const formatTerminator = ([first, second]: number[]) =>
      first === undefined
        ? "ret void"
        : second === undefined
          ? `br label %b${first}`
          : `br i1 %c, label %b${first}, label %b${second}`;
    const cfg = new ControlFlowGraph(
      parseBody(["define void @f(i1 %c) {", ...edges.map((to, block) => `b${block}:\n${formatTerminator(to)}`), "}"]),
    );
    const findReachable = (start: number, removed: number): number[] => {
      const found = new Set(start === removed ? [] : [start]);
      for (const block of found) for (const next of edges[block]!) if (next !== removed) found.add(next);
      return [...found];
    };
    const exits = cfg.order.filter((block) => edges[block]!.length === 0);
    const reachesExit = (start: number, removed: number) =>
      findReachable(start, removed).some((block) => exits.includes(block));
    const postDominators = cfg.computeImmediatePostDominators(exits);
    for (const block of cfg.order) {
      expect(blocks.filter((other) => cfg.dominates(other, block))).toEqual(
        blocks.filter((other) => !findReachable(0, other).includes(block)),
      );
      expect(postDominators[block] !== NO_BLOCK).toBe(reachesExit(block, NO_BLOCK));
      if (postDominators[block] === NO_BLOCK) continue;
      const chain: number[] = [];
      for (let join = block; join !== count; join = postDominators[join]!) chain.push(join);
      expect(chain.sort((left, right) => left - right)).toEqual(blocks.filter((other) => !reachesExit(block, other)));
    }
  }
});
