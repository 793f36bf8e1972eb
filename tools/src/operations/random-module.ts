// A module with one unusual operation, in types, operands and surroundings that the recorded probes do not have.
import type { Release } from "@lto-sim/ir";
import type { SeededRandom } from "@lto-sim/testing";
import { formatModuleHeader, formatProbeCode, type Probe } from "./probe.ts";
import { getCodeObjectVersion } from "./run-probes.ts";

/** CDNA 2, CDNA 3 and 4, RDNA 2, RDNA 3 and RDNA 4, with members that were not probed themselves. */
const GPU_FAMILIES = [
  ["gfx90a"],
  ["gfx942", "gfx950"],
  ["gfx1030", "gfx1035"],
  ["gfx1100", "gfx1103", "gfx1151"],
  ["gfx1201"],
];

export interface RandomModule {
  readonly name: string;
  readonly gpu: string;
  readonly level: 0 | 2 | 3;
  readonly text: string;
}

function varyTypes(random: SeededRandom, text: string, { isTargetSpecific }: Probe): string {
  if (isTargetSpecific) return text;
  const length = random.pickItem([2, 2, 3, 4, 8]);
  const wideBits = random.pickItem([256, 192, 512]);
  const ordering = random.pickItem(["monotonic", "seq_cst"]);
  const scope = text.includes("syncscope") ? "" : random.pickItem(["", 'syncscope("agent")', 'syncscope("workgroup")']);
  return text
    .replaceAll("<2 x", `<${length} x`)
    .replaceAll(".v2", `.v${length}`)
    .replaceAll("i256", `i${wideBits}`)
    .replace(/monotonic( monotonic)?/, (_, failure?: string) => `${scope} ${ordering}${failure ?? ""}`);
}

/** Replaces one operand with a constant, or drops the result. */
function varyOperands(random: SeededRandom, probe: Probe): Probe {
  const variation = random.pickWeighted({ none: 7, constant: 2, unused: 1 });
  if (variation === "unused") return { ...probe, result: undefined };
  const index = random.nextInteger(0, 2);
  const type = probe.operands?.[index] ?? "";
  const constant = /^i\d\d+$/.test(type) ? "3" : /^(half|float|double)$/.test(type) ? "1.5" : undefined;
  return variation === "constant" && constant
    ? { ...probe, code: probe.code?.replaceAll(`%a${index}`, constant) }
    : probe;
}

function surroundCode(random: SeededRandom, code: string): string {
  const test = "%count = load volatile i32, ptr addrspace(1) %memory\n%taken = icmp sgt i32 %count, 4";
  return {
    plain: code,
    branch: `${test}\nbr i1 %taken, label %body, label %exit\nbody:\n${code}\nbr label %exit\nexit:`,
    loop: `br label %body\nbody:\n${code}\n${test}\nbr i1 %taken, label %body, label %exit\nexit:`,
    unreachable: `br label %exit\nbody:\n${code}\nbr label %exit\nexit:`,
  }[random.pickWeighted({ plain: 8, branch: 7, loop: 4, unreachable: 1 })];
}

export function generateModule(random: SeededRandom, probes: readonly Probe[], release: Release): RandomModule {
  const probe = varyOperands(random, random.pickItem(probes));
  const gpu = random.pickItem(random.pickItem(GPU_FAMILIES));
  const isWave64 = gpu.length > 6 && !probe.attributes?.includes("target-features") && random.nextBoolean(0.2);
  const target = `"target-cpu"="${gpu}" ${isWave64 ? '"target-features"="+wavefrontsize64"' : ""}`;
  const hasOwnConvention = probe.convention?.startsWith("cc") === true;
  const convention = hasOwnConvention ? probe.convention : random.pickItem(["amdgpu_kernel", ""]);
  const text = `${formatModuleHeader(getCodeObjectVersion(release))}
    ${(probe.globals ?? []).join("\n")}
    define protected ${convention} void @probe$(ptr addrspace(1) %memory) ${probe.attributes ?? ""} ${target} {
      ${surroundCode(random, formatProbeCode(probe))}
      ret void
    }`;
  return {
    name: probe.name,
    gpu,
    level: random.pickItem([0, 2, 3]),
    text: varyTypes(random, text.replaceAll("$", ""), probe),
  };
}
