// Probes of the generic and AMDGPU intrinsics of a release. LLVM supplies the names and signatures.
import type { Release } from "@lto-sim/ir";
import { sendRequests } from "./probe-server.ts";
import { formatType, type Probe } from "./probe.ts";

const FLOATS = "f16 bf16 f32 f64 f128 v2f16 v2bf16";
const INTEGERS = "i8 i16 i32 i64 i128 v2i16";
const withSuffix = (types: string, suffix: string): string => types.replaceAll(/\S+/g, `$&.${suffix}`);
const FLOAT_FUNCTIONS =
  "a?(sin|cos|tan)h?|atan2|sincos(pi)?|exp(2|10)?|log(2|10)?|pow|sqrt|fabs|fma|fmuladd|copysign|canonicalize|modf|" +
  "floor|ceil|trunc|rint|nearbyint|round(even)?|m(in|ax)(num|imum|imumnum)|is.fpclass|arithmetic.fence";

/**
 * The overloads to probe, by the first pattern that matches the name without `llvm.`. LLVM's verifier rejects those
 * that do not apply. An overloaded intrinsic without a match is not probed.
 */
const OVERLOADS: readonly (readonly [pattern: string, overloads: string])[] = [
  [FLOAT_FUNCTIONS, FLOATS],
  [`experimental.constrained.(${FLOAT_FUNCTIONS}|f(add|sub|mul|div|rem))`, "f16 f32 f64"],
  ["powi|ldexp|frexp", withSuffix("f16 bf16 f32 f64 f128", "i32")],
  ["l?l(rint|round)|fpto[su]i.sat", "i32.f16 i32.f32 i32.f64 i64.f16 i64.f32 i64.f64 i64.f128"],
  ["abs|bitreverse|bswap|ct(lz|tz|pop)|clmul|fsh[lr]|[su](min|max)|[su]\\w+.(sat|with.overflow|fix|fix.sat)", INTEGERS],
  ["[su]cmp", "i8.i32 i32.i64 i8.i128"],
  ["vector.reduce.f\\w+", "v2f16 v2bf16 v2f32 v2f64"],
  ["vector.(reduce.\\w+|reverse)", "v2i8 v2i32 v2i64"],
  ["masked.(load|store)", "v2f32.p0 v2f32.p1 v2f32.p3"],
  ["masked.(gather|scatter)", "v2f32.v2p0 v2f32.v2p1"],
  ["mem(cpy|move).element.unordered.atomic", "p0.p0.i64 p1.p1.i64"],
  ["memset.element.unordered.atomic", "p0.i64 p1.i64"],
  ["(addressof)?returnaddress|frameaddress|sponentry|stack(address|save|restore)|thread.pointer|prefetch", "p0 p1 p5"],
  ["[gs]et.fp(env|mode)|vscale|get.dynamic.area.offset", "i32 i64"],
  ["amdgcn.(wmma.*|swmmac.*|if|else|loop|end.cf|if.break|cs.chain|call.whole.wave|set.inactive.chain.arg)", ""],
  ["amdgcn.(inverse.)?ballot|amdgcn.(s.(quadmask|wqm|sendmsg.rtn)|[su]bfe|ds.\\w+.gs.reg.rtn)", "i32 i64"],
  ["amdgcn.icmp", "i32.i32 i64.i32"],
  ["amdgcn.fcmp", "i32.f32 i64.f32"],
  ["amdgcn.(class|cos|sin|tanh|exp2|log|rcp|rsq|sqrt|fract|fmed3|frexp.mant|div.\\w+)", "f16 bf16 f32 f64"],
  ["amdgcn.frexp.exp", "i16.f16 i32.f32 i32.f64"],
  ["amdgcn.trig.preop", "f64"],
  ["amdgcn.ds.(append|consume)", "p3"],
  ["amdgcn.s.prefetch.data", "p4"],
  ["amdgcn.ds.f(add|min|max)", "f32"],
  ["amdgcn.(flat|global).atomic.\\w+(.num)?", "f32.p0 f64.p0 v2f16.p0 f32.p1 f64.p1 v2f16.p1 i32.p1"],
  ["amdgcn.load.to.lds", "p1"],
  ["amdgcn.make.buffer.rsrc", "p0 p8.p0"],
  ["amdgcn.addrspacecast.nonnull", "p0.p3"],
  ["amdgcn.mfma.scale.*", "v8i32.v8i32"],
  ["amdgcn.*(tr16|tr).b128", "v8i16 v4i16"],
  ["amdgcn.*tr16.b64", "v4i16"],
  ["amdgcn.global.load.tr.b64", "v2i32 i32"],
  ["amdgcn.*.b64", "v2i32"],
  ["amdgcn.*.b96", "v3i32"],
  ["amdgcn.*.b128", "v4i32"],
  ["amdgcn.*buffer.atomic.f\\w+", "f32 f64 v2f16 v2bf16"],
  ["amdgcn.*buffer.*format", "f32"],
  ["amdgcn.image.load.2d", "v4f32.i32 v4f32.i32.v8i32"],
  ["amdgcn.image.bvh.intersect.ray", "i32.v3f32 i64.v3f32"],
  ["amdgcn.image.*", ""],
  ["amdgcn.(wave.reduce.f\\w+|fmad.ftz|\\w+.clamp|exp(.row)?)", "f32"],
  ["amdgcn.*", "i32"],
];

/** Values for `immarg` parameters, by the first matching pattern. */
const IMMEDIATES: readonly (readonly [pattern: RegExp, value: number])[] = [
  [/\.lds$|\.element\.|\.fix/, 4],
  [/amdgcn\.icmp/, 32],
  [/amdgcn\.(fcmp|s\.sendmsg|ds\.ordered)|fpclass|prefetch$|image/, 1],
  [/^/, 0],
];

/** Intrinsics that an earlier pass lowers, that need a particular context, or for which a `raw.ptr` form stands. */
const UNPROBED =
  /^llvm\.(amdgcn\.(struct\.|raw\.(?!ptr)|cooperative|reloc)|reloc|dbg|coro|objc|instrprof|gc|seh|local|call\.prealloc|icall|(public\.)?type\.|experimental\.(guard|widenable|convergence|patchpoint))/;

/** Derives the fragment types of a WMMA intrinsic from its name, for each wavefront size and register layout. */
function listMatrixOverloads(isSparse: boolean, output: string, depth: number, input: string): string[] {
  const formatFragment = (element: string, length: number): string => {
    const packedBits = Number(/^(?:iu|fp|bf)([48])$/.exec(element)?.[1] ?? 0);
    if (packedBits === 0) return `v${length}${element === "bf16" && depth === (isSparse ? 32 : 16) ? "i16" : element}`;
    return length * packedBits > 32 ? `v${(length * packedBits) / 32}i32` : "i32";
  };
  return [32, 64].flatMap((waveSize) => {
    const inputLength = (16 * depth) / waveSize;
    const result = formatFragment(output, 256 / waveSize);
    if (isSparse)
      return `${result}.${formatFragment(input, inputLength / 2)}.${formatFragment(input, inputLength)}.i16`;
    // GFX11 replicates the inputs, and uses half of each register for a 16-bit result.
    const gfx11 = `${formatFragment(output, (output.endsWith("16") ? 512 : 256) / waveSize)}.${formatFragment(input, 16)}`;
    return [`${result}.${formatFragment(input, inputLength)}`, ...(depth === 16 ? [gfx11] : [])];
  });
}

function listOverloads(name: string): string[] {
  if (!name.endsWith("*")) return [""];
  const [, family, output = "", depth, input = ""] =
    /\.(swmmac|wmma)\.(b?[fi]\d+)\.16x16x(\d+)\.([a-z]+\d+)\b/.exec(name) ?? [];
  if (family) return [...new Set(listMatrixOverloads(family === "swmmac", output, Number(depth), input))];
  const overloads = OVERLOADS.find(([pattern]) => new RegExp(`^llvm.(${pattern})\\*$`).test(name))?.[1];
  return overloads ? overloads.split(" ") : [];
}

function createCallProbe(baseName: string, declaration: string): Probe[] {
  const match = /^declare (.*?) @([\w.]+)\((.*)\)( #\d+)?$/.exec(declaration);
  if (!match || /\b(token|label)\b|\.\.\./.test(declaration)) return [];
  const [, returned = "", name = "", parameterList = ""] = match;
  const findType = (text: string): string =>
    /\{.*\}|<.*>|ptr( addrspace\(\d+\))?|\b(i\d+|half|bfloat|float|double|fp128|void|metadata)\b/.exec(
      text.replaceAll(/range\(.*?\)/g, ""),
    )?.[0] ?? "";
  const parameters = parameterList.split(/, (?![^(]*\))/).filter(Boolean);
  const isConstrained = name.includes(".constrained.");
  const immediate = IMMEDIATES.find(([pattern]) => pattern.test(baseName))?.[1];
  const operands: string[] = [];
  let immediateCount = 0;
  const callArguments = parameters.map((parameter, index) => {
    const type = findType(parameter);
    if (type === "metadata")
      return `metadata !"${index === parameters.length - 1 ? (isConstrained ? "fpexcept.strict" : "agent") : "round.dynamic"}"`;
    if (!parameter.includes("immarg")) return `${type} %a${operands.push(type) - 1}`;
    return `${type} ${immediateCount++ === 0 && type !== "i1" ? immediate : 0}`;
  });
  const result = findType(returned);
  const isTargetSpecific = /^llvm\.(amdgcn|r600)\./.test(name);
  return [
    {
      name,
      globals: [`declare ${result} @${name}(${parameters.map(findType).join(", ")})`],
      operands,
      code: `${result === "void" ? "" : "%result = "}call ${result} @${name}(${callArguments.join(", ")})${isConstrained ? " strictfp" : ""}`,
      result: result === "void" ? undefined : result,
      attributes: isConstrained ? "strictfp" : "",
      // Many AMDGPU intrinsics need uniform operands.
      convention: isTargetSpecific ? "amdgpu_kernel" : "",
      isTargetSpecific: isTargetSpecific || name.endsWith("counter"),
      isSpeculative: isTargetSpecific && (immediateCount > 0 || name !== baseName),
    },
  ];
}

/** Returns the probes of each intrinsic, by its name without a type suffix. */
export function listIntrinsicProbes(release: Release): Map<string, Probe[]> {
  const target = { release, subtarget: "gfx90a", level: 0 } as const;
  const names = (sendRequests(target, ["L"])[0] as string).trim().split(" ");
  // The generic intrinsics are sorted, and precede those of the targets.
  const firstTargetIndex = names.indexOf("llvm.xray.typedevent") + 1;
  const candidates = names
    .filter((name, index) => (index < firstTargetIndex || /^llvm\.(amdgcn|r600)\./.test(name)) && !UNPROBED.test(name))
    .flatMap((name) => listOverloads(name).map((overload) => ({ baseName: name.replace("*", ""), overload })));
  const declarations = sendRequests(
    target,
    candidates.map(({ baseName, overload }) => {
      const types = overload.split(".").filter(Boolean).map(formatType);
      return `D${baseName}\ndeclare void @types(${types.join(", ")})`;
    }),
  );
  const probes = new Map<string, Probe[]>();
  for (const [index, { baseName }] of candidates.entries())
    probes.getOrInsert(baseName, []).push(...createCallProbe(baseName, declarations[index] as string));
  return probes;
}
