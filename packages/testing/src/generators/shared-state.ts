// Generates a link of mostly independent kernels that communicate through variables, function tables and pointers.
// Every kernel terminates without undefined behaviour, and writes a checksum of what it observed to `%buffer`.
import { createTextInput, type JobFile } from "../llvm/inputs.ts";
import { formatModuleHeader } from "./link.ts";
import { SeededRandom } from "./seeded-random.ts";

interface ProgramSymbol {
  readonly name: string;
  readonly moduleIndex: number;
  readonly linkage: string;
}

interface Variable extends ProgramSymbol {
  /** The text between the linkage and the initializer. */
  readonly storage: string;
}

const LINKAGES = ["internal", "internal", "hidden", "hidden", "protected", "weak hidden", "weak_odr protected"];
const GLOBAL_POINTER = "ptr addrspace(1)";

class SharedStateProgram {
  readonly #random: SeededRandom;
  readonly #moduleCount: number;
  readonly #definitions: string[][];
  readonly #declarations: Set<string>[];
  readonly #counters: Variable[];
  readonly #constants: Variable[];
  readonly #pointers: Variable[];
  readonly #tiles: Variable[];
  readonly #helpers: ProgramSymbol[];
  readonly #tables: Variable[];
  readonly #used: string[][];

  constructor(seed: number) {
    const random = (this.#random = new SeededRandom(seed));
    this.#moduleCount = random.nextInteger(2, 4);
    this.#definitions = Array.from({ length: this.#moduleCount }, () => []);
    this.#declarations = this.#definitions.map(() => new Set());
    this.#used = this.#definitions.map(() => []);
    const createInteger = () => String(random.nextInteger(1, 99));
    this.#counters = random.generateList(2, 6, (index) =>
      this.#defineVariable(`counter${index}`, "addrspace(1) global i32", createInteger),
    );
    this.#constants = random.generateList(1, 3, (index) =>
      this.#defineVariable(`constant${index}`, "addrspace(1) constant i32", createInteger),
    );
    this.#pointers = random.generateList(1, 2, (index) =>
      this.#defineVariable(
        `pointer${index}`,
        `addrspace(1) global ${GLOBAL_POINTER}`,
        (moduleIndex) =>
          this.#referenceVariable(random, [...this.#counters, ...this.#constants], moduleIndex) ?? "null",
      ),
    );
    this.#tiles = random.generateList(0, 3, (index) =>
      this.#defineVariable(`tile${index}`, `addrspace(3) global [${random.nextInteger(2, 70)} x i32]`, () => "undef"),
    );
    this.#helpers = random.generateList(4, 10, (index) => this.#createSymbol(`helper${index}`));
    this.#tables = random.generateList(0, 2, (index) =>
      this.#defineVariable(
        `table${index}`,
        `addrspace(1) ${random.pickItem(["global", "constant"])} [2 x ptr]`,
        (moduleIndex) => `[${[0, 1].map(() => `ptr ${this.#referenceHelper(random, 0, moduleIndex)}`).join(", ")}]`,
      ),
    );
  }

  /** `edits` has one number for each edit, which selects the function whose body is generated anew. */
  format(edits: readonly number[]): JobFile[] {
    const kernels = this.#random.generateList(4, 10, (index): ProgramSymbol => ({
      ...this.#createSymbol(`kernel${index}`),
      linkage: this.#random.pickItem(["protected", "weak_odr protected"]),
    }));
    const hasConstructor = this.#random.nextBoolean(0.2);
    const functions = [...this.#helpers, ...kernels];
    functions.forEach((fn, index) => {
      const revision = edits.filter((edit) => edit % functions.length === index).length;
      this.#defineFunction(fn, index, new SeededRandom(this.#random.nextInteger(0, 2 ** 30) + revision));
    });
    if (hasConstructor) this.#defineConstructor();
    return this.#definitions.map((definitions, index) => {
      const name = `module${index}.ll`;
      const used = this.#used[index]!.map((variable) => `ptr addrspacecast (${GLOBAL_POINTER} ${variable} to ptr)`);
      const usedList = `@llvm.compiler.used = appending addrspace(1) global [${used.length} x ptr] [${used.join(", ")}], section "llvm.metadata"`;
      const lines = [...formatModuleHeader(name), ...this.#declarations[index]!, ...definitions];
      const attributes = 'attributes #0 = { nounwind "target-cpu"="gfx90a" }';
      return createTextInput(name, [...lines, ...(used.length > 0 ? [usedList] : []), attributes, ""].join("\n"));
    });
  }

  #createSymbol(name: string): ProgramSymbol {
    const moduleIndex = this.#random.nextInteger(0, this.#moduleCount - 1);
    return { name, moduleIndex, linkage: this.#random.pickItem(LINKAGES) };
  }

  #defineVariable(name: string, storage: string, createInitializer: (moduleIndex: number) => string): Variable {
    const symbol = this.#createSymbol(name);
    const { linkage, moduleIndex } = symbol;
    // As clang does for a variable that the host registers.
    const isRegistered = linkage.endsWith("protected") && storage.startsWith("addrspace(1)");
    if (isRegistered) this.#used[moduleIndex]!.push(`@${name}`);
    // Locals of different modules have the same name.
    const localName = `${name.replace(/\d+$/, "")}.${this.#definitions[moduleIndex]!.length}`;
    const variable = { ...symbol, name: linkage === "internal" ? localName : name, storage };
    this.#definitions[moduleIndex]!.push(
      `@${variable.name} = ${linkage} ${storage} ${createInitializer(moduleIndex)}, align 8`,
    );
    return variable;
  }

  #pickVisible<S extends ProgramSymbol>(
    random: SeededRandom,
    symbols: readonly S[],
    moduleIndex: number,
    formatDeclaration: (symbol: S, visibility: string) => string,
  ): string | undefined {
    const visible = symbols.filter((symbol) => symbol.linkage !== "internal" || symbol.moduleIndex === moduleIndex);
    if (visible.length === 0) return undefined;
    const symbol = random.pickItem(visible);
    if (symbol.moduleIndex !== moduleIndex) {
      this.#declarations[moduleIndex]!.add(formatDeclaration(symbol, symbol.linkage.split(" ").at(-1)!));
    }
    return `@${symbol.name}`;
  }

  #referenceVariable(random: SeededRandom, variables: readonly Variable[], moduleIndex: number): string | undefined {
    return this.#pickVisible(
      random,
      variables,
      moduleIndex,
      ({ name, storage }, visibility) => `@${name} = external ${visibility} ${storage}, align 8`,
    );
  }

  /** Selects a helper at `firstIndex` or later, so that no call is recursive. */
  #referenceHelper(random: SeededRandom, firstIndex: number, moduleIndex: number): string {
    const helpers = this.#helpers.slice(firstIndex);
    const name = this.#pickVisible(
      random,
      helpers,
      moduleIndex,
      ({ name }, visibility) => `declare ${visibility} i32 @${name}(i32) #0`,
    );
    if (name === undefined)
      this.#declarations[moduleIndex]!.add("define internal i32 @identity(i32 %x) #0 {\n  ret i32 %x\n}");
    return name ?? "@identity";
  }

  /** Returns instructions that compute `%r` from `%x`. A step whose variable is not visible contains "undefined". */
  #generateStep(random: SeededRandom, moduleIndex: number, index: number): string {
    const isKernel = index >= this.#helpers.length;
    const pickVariable = (variables: readonly Variable[]) => this.#referenceVariable(random, variables, moduleIndex);
    const pickHelper = () => this.#referenceHelper(random, isKernel ? 0 : index + 1, moduleIndex);
    const pickData = () => pickVariable([...this.#counters, ...this.#constants]);
    const getSlot = (tables: readonly Variable[]) =>
      `%i = and i32 %x, 1; %p = getelementptr ptr, ${GLOBAL_POINTER} ${pickVariable(tables)}, i32 %i`;
    const kernelWeight = Number(isKernel);
    const steps = {
      compute: () => `%r = mul i32 %x, ${2 * random.nextInteger(1, 500) + 1}`,
      call: () => `%r = call i32 ${pickHelper()}(i32 %x)`,
      read: () => `%r = load i32, ${GLOBAL_POINTER} ${pickData()}`,
      update: () => `%r = atomicrmw add ${GLOBAL_POINTER} ${pickVariable(this.#counters)}, i32 %x monotonic`,
      publish: () =>
        `store ${GLOBAL_POINTER} ${pickData()}, ${GLOBAL_POINTER} ${pickVariable(this.#pointers)}; %r = add i32 %x, 1`,
      compare: () =>
        `%p = load ${GLOBAL_POINTER}, ${GLOBAL_POINTER} ${pickVariable(this.#pointers)}; %c = icmp eq ${GLOBAL_POINTER} %p, ${pickData()}; %r = zext i1 %c to i32`,
      // The atomic load keeps the variable alive.
      tile: () =>
        `%i = and i32 %x, 1; %p = getelementptr i32, ptr addrspace(3) ${pickVariable(this.#tiles)}, i32 %i; store i32 %x, ptr addrspace(3) %p; %r = load i32, ptr addrspace(3) %p; %k = load atomic i32, ptr addrspace(3) %p seq_cst, align 4`,
      dispatch: () => `${getSlot(this.#tables)}; %f = load ptr, ${GLOBAL_POINTER} %p; %r = call i32 %f(i32 %x)`,
      install: () =>
        `${getSlot(this.#tables.filter(({ storage }) => storage.includes("global")))}; store ptr ${pickHelper()}, ${GLOBAL_POINTER} %p; %r = add i32 %x, 2`,
      identify: () =>
        `${getSlot(this.#tables)}; %f = load ptr, ${GLOBAL_POINTER} %p; %c = icmp eq ptr %f, ${pickHelper()}; %r = zext i1 %c to i32`,
    };
    const weights = { compute: 3, call: 4, read: 3, update: 4, publish: 1, compare: 2, tile: isKernel ? 2 : 0.7 };
    return steps[
      random.pickWeighted({ ...weights, dispatch: kernelWeight, install: kernelWeight, identify: kernelWeight })
    ]();
  }

  #defineFunction({ name, linkage, moduleIndex }: ProgramSymbol, index: number, random: SeededRandom): void {
    const steps = random
      .generateList(1, 5, () => this.#generateStep(random, moduleIndex, index))
      .filter((step) => !step.includes("undefined"));
    const lines = steps.flatMap((step, position) => [
      ...step.replaceAll(/%(\w)\b/g, `%$1${position}`).split("; "),
      `%s${position} = mul i32 %x${position}, 31`,
      `%x${position + 1} = add i32 %s${position}, %r${position}`,
    ]);
    const result = `i32 %x${steps.length}`;
    const [signature, exit] =
      index >= this.#helpers.length
        ? [
            `amdgpu_kernel void @${name}(${GLOBAL_POINTER} %buffer, i32 %x0)`,
            `store ${result}, ${GLOBAL_POINTER} %buffer\nret void`,
          ]
        : [`i32 @${name}(i32 %x0)${random.nextBoolean(0.4) ? " noinline" : ""}`, `ret ${result}`];
    this.#definitions[moduleIndex]!.push([`define ${linkage} ${signature} #0 {`, ...lines, exit, "}"].join("\n"));
  }

  #defineConstructor(): void {
    const counter = this.#referenceVariable(this.#random, this.#counters, 0);
    if (counter === undefined) return;
    const store = `store ${this.#random.pickItem(["", "volatile "])}i32 1234, ${GLOBAL_POINTER} ${counter}`;
    this.#definitions[0]!.push(
      `define internal void @construct() #0 {\n${store}\nret void\n}`,
      "@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @construct, ptr null }]",
    );
  }
}

/** Each of `edits` rewrites one function, which it selects modulo the function count. */
export function generateSharedStateLink(seed: number, edits: readonly number[] = []): JobFile[] {
  return new SharedStateProgram(seed).format(edits);
}
