// Generates a random function body. An accumulator passes through every statement and is stored or returned, so the
// optimizer can only remove code that it proves dead.
import {
  type FunctionTable,
  isVisible,
  type LdsVariable,
  type Program,
  type ProgramFunction,
  type ProgramSymbol,
  type Setting,
} from "./program.ts";
import type { SeededRandom } from "./seeded-random.ts";

export interface Body {
  readonly lines: readonly string[];
  readonly referenced: ReadonlySet<ProgramSymbol>;
}

/** The body may reference the local symbols of `module`. If `module` is undefined, it is valid in every module. */
export function generateBody(
  random: SeededRandom,
  program: Program,
  fn: ProgramFunction,
  module: number | undefined,
): Body {
  return new BodyWriter(random, program, fn, module).writeBody();
}

export function formatAddressSpace(symbol: FunctionTable | Setting): string {
  return `addrspace(${symbol.constant ? 4 : 1})`;
}

const maxBranchDepth = 2;

class BodyWriter {
  readonly #random: SeededRandom;
  readonly #program: Program;
  readonly #function: ProgramFunction;
  readonly #module: number | undefined;
  readonly #lines: string[] = [];
  readonly #referenced = new Set<ProgramSymbol>();
  #value = "%x";
  #block = "entry";
  #nextName = 0;

  constructor(random: SeededRandom, program: Program, fn: ProgramFunction, module: number | undefined) {
    this.#random = random;
    this.#program = program;
    this.#function = fn;
    this.#module = module;
  }

  writeBody(): Body {
    const isKernel = this.#function.kind === "kernel";
    this.#startBlock("entry");
    if (isKernel) {
      this.#emitInstruction("%out = addrspacecast ptr addrspace(1) %buffer to ptr");
      this.#accumulateValue(this.#defineValue("call i32 @llvm.amdgcn.workitem.id.x()"));
    }
    this.#emitStatements(isKernel ? 5 : 4, 0);
    if (isKernel || this.#random.nextBoolean(0.4))
      this.#emitInstruction(`store i8 ${this.#emitLowByte()}, ptr %out, align 1`);
    this.#emitInstruction(isKernel ? "ret void" : `ret i32 ${this.#value}`);
    return { lines: this.#lines, referenced: this.#referenced };
  }

  #emitStatements(maxCount: number, depth: number): void {
    this.#random.generateList(1, maxCount, () => this.#emitStatement(depth));
  }

  #emitStatement(depth: number): void {
    const { hasRecursion, hasInlineAsm, hasFunctionPointers } = this.#program;
    const isKernel = this.#function.kind === "kernel";
    const statement = this.#random.pickWeighted({
      access: isKernel ? 8 : 16,
      call: isKernel ? 18 : 8,
      branch: depth < maxBranchDepth ? 6 : 0,
      arithmetic: 2,
      recursion: hasRecursion && !isKernel ? 3 : 0,
      tableCall: 2,
      selectedCall: hasFunctionPointers ? 0.7 : 0,
      asm: hasInlineAsm ? 2 : 0,
    });
    switch (statement) {
      case "access":
        return this.#withRandomSymbol(this.#program.variables, (variable) => this.#emitAccess(variable));
      case "call":
        return this.#withRandomSymbol(this.#getHigherRankFunctions(), (callee) => this.#emitCall(`@${callee.name}`));
      case "branch":
        return this.#emitConditional(this.#emitCondition(), () => this.#emitStatements(2, depth + 1));
      case "arithmetic":
        return this.#emitArithmetic();
      case "recursion":
        return this.#withRandomSymbol(this.#program.functions.slice(0, this.#function.rank + 1), (callee) =>
          this.#emitConditional(this.#defineValue(`icmp sgt i32 ${this.#value}, 100`), () =>
            this.#emitCall(`@${callee.name}`),
          ),
        );
      case "tableCall":
        return this.#withRandomSymbol(this.#getCallableTables(), (table) => this.#emitTableCall(table));
      case "selectedCall":
        return this.#emitSelectedCall();
      case "asm":
        return this.#emitInstruction('call void asm sideeffect "s_nop 0", ""()');
    }
  }

  #getHigherRankFunctions(): readonly ProgramFunction[] {
    return this.#program.functions.slice(this.#function.rank + 1);
  }

  #getCallableTables(): FunctionTable[] {
    const mayCall = ({ rank }: ProgramFunction) => this.#program.hasRecursion || rank > this.#function.rank;
    return this.#program.tables.filter(({ entries }) => entries.length > 0 && entries.every(mayCall));
  }

  #pickSymbol<Item extends ProgramSymbol>(symbols: readonly Item[]): Item | undefined {
    const visible = symbols.filter((symbol) => isVisible(symbol, this.#module));
    if (visible.length === 0) return undefined;
    const symbol = this.#random.pickItem(visible);
    this.#referenced.add(symbol);
    return symbol;
  }

  #withRandomSymbol<Item extends ProgramSymbol>(symbols: readonly Item[], use: (symbol: Item) => void): void {
    const symbol = this.#pickSymbol(symbols);
    if (symbol) use(symbol);
  }

  #emitAccess(variable: LdsVariable): void {
    const pointer = this.#emitPointer(variable);
    if (variable.accesses === "both" && this.#random.nextBoolean(0.1)) {
      return this.#accumulateByte(this.#defineValue(`atomicrmw add ${pointer}, i8 1 monotonic, align 1`));
    }
    const volatile = this.#random.nextBoolean(0.1) ? "volatile " : "";
    if (variable.accesses !== "loads")
      this.#emitInstruction(`store ${volatile}i8 ${this.#emitLowByte()}, ${pointer}, align 1`);
    if (variable.accesses === "stores") return;
    if (this.#random.nextBoolean(0.7)) this.#emitInstruction("call void @llvm.amdgcn.s.barrier()");
    this.#accumulateByte(this.#defineValue(`load ${volatile}i8, ${this.#emitPointer(variable)}, align 1`));
  }

  /** Returns a typed pointer operand to a random byte of the variable. */
  #emitPointer({ name, bytes }: LdsVariable): string {
    const base = `ptr addrspace(3) @${name}`;
    const flat = `ptr addrspacecast (${base} to ptr)`;
    const span = bytes || 64;
    const offset = this.#random.nextInteger(0, span - 1);
    const emitIndex = () => this.#defineValue(`urem i32 ${this.#value}, ${span}`);
    switch (
      this.#random.pickWeighted({ base: 2, indexed: 8, flatIndexed: 3, constant: 3, flatConstant: 2, integer: 0.5 })
    ) {
      case "base":
        return base;
      case "indexed":
        return `ptr addrspace(3) ${this.#defineValue(`getelementptr inbounds i8, ${base}, i32 ${emitIndex()}`)}`;
      case "flatIndexed":
        return `ptr ${this.#defineValue(`getelementptr inbounds i8, ${flat}, i32 ${emitIndex()}`)}`;
      case "constant":
        return `ptr addrspace(3) getelementptr inbounds (i8, ${base}, i32 ${offset})`;
      case "flatConstant":
        return `ptr getelementptr inbounds (i8, ${flat}, i64 ${offset})`;
      case "integer": {
        const address = this.#defineValue(`add i32 ptrtoint (${base} to i32), ${emitIndex()}`);
        return `ptr addrspace(3) ${this.#defineValue(`inttoptr i32 ${address} to ptr addrspace(3)`)}`;
      }
    }
  }

  #emitCall(callee: string): void {
    const passedVariable = this.#random.nextBoolean(0.12) ? this.#pickSymbol(this.#program.variables) : undefined;
    const out = passedVariable ? `addrspacecast (ptr addrspace(3) @${passedVariable.name} to ptr)` : "%out";
    const mode = this.#random.pickItem(["0", "1", "2", "%mode", "%mode", this.#value]);
    this.#accumulateValue(this.#defineValue(`call i32 ${callee}(ptr ${out}, i32 ${this.#value}, i32 ${mode})`));
  }

  #emitTableCall(table: FunctionTable): void {
    const count = table.entries.length;
    const index = this.#defineValue(
      `urem i32 ${this.#random.pickItem([this.#value, this.#value, "%mode", "1"])}, ${count}`,
    );
    const pointer = `ptr ${formatAddressSpace(table)}`;
    const slot = this.#defineValue(
      `getelementptr inbounds [${count} x ptr], ${pointer} @${table.name}, i32 0, i32 ${index}`,
    );
    this.#emitCall(this.#defineValue(`load ptr, ${pointer} ${slot}, align 8`));
  }

  #emitSelectedCall(): void {
    const first = this.#pickSymbol(this.#getHigherRankFunctions());
    const second = this.#pickSymbol(this.#getHigherRankFunctions());
    if (first && second)
      this.#emitCall(this.#defineValue(`select i1 ${this.#emitCondition()}, ptr @${first.name}, ptr @${second.name}`));
  }

  #emitCondition(): string {
    const setting = this.#random.nextBoolean(0.3) ? this.#pickSymbol(this.#program.settings) : undefined;
    const tested = setting
      ? this.#defineValue(`load i32, ptr ${formatAddressSpace(setting)} @${setting.name}, align 4`)
      : this.#random.pickItem(["%mode", "%mode", this.#value]);
    return this.#defineValue(
      `icmp ${this.#random.pickItem(["eq", "eq", "ne", "sgt"])} i32 ${tested}, ${this.#random.nextInteger(0, 2)}`,
    );
  }

  #emitConditional(condition: string, writeBranch: () => void): void {
    const [valueBefore, blockBefore] = [this.#value, this.#block];
    const label = this.#nextName++;
    this.#emitInstruction(`br i1 ${condition}, label %then${label}, label %join${label}`);
    this.#startBlock(`then${label}`);
    writeBranch();
    this.#emitInstruction(`br label %join${label}`);
    const incoming = `[ ${valueBefore}, %${blockBefore} ], [ ${this.#value}, %${this.#block} ]`;
    this.#startBlock(`join${label}`);
    this.#value = this.#defineValue(`phi i32 ${incoming}`);
  }

  /** Occasionally emits enough instructions to exceed the inline threshold. */
  #emitArithmetic(): void {
    this.#random.generateList(1, this.#random.nextBoolean(0.2) ? 300 : 12, () => {
      const shifted = this.#defineValue(`lshr i32 ${this.#value}, ${this.#random.nextInteger(1, 15)}`);
      const folded = this.#defineValue(`xor i32 ${shifted}, ${this.#value}`);
      this.#value = this.#defineValue(`mul i32 ${folded}, ${2 * this.#random.nextInteger(1, 5000) + 1}`);
    });
  }

  #emitLowByte(): string {
    return this.#defineValue(`trunc i32 ${this.#value} to i8`);
  }

  #accumulateByte(byte: string): void {
    this.#accumulateValue(this.#defineValue(`zext i8 ${byte} to i32`));
  }

  #accumulateValue(operand: string): void {
    this.#value = this.#defineValue(`add i32 ${this.#value}, ${operand}`);
  }

  #startBlock(label: string): void {
    this.#lines.push(`${label}:`);
    this.#block = label;
  }

  #defineValue(instruction: string): string {
    const name = `%t${this.#nextName++}`;
    this.#emitInstruction(`${name} = ${instruction}`);
    return name;
  }

  #emitInstruction(instruction: string): void {
    this.#lines.push(`  ${instruction}`);
  }
}
