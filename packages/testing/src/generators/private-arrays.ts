// Generates kernels with private arrays near the size thresholds between registers, LDS and scratch memory.
import { formatModuleHeader } from "./link.ts";
import { SeededRandom } from "./seeded-random.ts";

// oxfmt-ignore
const elementTypes = [
  ["i8", 1], ["i16", 2], ["i32", 4], ["i32", 4], ["float", 4], ["i64", 8], ["<2 x float>", 8], ["[2 x i32]", 8],
  ["{ i32, i8 }", 8],
] as const;

export function generatePrivateArrayModule(seed: number, gpu: string, kernelCount: number): string {
  const random = new SeededRandom(seed);
  const kernels = Array.from({ length: kernelCount }, (_, index) => generateKernel(random, `k${index}`, gpu));
  const declarations = ["declare void @llvm.memset.p5.i32(ptr addrspace(5), i8, i32, i1)"];
  return [...formatModuleHeader("private-arrays.ll"), ...kernels, ...declarations, ""].join("\n");
}

function generateKernel(random: SeededRandom, name: string, gpu: string): string {
  const arrays = random.generateList(1, 3, (index) => generateArray(random, `a${index}`));
  const ldsBytes = random.pickItem([0, 0, random.nextInteger(1, 3000), random.nextInteger(1, 30_000)]);
  const sizes = random.pickItem(["1,64", "64,64", "1,128", "1,256", "256,256", "1,320", "128,512", "1,1024"]);
  const waves = random.pickItem(["", "", "", "1,1", "1,4", "2", "4,8", "8"]);
  const attributes = `"amdgpu-flat-work-group-size"="${sizes}"${waves && ` "amdgpu-waves-per-eu"="${waves}"`}`;
  return [
    ...(ldsBytes ? [`@${name}.tile = internal addrspace(3) global [${ldsBytes} x i8] undef, align 16`] : []),
    `define amdgpu_kernel void @${name}(ptr addrspace(1) %out, i32 %i, i32 %j, i1 %c) ${attributes} "target-cpu"="${gpu}" {`,
    "entry:",
    ...arrays.map(({ allocation }) => allocation),
    ...arrays.map(({ initialization }) => initialization),
    ...(ldsBytes ? [`  store volatile i8 1, ptr addrspace(3) @${name}.tile`] : []),
    ...arrays.flatMap(({ accesses, repeats }) => (repeats ? [] : accesses)),
    "  br label %loop",
    "loop:",
    ...arrays.flatMap(({ accesses, repeats }) => (repeats ? accesses : [])),
    "  %again = load volatile i1, ptr addrspace(1) %out",
    "  br i1 %again, label %loop, label %exit",
    "exit:",
    "  ret void",
    "}",
  ].join("\n");
}

function generateArray(random: SeededRandom, name: string) {
  const [element, elementBytes] = random.pickItem(elementTypes);
  const length = random.nextInteger(2, random.pickItem([4, 8, 20, 40]));
  const type = `[${length} x ${element}]`;
  const accesses = random.generateList(1, 3, (index) =>
    generateAccess(random, `%${name}`, `%${name}.${index}`, type, element),
  );
  return {
    allocation: `  %${name} = alloca ${type}, align ${random.pickItem([4, 8, 16])}, addrspace(5)`,
    // From -O2, LLVM would remove the loads of an uninitialized array, and with them the array.
    initialization: `  call void @llvm.memset.p5.i32(ptr addrspace(5) %${name}, i8 1, i32 ${length * elementBytes}, i1 false)`,
    accesses: accesses.flat().map((line) => `  ${line}`),
    repeats: random.nextBoolean(0.3),
  };
}

function generateAccess(random: SeededRandom, array: string, name: string, type: string, element: string): string[] {
  const formatGep = (base: string, source: string, indices: string) =>
    `getelementptr inbounds ${source}, ptr addrspace(5) ${base}, ${indices}`;
  const indexed = formatGep(array, type, "i32 0, i32 %i");
  const addresses = {
    indexed: [`${name} = ${indexed}`],
    byElement: [`${name} = ${formatGep(array, element, "i32 %j")}`],
    byByte: [`${name} = ${formatGep(array, "i8", "i32 %j")}`],
    chained: [
      `${name}.first = ${indexed}`,
      `${name} = ${formatGep(`${name}.first`, element, `i32 ${random.pickItem(["1", "%i", "%j"])}`)}`,
    ],
    selected: [
      `${name}.first = ${indexed}`,
      `${name} = select i1 %c, ptr addrspace(5) ${name}.first, ptr addrspace(5) ${array}`,
    ],
    unbounded: [`${name} = ${indexed.replace("inbounds ", "")}`],
    cleared: [
      `call void @llvm.memset.p5.i32(ptr addrspace(5) ${array}, i8 0, i32 8, i1 false)`,
      `${name} = ${indexed}`,
    ],
  };
  const form = random.pickWeighted({
    indexed: 14,
    byElement: 5,
    byByte: 1,
    chained: 3,
    selected: 1,
    unbounded: 1,
    cleared: 1,
  });
  const accessed = /^[[{]/.test(element) || random.nextBoolean(0.1) ? "i32" : element;
  return [
    ...addresses[form],
    `${name}.old = load ${random.nextBoolean(0.03) ? "volatile " : ""}${accessed}, ptr addrspace(5) ${name}`,
    `${name}.new = load volatile ${accessed}, ptr addrspace(1) %out`,
    `store ${accessed} ${name}.new, ptr addrspace(5) ${name}`,
    `store volatile ${accessed} ${name}.old, ptr addrspace(1) %out`,
  ];
}
