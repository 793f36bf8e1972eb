// Small links that fail, or nearly fail, for a cause other than the LDS limit.
import { join } from "node:path";
import { DEFAULT_DATA_LAYOUT, type Settings } from "@lto-sim/amdgpu-target";
import { type Release, RELEASES } from "@lto-sim/ir";
import { createTextInput, type JobFile, type LlvmLinkSettings, REFERENCE_RELEASE } from "@lto-sim/testing";
import type { Simulation } from "../../src/simulate/simulate.ts";
import { runSimulation } from "./compare-links.ts";

export const EXPECTATION_FILE = join(import.meta.dirname, "../fixtures/link-failures.json");

export interface LinkFailureCase extends Partial<LlvmLinkSettings> {
  readonly modules: readonly string[];
  /** The settings that correspond to `linkerArguments`. */
  readonly settings?: Partial<Settings>;
  /** The diagnostic that names the cause, in the releases in which the link fails or loses a kernel. */
  readonly code: string;
  /** The first release that can parse the modules. */
  readonly since?: Release;
}

/** `error: ` and LLVM's first error, or else the LDS size of each kernel, as in `first=16 second=0`. */
export type RecordedOutcome = string;

function defineKernel(name: string, code: string, attributes = ""): string {
  return `define protected amdgpu_kernel void @${name}(ptr addrspace(1) %out, i32 %i, float %v) ${attributes} {
    ${code}
    ret void
  }\n`;
}

function defineFunction(name: string, code: string, attributes = ""): string {
  return `define hidden void @${name}(ptr addrspace(1) %out, i32 %i, float %v) ${attributes} {
    ${code}
    ret void
  }\n`;
}

const declareFunction = (name: string): string => `declare hidden void @${name}(ptr addrspace(1), i32, float)\n`;
const callFunction = (name: string): string => `call void @${name}(ptr addrspace(1) %out, i32 %i, float %v)\n`;
const defineLds = (name: string, bytes: number, alignment = 16): string =>
  `@${name} = internal addrspace(3) global [${bytes} x i8] poison, align ${alignment}\n`;

function accessArray(pointer: string, addressSpace: number): string {
  const element = `%${pointer.slice(1)}.element`;
  return `${element} = getelementptr float, ptr addrspace(${addressSpace}) ${pointer}, i32 %i
    store volatile float %v, ptr addrspace(${addressSpace}) ${element}\n`;
}

const useStack = (bytes: number, name = "%array"): string =>
  `${name} = alloca [${bytes} x i8], align 4, addrspace(5)\n${accessArray(name, 5)}`;
const setFeatures = (features: string, gpu = "gfx90a"): string =>
  `"target-cpu"="${gpu}" "target-features"="${features}"`;
const setModuleFlag = (behavior: number, name: string, value: number): string =>
  `!llvm.module.flags = !{!0}\n!0 = !{i32 ${behavior}, !"${name}", i32 ${value}}\n`;
const setCodeObjectVersion = (version: number): string => setModuleFlag(1, "amdhsa_code_object_version", version);
const runAssembly = (text: string): string => `call void asm sideeffect "${text}", ""()`;

const STORE = "store volatile float %v, ptr addrspace(1) %out\n";
const EMPTY_KERNEL = defineKernel("first", STORE);
const DECLARE_LOG = "declare double @llvm.log.f64(double)\n";
const CALL_LOG = `%input = load double, ptr addrspace(1) %out
  %log = call double @llvm.log.f64(double %input)\n`;
const STORE_LOG = `${CALL_LOG}store double %log, ptr addrspace(1) %out\n`;
const BALLOT = `%zero = icmp eq i32 %i, 0
  %mask = call i32 @llvm.amdgcn.ballot.i32(i1 %zero)
  store i32 %mask, ptr addrspace(1) %out`;
const MFMA =
  "declare <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float, float, <4 x float>, i32, i32, i32)\n" +
  defineKernel(
    "first",
    `%sum = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %v, float %v, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
    store <4 x float> %sum, ptr addrspace(1) %out`,
  );
const XNACK_KERNELS = [
  defineKernel("first", STORE, setFeatures("+xnack")),
  defineKernel("second", STORE, setFeatures("-xnack")),
];
const ASSEMBLY_FUNCTION = [".text", ".globl helper", ".hidden helper", ".p2align 2", "helper:", "s_setpc_b64 s[30:31]"]
  .map((line) => `module asm "${line}"\n`)
  .join("");
const HELPER_CALLERS =
  declareFunction("helper") +
  defineKernel("first", callFunction("helper")) +
  defineKernel("second", callFunction("helper"));

const SANITIZER_FUNCTIONS = [
  "i64 @__asan_malloc_impl(i64, i64) { ret i64 %0 }",
  "void @__asan_free_impl(i64, i64) { ret void }",
  "void @__asan_poison_region(i64, i64) { ret void }",
  "void @__asan_report_store4(i64) { ret void }",
];
const SANITIZER_RUNTIME = `${SANITIZER_FUNCTIONS.map((text) => `define hidden ${text}`).join("\n")}
  @llvm.compiler.used = appending addrspace(1) global [4 x ptr]
    [${SANITIZER_FUNCTIONS.map((text) => `ptr ${/@\w+/.exec(text)?.[0]}`).join(", ")}], section "llvm.metadata"`;
const SANITIZED_KERNELS =
  defineLds("tile", 80000) +
  defineLds("row", 64, 64) +
  defineLds("flag", 4, 4) +
  "@launched = external addrspace(3) global [0 x i8], align 32\n" +
  defineFunction("helper", accessArray("@row", 3), "noinline sanitize_address") +
  defineKernel("first", accessArray("@tile", 3), "sanitize_address") +
  defineKernel("second", accessArray("@flag", 3) + callFunction("helper"), "sanitize_address") +
  defineKernel("unsanitized", accessArray("@flag", 3)) +
  defineKernel("dynamic", accessArray("@launched", 3), "sanitize_address") +
  defineKernel("empty", STORE, "sanitize_address");
const SANITIZED_FLAG = setModuleFlag(4, "nosanitize_address", 1);

const JOIN_BARRIER = "call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @barrier)\n";
const NAMED_BARRIER_KERNELS =
  '@barrier = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison\n' +
  defineLds("tile", 1024) +
  defineFunction("helper", JOIN_BARRIER, "noinline") +
  defineKernel("first", accessArray("@tile", 3) + JOIN_BARRIER) +
  defineKernel("second", JOIN_BARRIER) +
  defineKernel("third", callFunction("helper"));
const LDS_ALIAS_KERNELS =
  defineLds("tile", 1024) +
  "@half = hidden alias [512 x i8], getelementptr (i8, ptr addrspace(3) @tile, i32 512)\n" +
  defineKernel("first", accessArray("@half", 3) + accessArray("@tile", 3)) +
  defineKernel("second", accessArray("@half", 3));

const STDPAR = {
  linkerArguments: ["-plugin-opt=-amdgpu-enable-hipstdpar"],
  settings: { hipStdPar: true },
  internalize: false,
};
const UNSUPPORTED_CALL = "call void @getenv__hipstdpar_unsupported()";
const DECLARE_UNSUPPORTED = "declare hidden void @getenv__hipstdpar_unsupported()\n";

function withCode(
  code: string,
  cases: Record<string, Omit<LinkFailureCase, "code"> | string>,
): Record<string, LinkFailureCase> {
  const entries = Object.entries(cases).map(([name, value]) => [
    name,
    { code, ...(typeof value === "string" ? { modules: [value] } : value) },
  ]);
  return Object.fromEntries(entries) as Record<string, LinkFailureCase>;
}

export const LINK_FAILURE_CASES: Readonly<Record<string, LinkFailureCase>> = {
  ...withCode("unsupported-operation", {
    "double-logarithm": DECLARE_LOG + defineKernel("first", STORE_LOG),
    "double-logarithm-in-callee": {
      modules: [HELPER_CALLERS, DECLARE_LOG + defineFunction("helper", STORE_LOG, "noinline")],
      partitions: 2,
    },
    "double-logarithm-unused": DECLARE_LOG + defineKernel("first", CALL_LOG),
    "double-logarithm-uncalled": DECLARE_LOG + EMPTY_KERNEL + defineFunction("helper", STORE_LOG),
    "mfma-on-cdna": MFMA,
    "mfma-on-rdna": { modules: [MFMA], gpu: "gfx1100" },
    "ballot-32-in-wave64": {
      modules: [HELPER_CALLERS, `declare i32 @llvm.amdgcn.ballot.i32(i1)\n${defineFunction("helper", BALLOT)}`],
    },
    "ballot-32-in-wave32": {
      modules: [`declare i32 @llvm.amdgcn.ballot.i32(i1)\n${defineKernel("first", BALLOT)}`],
      gpu: "gfx1100",
    },
    "nvvm-intrinsic":
      "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n" +
      defineKernel("first", "%id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\nstore i32 %id, ptr addrspace(1) %out"),
    "atomic-128": defineKernel("first", "%old = atomicrmw add ptr addrspace(1) %out, i128 1 monotonic, align 16"),
    "atomic-misaligned": defineKernel("first", "%old = atomicrmw add ptr addrspace(1) %out, i32 %i monotonic, align 2"),
    "thread-local":
      "@counter = hidden thread_local addrspace(1) global i32 0\n" +
      defineKernel("first", "store volatile i32 %i, ptr addrspace(1) @counter"),
    "thread-local-unused": `@counter = protected thread_local addrspace(1) global i32 0\n${EMPTY_KERNEL}`,
    "private-global":
      "@counter = hidden addrspace(5) global i32 0\n" +
      defineKernel("first", "store volatile i32 %i, ptr addrspace(5) @counter"),
    "dontcall-error":
      defineFunction("helper", STORE, 'noinline "dontcall-error"="host only"') +
      defineKernel("first", callFunction("helper")),
    "assembly-supported": defineKernel("first", runAssembly("s_waitcnt vmcnt(0)\\0A s_nop 0 ; wait")),
    "assembly-missing-instruction": defineKernel("first", runAssembly("s_nop 0\\0A s_waitcnt_vscnt null, 0")),
    "assembly-missing-modifier": {
      modules: [defineKernel("first", runAssembly("flat_load_dword v0, v[0:1] glc"))],
      gpu: "gfx942",
    },
    "dynamic-alloca": defineKernel("first", `%array = alloca float, i32 %i, addrspace(5)\n${accessArray("%array", 5)}`),
    "stack-protector": defineKernel("first", useStack(4000), "sspstrong"),
    "preemptible-dso-local": {
      modules: [
        `@counter = dso_local addrspace(1) global i32 0\n${defineKernel("first", "store volatile i32 %i, ptr addrspace(1) @counter")}`,
      ],
      internalize: false,
    },
    "preemptible-dso-local-internalized": `@counter = dso_local addrspace(1) global i32 0\n${defineKernel("first", "store volatile i32 %i, ptr addrspace(1) @counter")}`,
    "preemptible-dso-local-function": {
      modules: [
        defineFunction("helper", STORE, "noinline").replace("hidden", "dso_local") +
          defineKernel("first", callFunction("helper")),
      ],
      internalize: false,
    },
  }),
  ...withCode("unsupported-operation", {
    "assembly-unknown-instruction": defineKernel("first", runAssembly("mov.u32 r0, 1")),
  }),
  ...withCode("target-mismatch", {
    "wave32-kernel-on-cdna":
      defineKernel("first", STORE, setFeatures("+wavefrontsize32")) + defineKernel("second", STORE),
    "gfx10-kernel-on-cdna": defineKernel("first", STORE, setFeatures("+gfx10-insts")) + defineKernel("second", STORE),
    "gfx10-callee-on-cdna": {
      modules: [HELPER_CALLERS, defineFunction("helper", STORE, `noinline ${setFeatures("+gfx10-insts")}`)],
    },
    "both-wavefront-sizes-in-function": {
      modules: [defineKernel("first", STORE, setFeatures("+wavefrontsize32,+wavefrontsize64", "gfx1100"))],
      gpu: "gfx1100",
    },
    "both-wavefront-sizes-in-kernels": {
      modules: [
        defineKernel("first", STORE, setFeatures("+wavefrontsize32", "gfx1100")),
        defineKernel("second", STORE, setFeatures("+wavefrontsize64", "gfx1100")),
      ],
      gpu: "gfx1100",
    },
    "both-wavefront-sizes-in-call": {
      modules: [
        declareFunction("helper") +
          defineKernel("first", callFunction("helper"), setFeatures("+wavefrontsize64", "gfx1100")),
        defineFunction("helper", STORE, `noinline ${setFeatures("+wavefrontsize32", "gfx1100")}`),
      ],
      gpu: "gfx1100",
    },
    "wave64-on-gfx1250": {
      modules: [defineKernel("first", STORE, setFeatures("+wavefrontsize64", "gfx1250"))],
      gpu: "gfx1250",
      since: 21,
    },
    "xnack-on-and-off": { modules: XNACK_KERNELS },
    "xnack-on-and-off-split": { modules: XNACK_KERNELS, partitions: 2 },
    "xnack-on-and-any": { modules: [XNACK_KERNELS[0] as string, defineKernel("second", STORE)] },
    "xnack-on-and-any-split": { modules: [XNACK_KERNELS[0] as string, defineKernel("second", STORE)], partitions: 2 },
    "xnack-against-linker-option": {
      modules: [XNACK_KERNELS[1] as string],
      linkerArguments: ["-plugin-opt=-mattr=+xnack"],
      settings: { gpu: "gfx90a:xnack+" },
    },
    "xnack-unsupported": { modules: XNACK_KERNELS.map((text) => text.replace("gfx90a", "gfx1100")), gpu: "gfx1100" },
    "sramecc-on-and-off": { modules: XNACK_KERNELS.map((text) => text.replace("xnack", "sramecc")) },
    "other-gpu-in-function":
      defineKernel("first", STORE, '"target-cpu"="gfx90a"') +
      defineKernel("second", STORE, '"target-cpu"="gfx90a"') +
      defineKernel("third", STORE, '"target-cpu"="gfx1100"'),
    "code-object-3": EMPTY_KERNEL + setCodeObjectVersion(300),
    "code-object-4": EMPTY_KERNEL + setCodeObjectVersion(400),
    "code-object-6": EMPTY_KERNEL + setCodeObjectVersion(600),
    "code-object-7": EMPTY_KERNEL + setCodeObjectVersion(700),
    "generic-target-code-object-5": {
      modules: [EMPTY_KERNEL + setCodeObjectVersion(500)],
      gpu: "gfx11-generic",
      since: 19,
    },
    "generic-target-code-object-6": {
      modules: [EMPTY_KERNEL + setCodeObjectVersion(600)],
      gpu: "gfx11-generic",
      since: 19,
    },
    "generic-target-default-version": { modules: [EMPTY_KERNEL], gpu: "gfx11-generic", since: 19 },
    "new-gpu": {
      modules: [defineLds("tile", 1024) + defineKernel("first", accessArray("@tile", 3), '"target-cpu"="gfx950"')],
      gpu: "gfx950",
    },
    "retired-gpu": {
      modules: [defineLds("tile", 1024) + defineKernel("first", accessArray("@tile", 3), '"target-cpu"="gfx940"')],
      gpu: "gfx940",
    },
  }),
  ...withCode("lds-limit", {
    "new-gpu-limit": {
      modules: [defineLds("tile", 40000) + defineKernel("first", accessArray("@tile", 3), '"target-cpu"="gfx950"')],
      gpu: "gfx950",
    },
    "unsanitized-module": { modules: [SANITIZED_KERNELS, SANITIZER_RUNTIME] },
  }),
  ...withCode("stack-limit", {
    "stack-in-kernel": defineKernel("first", useStack(140000)),
    "stack-below-limit": defineKernel("first", useStack(131000)),
    "stack-along-path": {
      modules: [
        declareFunction("helper") + defineKernel("first", useStack(80000) + callFunction("helper")),
        defineFunction("helper", useStack(80000), "noinline"),
      ],
    },
    "stack-in-siblings":
      defineFunction("left", useStack(80000), "noinline") +
      defineFunction("right", useStack(80000), "noinline") +
      defineKernel("first", callFunction("left") + callFunction("right")),
    "stack-in-inlined-siblings":
      defineFunction("left", useStack(80000), "alwaysinline") +
      defineFunction("right", useStack(80000), "alwaysinline") +
      defineKernel("first", callFunction("left") + callFunction("right")),
    "stack-in-exported-function": {
      modules: [EMPTY_KERNEL + defineFunction("helper", useStack(140000)).replace("hidden", "protected")],
      internalize: false,
    },
    "stack-in-recursion":
      defineFunction("helper", useStack(80000) + callFunction("helper") + STORE, "noinline") +
      defineKernel("first", useStack(80000) + callFunction("helper")),
    "stack-on-gfx1100": { modules: [defineKernel("first", useStack(270000))], gpu: "gfx1100" },
    "stack-on-gfx1201": { modules: [defineKernel("first", useStack(270000))], gpu: "gfx1201" },
  }),
  ...withCode("undefined-symbol", {
    "sanitized-lds": { modules: [SANITIZED_KERNELS + SANITIZED_FLAG, SANITIZER_RUNTIME] },
    "sanitized-lds-split": { modules: [SANITIZED_KERNELS + SANITIZED_FLAG, SANITIZER_RUNTIME], partitions: 4 },
    "sanitized-lds-without-runtime":
      defineLds("tile", 1024) + defineKernel("first", accessArray("@tile", 3), "sanitize_address") + SANITIZED_FLAG,
    "named-barrier": { modules: [NAMED_BARRIER_KERNELS], gpu: "gfx1250", since: 22 },
    "named-barrier-split": { modules: [NAMED_BARRIER_KERNELS], gpu: "gfx1250", since: 22, partitions: 4 },
    "lds-alias": LDS_ALIAS_KERNELS,
    "lds-alias-split": { modules: [LDS_ALIAS_KERNELS], partitions: 4 },
    "lds-alias-exported-split": { modules: [LDS_ALIAS_KERNELS], partitions: 4, internalize: false },
    "assembly-symbol": { modules: [ASSEMBLY_FUNCTION, HELPER_CALLERS] },
    "assembly-local-symbol": { modules: [ASSEMBLY_FUNCTION.replace(".globl helper", ""), HELPER_CALLERS] },
    "stdpar-host-code": {
      modules: [
        DECLARE_UNSUPPORTED + EMPTY_KERNEL + defineFunction("helper", UNSUPPORTED_CALL).replace("hidden", "protected"),
      ],
      ...STDPAR,
    },
    "stdpar-host-variable": {
      modules: [
        `@counter = external hidden addrspace(1) global i32\n${defineKernel("first", "store volatile i32 %i, ptr addrspace(1) @counter")}`,
      ],
      ...STDPAR,
    },
    "stdpar-logarithm": { modules: [DECLARE_LOG + defineKernel("first", STORE_LOG)], ...STDPAR },
  }),
  ...withCode("unsupported-operation", {
    "stdpar-unsupported-call": { modules: [DECLARE_UNSUPPORTED + defineKernel("first", UNSUPPORTED_CALL)], ...STDPAR },
  }),
  ...withCode("duplicate-symbol", {
    "assembly-symbol-split": { modules: [ASSEMBLY_FUNCTION, HELPER_CALLERS], partitions: 2 },
    "assembly-symbol-and-function": { modules: [ASSEMBLY_FUNCTION, HELPER_CALLERS, defineFunction("helper", STORE)] },
  }),
  ...withCode("target-mismatch", {
    "full-lto-without-unified-bitcode": {
      modules: [EMPTY_KERNEL],
      linkerArguments: ["--lto=full"],
      settings: { requiresUnifiedLto: true },
    },
  }),
};

export function getCaseInputs({ modules }: LinkFailureCase, release = REFERENCE_RELEASE): JobFile[] {
  // LLVM 23 requires the index width of address space 8, which older releases lack.
  const layout = release >= 23 ? DEFAULT_DATA_LAYOUT : DEFAULT_DATA_LAYOUT.replace(":128:48", ":128");
  const header = `target datalayout = "${layout}"\ntarget triple = "amdgcn-amd-amdhsa"\n`;
  return modules.map((text, index) => createTextInput(`${index}.ll`, header + text));
}

/** Returns the settings with which `linkCase` is recorded, by a key such as `22 -O3`. */
export function listCaseSettings(linkCase: LinkFailureCase): Map<string, Partial<LlvmLinkSettings>> {
  const { since = 0 } = linkCase;
  const runs = [
    ...RELEASES.filter((release) => release >= since).map((release) => ({ release, optLevel: 0 }) as const),
    { release: REFERENCE_RELEASE, optLevel: 3 } as const,
  ];
  return new Map(runs.map((run) => [`${run.release} -O${run.optLevel}`, { ...linkCase, ...run }]));
}

export function simulateCase(linkCase: LinkFailureCase, overrides: Partial<LlvmLinkSettings> = {}): Simulation {
  return runSimulation(getCaseInputs(linkCase, overrides.release), { ...linkCase, ...overrides }, linkCase.settings);
}
