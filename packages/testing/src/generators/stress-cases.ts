// Valid programs that expose quadratic complexity or stack overflow in naive algorithms.

const HEADER = 'target triple = "amdgcn-amd-amdhsa"\n';

function generateLines(count: number, formatLine: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => formatLine(index)).join("\n") + "\n";
}

const defineLds = (name: string): string => `@${name} = internal addrspace(3) global [2 x i8] poison`;
const formatStore = (name: string): string => `store volatile i8 0, ptr addrspace(3) @${name}`;
const defineKernel = (name: string, body: string): string =>
  `define protected amdgpu_kernel void @${name}(i32 %n, ptr addrspace(1) %out) {\n${body}\nret void\n}`;
const defineHelper = (name: string, body: string): string =>
  `define hidden void @${name}(i32 %n) {\n${body}\nret void\n}`;
const formatCall = (name: string): string => `call void @${name}(i32 %n)`;

function generateCallChain(depth: number): string {
  const defineChainFunction = (index: number): string =>
    defineHelper(`f${index}`, index + 1 < depth ? `${formatStore("tile")}\n${formatCall(`f${index + 1}`)}` : "");
  return [
    defineLds("tile"),
    defineKernel("top", formatCall("f0")),
    defineKernel("other", formatCall("f1")),
    generateLines(depth, defineChainFunction),
  ].join("\n");
}

function generateIndirectCallFanOut(count: number): string {
  const targets = Array.from({ length: count }, (_, index) => `ptr @t${index}`).join(", ");
  const dispatch =
    "%slot = getelementptr ptr, ptr addrspace(1) @table, i32 %n\n%f = load ptr, ptr addrspace(1) %slot\ncall void %f(i32 %n)";
  return [
    generateLines(8, (index) => defineLds(`v${index}`)),
    `@table = protected addrspace(1) global [${count} x ptr] [${targets}]`,
    defineHelper("dispatch", dispatch),
    generateLines(count, (index) => defineHelper(`t${index}`, formatStore(`v${index % 8}`))),
    generateLines(count, (index) => defineKernel(`k${index}`, formatCall("dispatch"))),
  ].join("\n");
}

/** Half of the `count` variables are used by one kernel, and half by helpers that are each called by two kernels. */
function generateManyVariables(count: number): string {
  const half = count / 2;
  return [
    generateLines(count, (index) => defineLds(`v${index}`)),
    defineKernel(
      "wide",
      generateLines(half, (index) => formatStore(`v${index}`)),
    ),
    generateLines(half / 50, (group) =>
      defineHelper(
        `h${group}`,
        generateLines(50, (index) => formatStore(`v${half + group * 50 + index}`)),
      ),
    ),
    generateLines(half / 25, (index) => defineKernel(`k${index}`, formatCall(`h${index >> 1}`))),
  ].join("\n");
}

function generateLargeFunction(size: number): string {
  const formatInstruction = (index: number): string =>
    index % 100 === 0
      ? `br label %b${index}\nb${index}:\n${formatCall("leaf")}\n%x${index + 1} = add i32 %x${index}, %n`
      : `%x${index + 1} = ${index % 2 ? "mul" : "xor"} i32 %x${index}, %n`;
  const body = `%x0 = add i32 %n, 1\n${generateLines(size, formatInstruction)}store i32 %x${size}, ptr addrspace(1) %out`;
  return [defineLds("tile"), defineHelper("leaf", formatStore("tile")), defineKernel("huge", body)].join("\n");
}

/** Generates a complete call graph with about `callCount` calls. */
function generateDenseCycle(callCount: number): string {
  const count = Math.round(Math.sqrt(callCount));
  return [
    generateLines(count, (index) => defineLds(`v${index}`)),
    generateLines(count, (index) =>
      defineHelper(
        `f${index}`,
        `${formatStore(`v${index}`)}\n${generateLines(count, (other) => formatCall(`f${other}`))}`,
      ),
    ),
    generateLines(count, (index) => defineKernel(`k${index}`, formatCall(`f${index}`))),
  ].join("\n");
}

function generateTinyModules(count: number): string[] {
  return Array.from({ length: count }, (_, index) =>
    [
      defineLds("tile"),
      `declare hidden void @f${(index + 1) % count}(i32)`,
      defineHelper(`f${index}`, formatStore("tile")),
      defineKernel(`k${index}`, formatCall(`f${(index + 1) % count}`)),
    ].join("\n"),
  );
}

export interface StressCase {
  readonly name: string;
  readonly size: number;
  /** Returns the `.ll` text of each input. */
  generateModules(size: number): string[];
}

function createStressCase(name: string, size: number, write: (size: number) => string | string[]): StressCase {
  return { name, size, generateModules: (requestedSize) => [write(requestedSize)].flat().map((text) => HEADER + text) };
}

export const STRESS_CASES: readonly StressCase[] = [
  createStressCase("functions in one call chain", 100_000, generateCallChain),
  createStressCase("kernels and targets of one indirect call", 10_000, generateIndirectCallFanOut),
  createStressCase("LDS variables", 50_000, generateManyVariables),
  createStressCase("instructions in one function", 1_000_000, generateLargeFunction),
  createStressCase("calls in one recursive cycle", 250_000, generateDenseCycle),
  createStressCase("tiny modules", 5000, generateTinyModules),
];
