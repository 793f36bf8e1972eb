// Generates a random link of several modules, as textual IR that LLVM 18 to 22 accept.
import { createTextInput, type JobFile } from "../llvm/inputs.ts";
import { type Body, formatAddressSpace, generateBody } from "./body.ts";
import { generateProgram, type Linkage, type Program, type ProgramFunction, type ProgramSymbol } from "./program.ts";
import { SeededRandom } from "./seeded-random.ts";

/** A symbol as one module defines it. */
interface Definition {
  readonly linkage: Linkage;
  readonly body?: Body;
}

// LLVM 18's layout, which each later release upgrades to its own.
const dataLayout =
  "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-p9:192:256:256:32" +
  "-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

const linkageKeywords: Record<Linkage, string> = {
  internal: "internal",
  hidden: "hidden",
  protected: "protected",
  weak: "weak hidden",
  linkonce_odr: "linkonce_odr hidden",
};

export function generateRandomLink(seed: number): JobFile[] {
  const random = new SeededRandom(seed);
  const program = generateProgram(random);
  return defineSymbols(random, program).map((definitions, index) => {
    const name = `module${index}.ll`;
    return createTextInput(name, formatModule(name, program, definitions));
  });
}

function listSymbols({ variables, tables, settings, functions, kernels }: Program): ProgramSymbol[] {
  return [...variables, ...tables, ...settings, ...functions, ...kernels];
}

function isProgramFunction(symbol: ProgramSymbol): symbol is ProgramFunction {
  return symbol.kind === "function" || symbol.kind === "kernel";
}

function getReferencedSymbols(symbol: ProgramSymbol, definition: Definition): Iterable<ProgramSymbol> {
  return symbol.kind === "table" ? symbol.entries : (definition.body?.referenced ?? []);
}

function defineSymbols(random: SeededRandom, program: Program): Map<ProgramSymbol, Definition>[] {
  const modules = Array.from({ length: program.moduleCount }, () => new Map<ProgramSymbol, Definition>());
  const defineSymbol = (symbol: ProgramSymbol, module: number, linkage: Linkage) => {
    const localsFrom = linkage === "linkonce_odr" ? undefined : module;
    const body = isProgramFunction(symbol) ? generateBody(random, program, symbol, localsFrom) : undefined;
    modules[module]!.set(symbol, { linkage, body });
  };
  for (const symbol of listSymbols(program)) {
    if (symbol.kind === "lds" && symbol.bytes === 0) continue;
    defineSymbol(symbol, symbol.moduleIndex, symbol.linkage);
    const other = (symbol.moduleIndex + random.nextInteger(1, modules.length - 1)) % modules.length;
    if (symbol.linkage === "weak") defineSymbol(symbol, other, random.pickItem(["weak", "hidden"]));
    if (symbol.linkage === "linkonce_odr" && symbol.kind === "kernel") {
      modules[other]!.set(symbol, modules[symbol.moduleIndex]!.get(symbol)!);
    }
  }
  for (const definitions of modules) {
    // A Map iterator also visits entries added during iteration, so `linkonce_odr` definitions are copied transitively.
    for (const [symbol, definition] of definitions) {
      for (const referenced of getReferencedSymbols(symbol, definition)) {
        if (referenced.linkage === "linkonce_odr")
          definitions.set(referenced, modules[referenced.moduleIndex]!.get(referenced)!);
      }
    }
  }
  return modules;
}

export function formatModuleHeader(name: string): string[] {
  return [`source_filename = "${name}"`, `target datalayout = "${dataLayout}"`, 'target triple = "amdgcn-amd-amdhsa"'];
}

function formatModule(name: string, program: Program, definitions: ReadonlyMap<ProgramSymbol, Definition>): string {
  const referenced = new Set(
    [...definitions].flatMap(([symbol, definition]) => [symbol, ...getReferencedSymbols(symbol, definition)]),
  );
  return [
    ...formatModuleHeader(name),
    ...listSymbols(program)
      .filter((symbol) => referenced.has(symbol))
      .map((symbol) => formatSymbol(symbol, definitions.get(symbol))),
    "declare i32 @llvm.amdgcn.workitem.id.x()",
    "declare void @llvm.amdgcn.s.barrier()",
    'attributes #0 = { convergent nounwind "target-cpu"="gfx90a" }',
    "",
  ].join("\n");
}

function formatSymbol(symbol: ProgramSymbol, definition: Definition | undefined): string {
  if (isProgramFunction(symbol)) return formatFunction(symbol, definition);
  const visibility = symbol.linkage === "protected" ? "protected" : "hidden";
  const start = `@${symbol.name} = ${definition ? linkageKeywords[definition.linkage] : `external ${visibility}`}`;
  const formatInitializer = (initializer: string) => (definition ? ` ${initializer}` : "");
  if (symbol.kind === "lds") {
    const alignment = symbol.alignment === undefined ? "" : `, align ${symbol.alignment}`;
    return `${start} addrspace(3) global ${symbol.type}${formatInitializer("undef")}${alignment}`;
  }
  const storage = `${start} ${formatAddressSpace(symbol)} ${symbol.constant ? "constant" : "global"}`;
  if (symbol.kind === "setting") return `${storage} i32${formatInitializer(String(symbol.value))}, align 4`;
  const entries = symbol.entries.map((entry) => `ptr @${entry.name}`).join(", ");
  return `${storage} [${symbol.entries.length} x ptr]${formatInitializer(`[${entries}]`)}, align 8`;
}

function formatFunction(
  { name, kind, linkage, attributes }: ProgramFunction,
  definition: Definition | undefined,
): string {
  const signature =
    kind === "kernel"
      ? `amdgpu_kernel void @${name}(ptr addrspace(1) %buffer, i32 %x, i32 %mode)`
      : `i32 @${name}(ptr %out, i32 %x, i32 %mode)`;
  if (!definition?.body) return `declare ${linkage === "protected" ? "protected" : "hidden"} ${signature} #0`;
  // clang gives a template kernel this linkage, since the host must find it.
  const keywords =
    kind === "kernel" && linkage === "linkonce_odr" ? "weak_odr protected" : linkageKeywords[definition.linkage];
  return [`define ${keywords} ${signature} ${attributes} #0 {`, ...definition.body.lines, "}"].join("\n");
}
