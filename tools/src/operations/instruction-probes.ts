// Probes of instructions, globals and function properties.
import { ATOMIC_OPERATIONS } from "@lto-sim/ir";
import { formatType, type Probe } from "./probe.ts";

const splitWords = (text: string): string[] => text.trim().split(/\s+/);

const WIDE_INTEGERS = splitWords("i128 i256");
const WIDE_FLOATS = splitWords("f80 f128");
const SCALAR_INTEGERS = splitWords("i1 i8 i16 i32 i64 i128 i256");
const SCALAR_FLOATS = splitWords("f16 bf16 f32 f64 f80 f128");
const ADDRESS_SPACES = splitWords("p0 p1 p2 p3 p4 p5 p6 p7 p8 p9 p10");
const CAST_ADDRESS_SPACES = splitWords("p0 p1 p2 p3 p4 p5 p6 p10");
const ATOMIC_ADDRESS_SPACES = splitWords("p0 p1 p3 p5");
const ATOMIC_INTEGERS = splitWords("i8 i16 i32 i64");
const ATOMIC_FLOATS = splitWords("f16 bf16 f32 f64 v2f16 v2bf16 v2f32");

/** The features for which AMDGPURemoveIncompatibleFunctions may delete a function. */
const FEATURES = splitWords(`gfx8-insts gfx9-insts gfx10-insts gfx10-3-insts gfx11-insts gfx12-insts dpp 16-bit-insts
  dot1-insts dot2-insts dot3-insts dot4-insts dot5-insts dot6-insts dot7-insts dot8-insts dot9-insts dot10-insts
  extended-image-insts image-insts s-memrealtime s-memtime-inst gws mai-insts wavefrontsize32`);
const ATTRIBUTES = splitWords(`sspreq sspstrong ssp safestack shadowcallstack "split-stack" "fentry-call"="true"
  "patchable-function-entry"="2" "function-instrument"="xray-always" "probe-stack"="inline-asm"`);
const CALLING_CONVENTIONS = [8, 9, 10, 13, 14, 15, 16, 18, 20, 64, 65, 72, 75, 78, 79, 87, 88, 89, 90, 93, 100];

function combine<Item>(
  lefts: readonly string[],
  rights: readonly string[],
  create: (left: string, right: string) => Item,
) {
  return lefts.flatMap((left) => rights.map((right) => create(left, right)));
}

function createBinaryProbe(opcode: string, mangled: string): Probe {
  const type = formatType(mangled);
  const code = `%result = ${opcode} ${type} %a0${opcode === "fneg" ? "" : ", %a1"}`;
  return { name: `${opcode}.${mangled}`, operands: [type, type], code, result: type };
}

function createCompareProbe(opcode: string, mangled: string): Probe {
  const type = formatType(mangled);
  const code = `%result = ${opcode} ult ${type} %a0, %a1`;
  return { name: `${opcode}.${mangled}`, operands: [type, type], code, result: "i1" };
}

function createCastProbe(opcode: string, to: string, from: string): Probe {
  const [result, type] = [formatType(to), formatType(from)];
  return {
    name: `${opcode}.${to}.${from}`,
    operands: [type],
    code: `%result = ${opcode} ${type} %a0 to ${result}`,
    result,
  };
}

/** `access` is `load`, `store`, their `.atomic` forms, `cmpxchg` or `atomicrmw.OPERATION`. */
function createMemoryProbe(access: string, mangled: string, addressSpace: string, suffix = ""): Probe {
  const [type, pointer] = [formatType(mangled), formatType(addressSpace)];
  const [opcode, variant = ""] = access.split(".");
  const scope = suffix === ".unknown-scope" ? 'syncscope("device")' : "";
  const ordering = variant || opcode === "cmpxchg" ? `${scope} monotonic` : "";
  const tail = `${ordering} ${opcode === "cmpxchg" ? "monotonic" : ""}, align ${suffix === ".misaligned" ? 1 : 16}`;
  const code = {
    load: `%result = load ${variant} ${type}, ${pointer} %a0 ${tail}`,
    store: `store ${variant} ${type} %a1, ${pointer} %a0 ${tail}`,
    cmpxchg: `%pair = cmpxchg ${pointer} %a0, ${type} %a1, ${type} %a2 ${tail}
      %result = extractvalue { ${type}, i1 } %pair, 0`,
    atomicrmw: `%result = atomicrmw ${variant} ${pointer} %a0, ${type} %a1 ${tail}`,
  }[opcode as string];
  const name = suffix
    ? `${variant === "atomic" ? access : opcode}.${addressSpace}${suffix}`
    : `${access}.${mangled}.${addressSpace}`;
  return { name, operands: [pointer, type, type], code, result: opcode === "store" ? undefined : type };
}

function listMemoryProbes(): Probe[] {
  const listAtomics = (access: string, types: readonly string[]): Probe[] =>
    combine(types, ATOMIC_ADDRESS_SPACES, (type, space) => createMemoryProbe(access, type, space));
  const accesses = ["load.atomic", "store.atomic", "cmpxchg", "atomicrmw.add"];
  return [
    ...combine(["load", "store"], ADDRESS_SPACES, (access, space) => ({
      ...createMemoryProbe(access, "i32", space),
      name: `${access}.${space}`,
    })),
    ...combine(["load", "store"], ["f80", "scalable"], (access, type) => ({
      ...createMemoryProbe(access, type === "scalable" ? "nxv2i32" : type, "p1"),
      name: `${access}.${type}`,
    })),
    ...["load.atomic", "store.atomic", "atomicrmw.xchg"].flatMap((access) => listAtomics(access, ATOMIC_FLOATS)),
    ...["load.atomic", "store.atomic", "cmpxchg"].flatMap((access) => listAtomics(access, ATOMIC_INTEGERS)),
    ...ATOMIC_OPERATIONS.flatMap((operation) =>
      listAtomics(`atomicrmw.${operation}`, operation.startsWith("f") ? ATOMIC_FLOATS : ATOMIC_INTEGERS),
    ),
    ...combine(accesses, ["p2", "p4", "p6"], (access, space) => createMemoryProbe(access, "i32", space)),
    ...[".misaligned", ".oversized", ".unknown-scope"].flatMap((suffix) =>
      combine(accesses, ATOMIC_ADDRESS_SPACES, (access, space) =>
        createMemoryProbe(access, suffix === ".oversized" ? "i128" : "i32", space, suffix),
      ),
    ),
    { name: "fence.unknown-scope", code: 'fence syncscope("device") seq_cst' },
  ];
}

function createGlobalProbe(name: string, qualifier: string, addressSpace: number): Probe {
  return {
    name,
    globals: [`@variable$ = hidden ${qualifier} addrspace(${addressSpace}) global i32 poison`],
    code: `store volatile ptr addrspace(${addressSpace}) @variable$, ptr addrspace(1) %memory`,
  };
}

function listControlProbes(): Probe[] {
  const useAlloca = "store volatile i32 0, ptr addrspace(5) %array";
  return [
    { name: "alloca.dynamic", operands: ["i32"], code: `%array = alloca i32, i32 %a0, addrspace(5)\n${useAlloca}` },
    {
      name: "call.variadic",
      operands: ["ptr", "i32"],
      code: "call void (i32, ...) %a0(i32 %a1, i32 %a1)",
    },
    { name: "va_arg", operands: ["ptr"], code: "%result = va_arg ptr %a0, i32", result: "i32" },
    {
      name: "indirectbr",
      operands: ["ptr"],
      code: `indirectbr ptr %a0, [label %first, label %second]
        first: store volatile ptr blockaddress(@probe$, %first), ptr addrspace(1) %memory
        br label %second
        second: store volatile ptr blockaddress(@probe$, %second), ptr addrspace(1) %memory`,
    },
    {
      name: "callbr",
      code: `callbr void asm sideeffect "", "!i"() to label %first [label %second]
        first: store volatile i32 0, ptr addrspace(1) %memory
        br label %second
        second:`,
    },
    ...ATTRIBUTES.map((attributes) => ({
      name: `attribute.${/[\w-]+/.exec(attributes)?.[0]}`,
      attributes,
      code: `%array = alloca [400 x i8], addrspace(5)\n${useAlloca}`,
    })),
    ...CALLING_CONVENTIONS.map((id) => ({ name: `convention.${id}`, convention: `cc ${id}` })),
    ...FEATURES.map((feature) => ({
      name: `feature.${feature}`,
      attributes: `"target-features"="+${feature}"`,
      isTargetSpecific: true,
    })),
    createGlobalProbe("global.thread_local", "thread_local", 1),
    ...[0, 2, 5, 6, 10].map((addressSpace) => createGlobalProbe(`global.p${addressSpace}`, "", addressSpace)),
  ];
}

export function listInstructionProbes(): Probe[] {
  const listCasts = (opcodes: string, results: readonly string[], operands: readonly string[]): Probe[] =>
    splitWords(opcodes).flatMap((opcode) =>
      combine(results, operands, (to, from) => createCastProbe(opcode, to, from)),
    );
  return [
    ...combine(
      splitWords("add sub mul udiv sdiv urem srem shl lshr ashr and or xor"),
      WIDE_INTEGERS,
      createBinaryProbe,
    ),
    ...combine(splitWords("fadd fsub fmul fdiv frem fneg"), WIDE_FLOATS, createBinaryProbe),
    ...combine(["icmp"], ["i128", "i256"], createCompareProbe),
    ...combine(["fcmp"], ["f80", "f128"], createCompareProbe),
    ...listCasts("fptosi fptoui", SCALAR_INTEGERS, SCALAR_FLOATS),
    ...listCasts("sitofp uitofp", SCALAR_FLOATS, SCALAR_INTEGERS),
    ...listCasts("fpext fptrunc", SCALAR_FLOATS, SCALAR_FLOATS),
    ...listCasts("addrspacecast", CAST_ADDRESS_SPACES, CAST_ADDRESS_SPACES),
    ...listMemoryProbes(),
    ...listControlProbes(),
  ];
}
