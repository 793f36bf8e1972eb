// Intrinsics that kept their signature but changed their name (upgradeIntrinsicFunction1, remangleIntrinsicFunction).
import type { TypeId } from "../model/ids.ts";
import type { FunctionType, TypeTable } from "../model/types.ts";

const FLOAT_SUFFIXES: Readonly<Record<string, string>> = { half: "f16", bfloat: "bf16", float: "f32", double: "f64" };

/** The mangled suffix of type `id` in an overloaded name. Supports only the types that these intrinsics take. */
export function getMangledSuffix(types: TypeTable, id: TypeId | undefined): string {
  const type = id === undefined ? undefined : types.get(id);
  if (type?.kind === "integer") return `i${type.bits}`;
  if (type?.kind === "pointer") return `p${type.addressSpace}`;
  if (type?.kind === "vector") return `v${type.length}${getMangledSuffix(types, type.element)}`;
  return type?.kind === "float" ? (FLOAT_SUFFIXES[type.format] ?? "") : "";
}

const RESULT = -1;

/** Each row: a pattern for the old name, its replacement, and the overloaded result or parameter indices. */
const RENAMINGS: readonly (readonly [old: RegExp, name: string, overloads: readonly number[]])[] = [
  [/^llvm\.amdgcn\.(readfirstlane|readlane|writelane|permlanex?16|permlane64)$/, "$&", [RESULT]],
  [/^llvm\.(stacksave|thread\.pointer)$/, "$&", [RESULT]],
  [/^llvm\.(stackrestore|va_start|va_end|va_copy)$/, "$&", [0]],
  [/^(llvm\.amdgcn\.make\.buffer\.rsrc)\.p\d+$/, "$1", [RESULT, 0]],
  [/^llvm\.amdgcn\.ldexp\..*/, "llvm.ldexp", [RESULT, 1]],
  [/^llvm\.amdgcn\.alignbit$/, "llvm.fshr", [RESULT]],
  [/^llvm\.flt\.rounds$/, "llvm.get.rounding", []],
];

/** The mangled suffix of a typed pointer included the pointee type, as in `p1i8`. */
const TYPED_POINTER = /\.(p\d+)(?:[apv]\d+)*[if]\d+(?=\.|$)/g;

export function upgradeIntrinsicName(types: TypeTable, name: string, { result, parameters }: FunctionType): string {
  for (const [old, replacement, overloads] of RENAMINGS) {
    if (!old.test(name)) continue;
    const suffixes = overloads.map((index) => getMangledSuffix(types, index === RESULT ? result : parameters[index]));
    return [name.replace(old, replacement), ...suffixes].join(".");
  }
  if (name.startsWith("llvm.amdgcn.image."))
    return appendDescriptorSuffixes(
      name,
      parameters.map((type) => getMangledSuffix(types, type)),
    );
  return name.replace(TYPED_POINTER, ".$1");
}

/** Since LLVM 20, an image intrinsic is also overloaded on its resource and on the sampler after it. */
function appendDescriptorSuffixes(name: string, parameters: readonly string[]): string {
  const resource = parameters.lastIndexOf("v8i32");
  const suffix = parameters[resource + 1] === "v4i32" ? ".v8i32.v4i32" : ".v8i32";
  return resource < 0 || name.includes(".v8i32") ? name : name + suffix;
}
