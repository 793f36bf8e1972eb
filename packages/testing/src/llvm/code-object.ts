// Describes a code object with llvm-readelf, independently of lto-sim's ELF reader.
import type { Release } from "@lto-sim/ir";
import { getToolOutput } from "./tools.ts";

export interface KernelDescription {
  /** The text of `.args`. */
  readonly arguments: string;
  readonly ldsBytes: number;
  readonly scratchBytes: number;
  readonly vgprCount: number;
  readonly sgprCount: number;
}

export interface CodeObjectDescription {
  readonly kernels: ReadonlyMap<string, KernelDescription>;
  /** The type, binding, visibility and name of each defined dynamic symbol, sorted. */
  readonly exportedSymbols: readonly string[];
  /** The names of all variables in writable sections, sorted. */
  readonly mutableVariables: readonly string[];
  readonly printfFormats: readonly string[];
  readonly noteCount: number;
}

function parseKernel(text: string): [string, KernelDescription] {
  const getField = (name: string) => new RegExp(`^ {4}\\.${name}: +'?(.*?)'?$`, "m").exec(text)?.[1] ?? "";
  const description = {
    arguments: /^ {4}\.args:.*\n( {6}.*\n)*/m.exec(text)?.[0] ?? "",
    ldsBytes: Number(getField("group_segment_fixed_size")),
    scratchBytes: Number(getField("private_segment_fixed_size")),
    vgprCount: Number(getField("vgpr_count")),
    sgprCount: Number(getField("sgpr_count")),
  };
  return [getField("symbol").replace(/\.kd$/, ""), description];
}

export function describeCodeObject(release: Release, path: string): CodeObjectDescription {
  const text = getToolOutput(release, "llvm-readelf", ["--wide", "--sections", "--symbols", "--notes", path]);
  const writable = new Set(Array.from(text.matchAll(/^ +\[ *(\d+)\] \.(?:data|bss)\s/gm), ([, index]) => index));
  const [, dynamicTable = "", staticTable = ""] = text.split(/^Symbol table .*/m);
  const parseSymbols = (table: string) =>
    Array.from(table.matchAll(/^ *\d+: \S+ +\d+ (\w+) +(\w+) +(\w+) +(\d+) (\S+)$/gm), (match) => match.slice(1));
  const kernels = text.split(/^ {2}- (?=\.)/m).slice(1);
  return {
    kernels: new Map(kernels.map((kernel) => parseKernel(`    ${kernel}`))),
    exportedSymbols: parseSymbols(dynamicTable)
      .map((fields) => fields.toSpliced(3, 1).join(" "))
      .sort(),
    mutableVariables: parseSymbols(staticTable)
      .flatMap(([type, , , section, name = ""]) => (type === "OBJECT" && writable.has(section) ? [name] : []))
      .sort(),
    printfFormats: Array.from(text.matchAll(/^amdhsa\.printf:\n((?: {2}- .*\n)*)/gm), ([, list = ""]) =>
      list.split("\n"),
    )
      .flat()
      .filter(Boolean),
    noteCount: text.match(/NT_AMDGPU_METADATA/g)?.length ?? 0,
  };
}
