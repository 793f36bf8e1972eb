// Generates the symbols of a random program, with their defining modules and linkage. body.ts generates the code.
import type { SeededRandom } from "./seeded-random.ts";

export type Linkage = "internal" | "hidden" | "protected" | "weak" | "linkonce_odr";

interface NamedSymbol {
  readonly name: string;
  readonly linkage: Linkage;
  /** The defining module. Every module that references a `linkonce_odr` symbol also has a copy. */
  readonly moduleIndex: number;
}

export interface LdsVariable extends NamedSymbol {
  readonly kind: "lds";
  readonly type: string;
  /** Zero for dynamic LDS. */
  readonly bytes: number;
  readonly alignment: number | undefined;
  readonly accesses: "both" | "stores" | "loads";
}

export interface ProgramFunction extends NamedSymbol {
  readonly kind: "kernel" | "function";
  readonly attributes: string;
  /** Calls to a function of higher rank cannot close a cycle. */
  readonly rank: number;
}

export interface FunctionTable extends NamedSymbol {
  readonly kind: "table";
  readonly constant: boolean;
  readonly entries: readonly ProgramFunction[];
}

/** An `i32` that no code writes, for branches to test. */
export interface Setting extends NamedSymbol {
  readonly kind: "setting";
  readonly constant: boolean;
  readonly value: number;
}

export type ProgramSymbol = LdsVariable | ProgramFunction | FunctionTable | Setting;

export interface Program {
  readonly moduleCount: number;
  readonly variables: readonly LdsVariable[];
  readonly functions: readonly ProgramFunction[];
  readonly kernels: readonly ProgramFunction[];
  readonly tables: readonly FunctionTable[];
  readonly settings: readonly Setting[];
  /** Each of these features masks many other effects, so only some programs have them. */
  readonly hasRecursion: boolean;
  readonly hasInlineAsm: boolean;
  readonly hasFunctionPointers: boolean;
}

const elementTypes = [
  ["i8", 1],
  ["i8", 1],
  ["i16", 2],
  ["i32", 4],
  ["float", 4],
  ["i64", 8],
  ["double", 8],
  ["<4 x float>", 16],
  ["<3 x i32>", 16],
  ["{ i32, i8 }", 8],
  ["{ i8, i64, i16 }", 24],
  ["<{ i8, i32 }>", 5],
] as const;

export function generateProgram(random: SeededRandom): Program {
  const moduleCount = random.nextInteger(2, 4);
  const createSymbol = createSymbolFactory(random, moduleCount);
  const hasFunctionPointers = random.nextBoolean(0.5);
  const functions = random.generateList(3, 12, (rank): ProgramFunction => {
    const inlining = random.pickWeighted({ "": 9, noinline: 7, alwaysinline: 2, inlinehint: 1, cold: 1 });
    const symbol = createSymbol("f", { internal: 5, hidden: 8, protected: 2, weak: 1, linkonce_odr: 3 });
    return { ...symbol, kind: "function", attributes: inlining, rank };
  });
  return {
    moduleCount,
    variables: [
      ...random.generateList(3, 12, () =>
        generateStaticVariable(
          random,
          createSymbol("v", { internal: 6, hidden: 5, protected: 1, weak: 1, linkonce_odr: 3 }),
        ),
      ),
      ...random.generateList(0, random.pickItem([0, 1, 3]), () =>
        generateDynamicVariable(random, createSymbol("dynamic", { hidden: 1 })),
      ),
    ],
    functions,
    kernels: random.generateList(2, 7, () => ({
      ...createSymbol("k", { protected: 6, linkonce_odr: 1 }),
      kind: "kernel",
      attributes: random.pickItem(["", '"amdgpu-flat-work-group-size"="1,256"']),
      rank: -1,
    })),
    tables: random.generateList(0, hasFunctionPointers ? 2 : 0, () =>
      generateFunctionTable(random, createSymbol("table", { internal: 1, hidden: 2 }), functions),
    ),
    settings: random.generateList(0, 2, () => ({
      ...createSymbol("setting", { internal: 1, hidden: 3, protected: 1, weak: 1, linkonce_odr: 1 }),
      kind: "setting",
      constant: random.nextBoolean(0.7),
      value: random.nextInteger(0, 2),
    })),
    hasRecursion: random.nextBoolean(0.35),
    hasInlineAsm: random.nextBoolean(0.25),
    hasFunctionPointers,
  };
}

/** Local symbols are numbered per module, so that their names collide across modules. */
function createSymbolFactory(random: SeededRandom, moduleCount: number) {
  const counts = new Map<string, number>();
  return <Choice extends Linkage>(stem: string, linkages: Record<Choice, number>): NamedSymbol => {
    const moduleIndex = random.nextInteger(0, moduleCount - 1);
    const linkage = random.pickWeighted(linkages);
    const [scope, prefix] = linkage === "internal" ? [`${stem} in ${moduleIndex}`, `local_${stem}`] : [stem, stem];
    const number = counts.get(scope) ?? 0;
    counts.set(scope, number + 1);
    return { name: `${prefix}${number}`, linkage, moduleIndex };
  };
}

function generateStaticVariable(random: SeededRandom, symbol: NamedSymbol): LdsVariable {
  const [element, elementBytes] = random.pickItem(elementTypes);
  const maxBytes = { scalar: 0, small: 40, medium: 1500, huge: 60_000 }[
    random.pickWeighted({ scalar: 20, small: 40, medium: 38, huge: 2 })
  ];
  const count = random.nextInteger(1, Math.max(1, Math.floor(maxBytes / elementBytes)));
  return {
    ...symbol,
    kind: "lds",
    type: maxBytes === 0 ? element : `[${count} x ${element}]`,
    bytes: count * elementBytes,
    alignment: random.pickItem([undefined, undefined, 1, 2, 4, 4, 8, 16, 32, 64]),
    accesses: random.pickWeighted({ both: 16, stores: 3, loads: 1 }),
  };
}

function generateDynamicVariable(random: SeededRandom, symbol: NamedSymbol): LdsVariable {
  const type = `[0 x ${random.pickItem(["i8", "i32", "double"])}]`;
  return {
    ...symbol,
    kind: "lds",
    type,
    bytes: 0,
    alignment: random.pickItem([undefined, 4, 8, 16, 64]),
    accesses: "both",
  };
}

function generateFunctionTable(
  random: SeededRandom,
  symbol: NamedSymbol,
  functions: readonly ProgramFunction[],
): FunctionTable {
  const candidates = functions.filter((fn) => isVisible(fn, symbol.moduleIndex));
  const entries = candidates.length > 0 ? random.generateList(1, 4, () => random.pickItem(candidates)) : [];
  return { ...symbol, kind: "table", constant: random.nextBoolean(0.6), entries };
}

/** Whether `module` may reference `symbol`. If `module` is undefined, whether every module may. */
export function isVisible(symbol: ProgramSymbol, module: number | undefined): boolean {
  return symbol.linkage !== "internal" || symbol.moduleIndex === module;
}
