// One operation, as IR that keeps it alive and hides its operands from constant folding.

export interface Probe {
  /** The name that amdgpu-target/src/operations/names.ts derives from the operation, such as `fadd.f128`. */
  readonly name: string;
  /** Module-level lines. `$` stands for a suffix that is unique in the module, here and in `code`. */
  readonly globals?: readonly string[];
  /** The types of `%a0`, `%a1` and so on, which are loaded from memory. */
  readonly operands?: readonly string[];
  readonly code?: string;
  /** The type of `%result`, which is stored to memory. */
  readonly result?: string;
  /** Default: the C calling convention, in which the operands are divergent. */
  readonly convention?: string;
  readonly attributes?: string;
  /** Set if the outcome is expected to depend on the GPU, so that every subtarget is probed. */
  readonly isTargetSpecific?: boolean;
  /** Set if a failure on every subtarget may be due to the probe's choice of types or immediates. */
  readonly isSpeculative?: boolean;
}

const FLOAT_TYPES: Readonly<Record<string, string>> = {
  f16: "half",
  bf16: "bfloat",
  f32: "float",
  f64: "double",
  f80: "x86_fp80",
  f128: "fp128",
  ppcf128: "ppc_fp128",
};

/** Converts a mangled type such as `v2f32` to its IR spelling. */
export function formatType(mangled: string): string {
  const [, scalable, length, element = ""] = /^(?:(nx)?v(\d+))?(.*)$/.exec(mangled) as RegExpExecArray;
  const scalar = element.startsWith("p") && !(element in FLOAT_TYPES) ? `ptr addrspace(${element.slice(1)})` : element;
  const type = FLOAT_TYPES[element] ?? scalar;
  return length ? `<${scalable ? "vscale x " : ""}${length} x ${type}>` : type;
}

/** The instructions of `probe`, which read and write the memory at `%memory`. */
export function formatProbeCode({ operands = [], code = "", result }: Probe): string {
  const loads = operands.map(
    (type, index) => `%p${index} = getelementptr i8, ptr addrspace(1) %memory, i64 ${256 * index}
      %a${index} = load ${type}, ptr addrspace(1) %p${index}`,
  );
  return [...loads, code, result ? `store ${result} %result, ptr addrspace(1) %memory` : ""].join("\n");
}

export function formatModuleHeader(codeObjectVersion: number): string {
  return `target triple = "amdgcn-amd-amdhsa"
    !llvm.module.flags = !{!0}
    !0 = !{i32 1, !"amdhsa_code_object_version", i32 ${codeObjectVersion}}`;
}

/** Defines the function `probeN` for the element of `probes` at index N. */
export function formatProbes(probes: readonly Probe[]): string {
  const parts = probes.flatMap((probe, index) => {
    const { globals = [], convention = "", attributes = "" } = probe;
    const definition = `define ${convention} void @probe$(ptr addrspace(1) %memory) ${attributes} {
      ${formatProbeCode(probe)}
      ret void
    }`;
    return [...globals, definition].map((text) => text.replaceAll("$", String(index)));
  });
  return [...new Set(parts)].join("\n");
}
