// Reads operation-table.json, which tools/src/record/operations.ts records from each release's codegen and assembler.
import { createLazy, type Release } from "@lto-sim/ir";
import type { Gpu } from "./gpus.ts";
import { isProcessorKnown } from "./processors.ts";
import recorded from "./operation-table.json" with { type: "json" };

/** The probed GPU with the same instructions, by the first matching pattern. Any other GPU was probed itself. */
const REPRESENTATIVES: readonly (readonly [RegExp, string])[] = [
  [/^gfx(90[0249c]|9-generic)/, "gfx900"],
  [/^gfx94/, "gfx942"],
  [/^gfx1011/, "gfx1012"],
  [/^gfx10-1/, "gfx1010"],
  [/^gfx10-?3/, "gfx1030"],
  [/^gfx11-?7/, "gfx1170"],
  [/^gfx11/, "gfx1100"],
  [/^gfx12-?5/, "gfx1250"],
  [/^gfx12/, "gfx1200"],
  [/^gfx13/, "gfx1310"],
];

const SUBTARGETS = recorded.subtargets.split(" ");

/** Inverts a record whose values are lists of names. */
function indexByName(groups: Readonly<Record<string, string>>): Map<string, string> {
  return new Map(
    Object.entries(groups).flatMap(([key, names]) => names.split(" ").map((name) => [name, key] as const)),
  );
}

const getOperations = createLazy(() => indexByName(recorded.operations));
const getAssemblyWords = createLazy(() => indexByName(recorded.assembly));

/** The part of the table that applies to one release, GPU and wavefront size. */
export class SubtargetTable {
  /** False if another release or an older GPU generation stands in for the requested one. */
  readonly isProbed: boolean;
  readonly #bit: number;
  readonly #releaseIndex: number;
  readonly #isOptimized: boolean;

  constructor(release: Release, gpu: Gpu, wavefrontSize: number, isOptimized: boolean) {
    const name =
      gpu.generation <= 8 ? "gfx803" : (REPRESENTATIVES.find(([pattern]) => pattern.test(gpu.name))?.[1] ?? gpu.name);
    const isWave64Mode = wavefrontSize > gpu.wavefrontSize;
    const subtarget = isWave64Mode ? `${["gfx1030", "gfx1100"][gpu.generation - 10] ?? "gfx1200"}:wave64` : name;
    this.#bit = 1 << SUBTARGETS.indexOf(subtarget);
    this.#releaseIndex = recorded.releases.findIndex(
      (probed) => probed >= release && isProcessorKnown(name, probed as Release),
    );
    this.#isOptimized = isOptimized;
    this.isProbed =
      gpu.generation >= 8 && subtarget.startsWith(name) && recorded.releases[this.#releaseIndex] === release;
  }

  /** Returns LLVM's message, an empty string if it supports the operation `name`, or undefined if none was recorded. */
  getRejection(name: string): string | undefined {
    const outcome = (this.#isOptimized ? undefined : this.#getOutcome(`O0:${name}`)) ?? this.#getOutcome(name);
    if (outcome === undefined) return undefined;
    const [mask = "", message] = outcome.split(":");
    return Number.parseInt(mask, 16) & this.#bit ? recorded.messages[Number(message)] : "";
  }

  /** Whether the assembler accepts the mnemonic or modifier `word`. Undefined if no subtarget has it. */
  hasAssemblyWord(word: string): boolean | undefined {
    const mask = getAssemblyWords().get(word);
    return mask === undefined ? undefined : (Number.parseInt(mask, 16) & this.#bit) === 0;
  }

  #getOutcome(name: string): string | undefined {
    const outcome = getOperations().get(name)?.split(" ")[this.#releaseIndex];
    return outcome === "-" ? undefined : outcome;
  }
}
