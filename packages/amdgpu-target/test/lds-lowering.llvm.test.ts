// Compares the output of the simulated LowerModuleLDS with `opt -passes=amdgpu-lower-module-lds`, ignoring value names.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Context, readBitcode, type Release, RELEASES, writeBitcode } from "@lto-sim/ir";
import { createLowerModuleLdsPass, type LdsStrategy } from "@lto-sim/lds-pass";
import {
  generateRandomLink,
  getToolOutput,
  type JobFile,
  readJob,
  REFERENCE_RELEASE,
  runTool,
  toBitcode,
} from "@lto-sim/testing";
import { afterAll, describe, expect, test } from "vitest";
import { getBehaviours } from "../src/config/behaviours.ts";

const SEED_COUNT = Number(process.env["LDS_SEEDS"] ?? 8);
const temporaryDirectory = mkdtempSync(join(tmpdir(), "lds-lowering-"));
afterAll(() => rmSync(temporaryDirectory, { recursive: true }));

/**
 * Resets use lists to program order, as in the linker. Of two conflicting strong definitions, the later one prevails.
 */
function mergeInputs(inputs: readonly JobFile[], release: Release) {
  const paths = inputs.map((input, index) => {
    writeFileSync(join(temporaryDirectory, `${index}.bc`), toBitcode(input, release));
    return join(temporaryDirectory, `${index}.bc`);
  });
  const [linked, output] = [join(temporaryDirectory, "linked.bc"), join(temporaryDirectory, "merged.bc")];
  const [first, ...rest] = paths;
  getToolOutput(release, "llvm-link", [first!, ...rest.map((path) => `--override=${path}`), "-o", linked]);
  getToolOutput(release, "opt", ["-preserve-bc-uselistorder=false", linked, "-o", output]);
  return readFileSync(output);
}

function disassembleBitcode(bitcode: Uint8Array, release: Release) {
  const text = getToolOutput(release, "opt", ["-S", "-discard-value-names"], bitcode);
  return text.replaceAll(/ *; preds = .*/g, "");
}

/** Returns the bitcode that `opt` wrote, or undefined if it rejected the module. */
function expectSameAsOpt(bitcode: Uint8Array, release: Release, strategy: LdsStrategy = "hybrid") {
  const output = join(temporaryDirectory, "real.bc");
  const flags = ["-passes=amdgpu-lower-module-lds", `-amdgpu-lower-module-lds-strategy=${strategy}`];
  const actual = runTool(release, "opt", [...flags, "-preserve-bc-uselistorder=false", "-o", output], bitcode);

  const module = readBitcode(bitcode, new Context({ preservesFullIr: true }), { file: "input.bc" });
  const messages: string[] = [];
  const pass = createLowerModuleLdsPass({ ...getBehaviours(release), strategy, superAlign: true, verified: true });
  pass.run(module, { report: ({ message }) => messages.push(message) });

  if (actual.status !== 0) {
    // The variable in LLVM's message depends on heap addresses, so only the text before it is compared.
    const [, llvmMessage] = /LLVM ERROR: ([^'.\n]*)/.exec(actual.stderr) ?? [];
    expect(messages[0]).toContain(llvmMessage);
    return undefined;
  }
  const lowered = readFileSync(output);
  expect(messages).toEqual([]);
  const reader = release > REFERENCE_RELEASE ? release : REFERENCE_RELEASE;
  expect(disassembleBitcode(writeBitcode(module, { release: reader }), reader)).toBe(
    disassembleBitcode(lowered, reader),
  );
  return lowered;
}

const fixtures = readJob(join(import.meta.dirname, "fixtures/lds"));

describe.each(fixtures)("$name", (fixture) => {
  test.each(RELEASES)("as LLVM %i, and again on the result", (release) => {
    const lowered = expectSameAsOpt(mergeInputs([fixture], release), release);
    expectSameAsOpt(lowered!, release);
  });
  test.each(["module", "table", "kernel"] as const)("with the %s strategy", (strategy) => {
    expectSameAsOpt(mergeInputs([fixture], REFERENCE_RELEASE), REFERENCE_RELEASE, strategy);
  });
});

describe.each(RELEASES)("random modules as LLVM %i", (release) => {
  test.each(Array.from({ length: SEED_COUNT }, (_, index) => index + 1))("seed %i", (seed) => {
    expectSameAsOpt(mergeInputs(generateRandomLink(seed), release), release);
  });
});
