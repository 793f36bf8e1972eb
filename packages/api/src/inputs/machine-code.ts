// A relocatable AMDGPU object takes part in symbol resolution but not in LTO.
import { DEFAULT_DATA_LAYOUT } from "@lto-sim/amdgpu-target";
import {
  BinaryReader,
  type Context,
  type ElfSymbol,
  type Image,
  type Module,
  InputError,
  readKernelMetadata,
  readElfSymbols,
  readModule,
} from "@lto-sim/ir";
import type { MachineCodeKernel } from "@lto-sim/simulator";

/** The name of the variable that references the object's undefined symbols, as it appears in messages. */
const REFERENCES_NAME = "machine code";

function formatName(name: string): string {
  return `@"${name.replaceAll(/[^\w.$ ]/g, (byte) => `\\${byte.charCodeAt(0).toString(16).padStart(2, "0")}`)}"`;
}

function formatGlobal({ name, isDefined, isWeak, visibility }: ElfSymbol): string {
  const linkage = isDefined ? (isWeak ? "weak" : "") : isWeak ? "extern_weak" : "external";
  return `${formatName(name)} = ${linkage} ${visibility} global i8${isDefined ? " 0" : ""}`;
}

/** Returns a module that has the linker-visible symbols of the ELF file `image`, and no code. */
export function readMachineCodeSymbols({ file, bytes }: Image, context: Context): Module {
  const named = readElfSymbols(new BinaryReader(file, bytes)).filter(
    ({ name }) => name !== "" && name !== REFERENCES_NAME && !name.startsWith("llvm."),
  );
  const symbols = [...new Map(named.map((symbol) => [symbol.name, symbol])).values()];
  const references = symbols.filter(({ isDefined }) => !isDefined).map(({ name }) => `ptr ${formatName(name)}`);
  const text = [
    `target datalayout = "${DEFAULT_DATA_LAYOUT}"`,
    'target triple = "amdgcn-amd-amdhsa"',
    ...symbols.map(formatGlobal),
    `${formatName(REFERENCES_NAME)} = internal global [${references.length} x ptr] [${references.join(", ")}]`,
  ];
  return readModule(Buffer.from(text.join("\n")), context, { file });
}

export function readMachineCodeKernels({ file, bytes }: Image): MachineCodeKernel[] {
  const getSize = (value: unknown) => {
    if (typeof value === "number" && Number.isSafeInteger(value) && value >= 0) return value;
    throw new RangeError("a kernel's segment size is not a byte count");
  };
  try {
    return Array.from(readKernelMetadata(bytes), ([name, metadata]) => ({
      name,
      ldsBytes: getSize(metadata[".group_segment_fixed_size"]),
      stackBytesMin: getSize(metadata[".private_segment_fixed_size"]),
      dynamicStack: metadata[".uses_dynamic_stack"] === true,
    }));
  } catch {
    // The note is MessagePack of any shape.
    throw new InputError("corrupt: invalid AMDGPU metadata note", file);
  }
}
