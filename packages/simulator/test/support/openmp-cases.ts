// Measures LLVM's LDS sizes for small OpenMP links against a minimal runtime that is checked in with the tests.
import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { fileURLToPath } from "node:url";
import { createTextInput, type JobFile, type LlvmLinkSettings, REFERENCE_RELEASE, runLlvmLink } from "@lto-sim/testing";

const FIXTURE_DIRECTORY = fileURLToPath(new URL("../fixtures/openmp", import.meta.url));
export const OPENMP_SIZES_FILE = join(FIXTURE_DIRECTORY, "recorded.json");

type Run = Pick<LlvmLinkSettings, "release" | "optLevel" | "internalize">;

export const RUNS: Readonly<Record<string, Run>> = {
  "LLVM 22 -O3": { release: REFERENCE_RELEASE, optLevel: 3, internalize: false },
  "LLVM 22 -O1": { release: REFERENCE_RELEASE, optLevel: 1, internalize: false },
  "LLVM 19 -O3": { release: 19, optLevel: 3, internalize: false },
};

/** LDS bytes, keyed by case, run and kernel. */
export type OpenMpRecord = Record<string, Record<string, Record<string, number>>>;

const readFixture = (...path: string[]): string => readFileSync(join(FIXTURE_DIRECTORY, ...path), "utf8");

export function readOpenMpCases(): Map<string, string> {
  return new Map(
    readdirSync(join(FIXTURE_DIRECTORY, "cases")).map((file) => [parse(file).name, readFixture("cases", file)]),
  );
}

/** A case has the form `kernel MODE @name { ... }`, and may use `%out`, `%n` and the four-byte buffer `%scratch`. */
const KERNEL = /^kernel (spmd|generic) @(\w+) \{\n([^]*?)^\}/gm;

const DECLARATIONS = `
%Configuration = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
%Environment = type { %Configuration, ptr, ptr }
declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_target_deinit()
declare ptr @__kmpc_alloc_shared(i64)
declare void @__kmpc_free_shared(ptr, i64)
declare i32 @omp_get_level()
declare i32 @omp_in_parallel()
declare void @aligned_barrier() convergent
`;

/** Wraps `code` in the prologue and epilogue that clang emits for a target region. */
function expandKernel(_: string, mode: string, name: string, code: string): string {
  const modes = mode === "spmd" ? "i8 0, i8 0, i8 2" : "i8 0, i8 0, i8 1";
  return `@${name}_environment = weak_odr protected addrspace(1) constant %Environment
  { %Configuration { ${modes}, i32 1, i32 256, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }
define weak_odr protected amdgpu_kernel void @${name}(ptr %launch, ptr %out, i32 %n)
    "kernel" "amdgpu-flat-work-group-size"="1,256" {
  %private = alloca i32, addrspace(5)
  %scratch = addrspacecast ptr addrspace(5) %private to ptr
  %role = call i32 @__kmpc_target_init(ptr addrspacecast (ptr addrspace(1) @${name}_environment to ptr), ptr %launch)
  %runs = icmp eq i32 %role, -1
  br i1 %runs, label %user, label %exit
user:
${code}  call void @__kmpc_target_deinit()
  br label %exit
exit:
  ret void
}`;
}

export function createOpenMpInputs(text: string, { release }: Run): JobFile[] {
  const names = Array.from(text.matchAll(KERNEL), ([, , name]) => name);
  // Before LLVM 21, openmp-opt finds kernels by this list.
  const list = `!nvvm.annotations = !{${names.map((_, index) => `!${index + 2}`).join()}}
${names.map((name, index) => `!${index + 2} = !{ptr @${name}, !"kernel", i32 1}`).join("\n")}`;
  const common = readFixture("common.ll");
  return [
    createTextInput(
      "kernels.ll",
      `${common}${DECLARATIONS}${text.replaceAll(KERNEL, expandKernel)}\n${release < 21 ? list : ""}`,
    ),
    createTextInput("runtime.ll", common + readFixture("runtime.ll")),
  ];
}

function measureLdsBytes(text: string, run: Run): Record<string, number> {
  const { status, kernels, diagnostics } = runLlvmLink(createOpenMpInputs(text, run), run);
  if (status !== "ok") throw new Error(`the link ${status}: ${diagnostics[0]?.message}`);
  return Object.fromEntries(kernels.map(({ name, ldsBytes }) => [name, ldsBytes]));
}

export function recordOpenMp(): OpenMpRecord {
  return Object.fromEntries(
    Array.from(readOpenMpCases(), ([name, text]) => [
      name,
      Object.fromEntries(Object.entries(RUNS).map(([title, run]) => [title, measureLdsBytes(text, run)])),
    ]),
  );
}
