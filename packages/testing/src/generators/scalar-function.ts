// Generates one function that exercises the scalar passes: integer arithmetic, comparisons, counted loops, and
// overlapping accesses of different types to two allocas. Its behavior is defined for most arguments.
import { SeededRandom } from "./seeded-random.ts";

const ALLOCA_BYTES = 16;
const ALLOCAS = ["%first", "%second"];
const CONSTANTS = [0, 1, 2, 3, 4, 7, 8, 31, 64, -1, -5];
const PREDICATES = ["eq", "ne", "slt", "sgt", "sle", "ult", "ugt", "uge"];
/** The size of each accessed type, and the casts that convert an `i64` to it and back. */
const ACCESS_TYPES = [
  { type: "i8", bytes: 1, casts: ["trunc", "zext"] },
  { type: "i16", bytes: 2, casts: ["trunc", "sext"] },
  { type: "i32", bytes: 4, casts: ["trunc", "zext"] },
  { type: "i64", bytes: 8, casts: ["bitcast", "bitcast"] },
  { type: "<2 x i32>", bytes: 8, casts: ["bitcast", "bitcast"] },
  { type: "<4 x i16>", bytes: 8, casts: ["bitcast", "bitcast"] },
] as const;

class ScalarFunctionGenerator {
  readonly lines: string[] = [];
  readonly #random: SeededRandom;
  /** The `i32` values that dominate the current position. */
  #values = ["%x", "%y"];
  #block = "entry";
  #nameCount = 0;

  constructor(random: SeededRandom) {
    this.#random = random;
  }

  emitStatements(depth: number): void {
    for (let count = this.#random.nextInteger(2, 6); count > 0; count--) {
      const nested = depth > 0 ? 2 : 0;
      const weights = { arithmetic: 6, select: 2, store: 2, load: 2, intrinsic: 1, branch: nested, loop: nested };
      const kind = this.#random.pickWeighted(weights);
      if (kind === "arithmetic") this.#emitArithmetic();
      else if (kind === "select")
        this.#addValue(`select i1 ${this.#emitCondition()}, i32 ${this.#pickOperand()}, i32 ${this.#pickOperand()}`);
      else if (kind === "intrinsic") this.#emitMemoryIntrinsic();
      else if (kind === "branch") this.#emitBranch(depth - 1);
      else if (kind === "loop") this.#emitLoop(depth - 1);
      else this.#emitAccess(kind);
    }
    this.lines.push(`call void @observe(i32 ${this.#pickValue()})`);
  }

  #createName(): string {
    return `v${this.#nameCount++}`;
  }

  #emitInstruction(text: string): string {
    const name = `%${this.#createName()}`;
    this.lines.push(`${name} = ${text}`);
    return name;
  }

  #addValue(text: string): void {
    this.#values.push(this.#emitInstruction(text));
  }

  #startBlock(label: string): void {
    this.lines.push(`${label}:`);
    this.#block = label;
  }

  /** Prefers recent values, so that the instructions form chains. */
  #pickValue(): string {
    return this.#random.pickItem(this.#values.slice(-3));
  }

  #pickOperand(): string {
    return this.#random.nextBoolean(0.6) ? String(this.#random.pickItem(CONSTANTS)) : this.#pickValue();
  }

  #emitCondition(): string {
    return this.#emitInstruction(
      `icmp ${this.#random.pickItem(PREDICATES)} i32 ${this.#pickValue()}, ${this.#pickOperand()}`,
    );
  }

  #emitArithmetic(): void {
    const random = this.#random;
    const isTotal = random.nextBoolean(0.5);
    const op = isTotal
      ? random.pickItem(["add", "add nsw", "sub", "mul", "mul nsw", "and", "and", "or", "xor"])
      : random.pickItem(["shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"]);
    this.#addValue(
      `${op} i32 ${this.#pickValue()}, ${isTotal ? this.#pickOperand() : random.pickItem([1, 2, 3, 4, 28])}`,
    );
  }

  #emitAddress(alloca: string, bytes: number): string {
    const offset = this.#random.nextInteger(0, Math.floor(ALLOCA_BYTES / bytes) - 1) * bytes;
    return this.#emitInstruction(`getelementptr inbounds i8, ptr addrspace(5) ${alloca}, i32 ${offset}`);
  }

  #emitAccess(kind: "load" | "store"): void {
    const { type, bytes, casts } = this.#random.pickItem(ACCESS_TYPES);
    const address = `ptr addrspace(5) ${this.#emitAddress(this.#random.pickItem(ALLOCAS), bytes)}, align 1`;
    if (kind === "store") {
      const wide = this.#emitInstruction(`sext i32 ${this.#pickValue()} to i64`);
      this.lines.push(`store ${type} ${this.#emitInstruction(`${casts[0]} i64 ${wide} to ${type}`)}, ${address}`);
    } else {
      const loaded = this.#emitInstruction(`load ${type}, ${address}`);
      this.#addValue(`trunc i64 ${this.#emitInstruction(`${casts[1]} ${type} ${loaded} to i64`)} to i32`);
    }
  }

  #emitMemoryIntrinsic(): void {
    const random = this.#random;
    const bytes = random.pickItem([2, 3, 4, 6, 16]);
    const [destination, source] = (random.nextBoolean(0.5) ? ALLOCAS : ALLOCAS.toReversed()).map(
      (alloca) => `ptr addrspace(5) ${this.#emitAddress(alloca, bytes)}`,
    );
    const [name, content] = random.nextBoolean(0.5)
      ? ["memcpy.p5.p5", source]
      : ["memset.p5", `i8 ${random.pickItem(CONSTANTS)}`];
    this.lines.push(`call void @llvm.${name}.i32(${destination}, ${content}, i32 ${bytes}, i1 false)`);
  }

  #emitBranch(depth: number): void {
    const [taken, join, head, values] = [this.#createName(), this.#createName(), this.#block, [...this.#values]];
    const skipped = this.#pickOperand();
    this.lines.push(`br i1 ${this.#emitCondition()}, label %${taken}, label %${join}`);
    this.#startBlock(taken);
    this.emitStatements(depth);
    const phi = `phi i32 [ ${skipped}, %${head} ], [ ${this.#pickValue()}, %${this.#block} ]`;
    this.lines.push(`br label %${join}`);
    this.#startBlock(join);
    this.#values = values;
    this.#addValue(phi);
  }

  /** The loop carries a counter and one other value, and later code may use any value of its body. */
  #emitLoop(depth: number): void {
    const random = this.#random;
    const [header, exit, counter, carried] = Array.from({ length: 4 }, () => this.#createName()) as [
      string,
      string,
      string,
      string,
    ];
    const emitSmallValue = () =>
      random.nextBoolean(0.6)
        ? random.nextInteger(1, 5)
        : this.#emitInstruction(`or i32 ${this.#emitInstruction(`and i32 ${this.#pickValue()}, 6`)}, 1`);
    const limit = emitSmallValue();
    const { start, step, test } = random.pickItem([
      { start: 0, step: `add nuw nsw i32 %${counter}, 1`, test: `ne i32 NEXT, ${limit}` },
      { start: -2, step: `add i32 %${counter}, 2`, test: `slt i32 NEXT, ${limit}` },
      { start: 1, step: `add i32 %${counter}, 3`, test: `ult i32 NEXT, ${limit}` },
      { start: limit, step: `lshr i32 %${counter}, 1`, test: "ne i32 NEXT, 0" },
    ]);
    const [predecessor, initial] = [this.#block, this.#pickOperand()];
    this.lines.push(`br label %${header}`);
    this.#startBlock(header);
    const phiIndex = this.lines.length;
    this.#values.push(`%${carried}`, `%${counter}`);
    this.emitStatements(depth);
    const next = this.#emitInstruction(step);
    const condition = this.#emitInstruction(`icmp ${test.replace("NEXT", next)}`);
    this.lines.push(`br i1 ${condition}, label %${header}, label %${exit}`);
    const formatPhi = (name: string, first: string | number, later: string) =>
      `%${name} = phi i32 [ ${first}, %${predecessor} ], [ ${later}, %${this.#block} ]`;
    this.lines.splice(phiIndex, 0, formatPhi(counter, start, next), formatPhi(carried, initial, this.#pickValue()));
    this.#startBlock(exit);
  }
}

/** Returns a module as text. Its function `@function` passes its results to the declaration `@observe`. */
export function generateScalarFunction(seed: number): string {
  const generator = new ScalarFunctionGenerator(new SeededRandom(seed));
  generator.emitStatements(2);
  return [
    "declare void @observe(i32 noundef) memory(inaccessiblemem: readwrite)",
    "declare void @llvm.memset.p5.i32(ptr addrspace(5), i8, i32, i1)",
    "declare void @llvm.memcpy.p5.p5.i32(ptr addrspace(5), ptr addrspace(5), i32, i1)",
    "define void @function(i32 %x, i32 %y) {",
    "entry:",
    ...ALLOCAS.map((alloca) => `${alloca} = alloca [${ALLOCA_BYTES} x i8], addrspace(5)`),
    `store [2 x i64] [i64 -2, i64 72623859790382856], ptr addrspace(5) ${ALLOCAS[0]}, align 1`,
    `call void @llvm.memset.p5.i32(ptr addrspace(5) ${ALLOCAS[1]}, i8 0, i32 ${ALLOCA_BYTES}, i1 false)`,
    ...generator.lines,
    "ret void",
    "}",
  ].join("\n");
}
