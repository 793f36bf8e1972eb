// Generates seeded modules whose call graphs contain the splitters' special cases. Valid for LLVM 18 to 22.
import { SeededRandom } from "./seeded-random.ts";

const HEADER = ['target datalayout = "e-p3:32:32-p5:32:32-i64:64-n32:64-A5-G1"', 'target triple = "amdgcn-amd-amdhsa"'];

interface GraphParameters {
  readonly random: SeededRandom;
  readonly helperCount: number;
  /** Probability that a function is exported or has an instruction that can create a non-copyable dependency. */
  readonly specialCaseProbability: number;
  readonly maxBodySize: number;
  readonly calleeLists: string[];
}

function generateSpecialInstruction({ random, helperCount, calleeLists }: GraphParameters): string {
  const pickHelper = (): string => `@f${random.nextInteger(0, helperCount - 1)}`;
  const kind = random.pickItem(["indirect", "listed", "listed", "asm", "address", "mistyped", "alias", "data-alias"]);
  switch (kind) {
    case "indirect":
      return "call void %p(ptr %p)";
    case "listed": {
      const list = calleeLists.push(`!{ptr ${pickHelper()}, ptr ${pickHelper()}}`) - 1;
      return `call void %p(ptr %p), !callees !${list}`;
    }
    case "asm":
      return 'call void asm sideeffect "", ""()';
    case "address":
      return `store ptr ${pickHelper()}, ptr %p`;
    case "mistyped":
      return `call void ${pickHelper()}()`;
    case "alias":
      return "call void @function_alias(ptr %p)";
    case "data-alias":
      return "store i32 1, ptr addrspace(1) @data_alias";
  }
}

/** Callee indices usually start at `firstCallee`, so that cycles are rare. */
function generateBody(parameters: GraphParameters, firstCallee: number, maxCalls: number): string {
  const { random, helperCount, specialCaseProbability, maxBodySize } = parameters;
  const lowest = random.nextBoolean(0.05) ? 0 : firstCallee;
  const lines = [
    ...random.generateList(
      0,
      maxBodySize,
      () => `store volatile i32 0, ptr addrspace(1) @v${random.nextInteger(0, 2)}`,
    ),
    ...random.generateList(
      0,
      lowest < helperCount ? maxCalls : 0,
      () => `call void @f${random.nextInteger(lowest, helperCount - 1)}(ptr %p)`,
    ),
  ];
  if (random.nextBoolean(specialCaseProbability))
    lines.splice(random.nextInteger(0, lines.length), 0, generateSpecialInstruction(parameters));
  return `{\n${[...lines, "ret void"].map((line) => `  ${line}\n`).join("")}}`;
}

function generateHelper(parameters: GraphParameters, index: number): string {
  const { random, specialCaseProbability } = parameters;
  const linkage = random.nextBoolean(specialCaseProbability)
    ? random.pickItem(["", "hidden", "weak_odr", "weak"])
    : "internal";
  const comdat = random.nextBoolean(0.2) ? `comdat($c${random.nextInteger(0, 5)})` : "";
  const attribute = random.nextBoolean(specialCaseProbability / 4) ? "nobuiltin" : "";
  return `define ${linkage} void @f${index}(ptr %p) ${attribute} ${comdat} ${generateBody(parameters, index + 1, 2)}`;
}

export function generateCallGraph(seed: number): string {
  const random = new SeededRandom(seed);
  const helperCount = random.nextInteger(1, 30);
  const parameters: GraphParameters = {
    random,
    helperCount,
    specialCaseProbability: random.pickItem([0, 0.03, 0.15]),
    maxBodySize: random.pickItem([1, 8, 40]),
    calleeLists: [],
  };
  const kernelParameters = { ...parameters, maxBodySize: random.pickItem([1, 8]) };
  const functions = [
    ...random.generateList(
      0,
      40,
      (index) => `define amdgpu_kernel void @k${index}(ptr %p) ${generateBody(kernelParameters, 0, 3)}`,
    ),
    ...Array.from({ length: helperCount }, (_, index) => generateHelper(parameters, index)),
  ];
  const shuffled = functions
    .map((text) => ({ text, sortKey: random.nextInteger(0, 1e6) }))
    .sort((a, b) => a.sortKey - b.sortKey);
  const aliasLinkage = random.pickItem(["internal", ""]);
  const aliases = [
    `@function_alias = ${aliasLinkage} alias void (ptr), ptr @f0`,
    `@data_alias = ${aliasLinkage} alias i32, ptr addrspace(1) @v0`,
  ];
  return [
    ...HEADER,
    ...Array.from({ length: 6 }, (_, index) => `$c${index} = comdat any`),
    ...["internal", "private", ""].map((linkage, index) => `@v${index} = ${linkage} addrspace(1) global i32 0`),
    ...(parameters.specialCaseProbability > 0 ? aliases : []),
    ...shuffled.map(({ text }) => text),
    ...parameters.calleeLists.map((list, index) => `!${index} = ${list}`),
    "",
  ].join("\n");
}
