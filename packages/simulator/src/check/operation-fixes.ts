/** The usual fix for a rejected operation, by the first pattern that matches its description. */
const FIXES: readonly (readonly [RegExp, string])[] = [
  [/assembly/, "Guard the assembly with the GPU's macro, such as __gfx90a__, or use a builtin"],
  [/^a call of (?!a variadic)/, "Keep the call out of device code"],
  [/ballot|^llvm\.amdgcn\.[if]cmp/, "Use the form that matches the wavefront size"],
  [/^llvm\.amdgcn\./, "Guard the builtin with __has_builtin, or build for a GPU that has it"],
  [
    /^llvm\.(nvvm|x86|aarch64|arm|ppc|riscv)\./,
    "It belongs to another target; compile this file for AMDGPU, with its guards",
  ],
  [/\.f(80|128)\b/, "Use double in device code"],
  [
    /^llvm\.(a?(sin|cos|tan)|exp|log|pow)/,
    "Call the device library's function, with a float or double argument, in place of a __builtin_ or long double form",
  ],
  [/\.oversized$/, "Use atomics of at most 64 bits"],
  [/\.misaligned$/, "Align the atomic object to its size; it may be in a packed struct"],
  [/\.unknown-scope$/, "Use one of the scopes agent, workgroup, wavefront and singlethread"],
  [/thread_local/, "Use a local variable, or an array indexed by work item"],
  [/in address space/, "Put the variable in global memory"],
  [/dso_local/, "Give it hidden or protected visibility"],
  [/attribute ssp/, "Pass -fno-stack-protector to the device compilation"],
  [/alloca/, "Give the array a constant size"],
  [/^/, "Keep it out of device code"],
];

export function getUsualFix(operation: string): string {
  return FIXES.find(([pattern]) => pattern.test(operation))?.[1] as string;
}
