// Converts one job to each input format that lto-sim reads.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { getToolOutput, REFERENCE_RELEASE } from "@lto-sim/testing";
import type { Command } from "./measure.ts";

const DEVICE = "hip-amdgcn-amd-amdhsa--gfx90a";

function runLlvmTool(tool: string, ...args: string[]): void {
  getToolOutput(REFERENCE_RELEASE, tool, args);
}

/** Bundles each of `files` for the four target IDs of gfx90a, which the same bitcode is valid for. */
export function writeFourGpuBundles(files: readonly string[], temporaryDirectory: string): string[] {
  const targets = ["+", "-"].flatMap((sramecc) =>
    ["+", "-"].map((xnack) => `${DEVICE}:sramecc${sramecc}:xnack${xnack}`),
  );
  return files.map((file, index) => {
    const output = join(temporaryDirectory, `gpus-${index}.bundle`);
    const inputs = targets.map(() => `-input=${file}`);
    runLlvmTool("clang-offload-bundler", "-type=bc", `-targets=${targets.join()}`, ...inputs, `-output=${output}`);
    return output;
  });
}

export function createInputConverters(
  files: readonly string[],
  temporaryDirectory: string,
  [node, ...cli]: Command,
): Map<string, () => string[]> {
  const convertEachFile = (extension: string, writeOutput: (input: string, output: string) => void) => () =>
    files.map((file, index) => {
      const output = join(temporaryDirectory, `form-${index}.${extension}`);
      writeOutput(file, output);
      return output;
    });
  const convertToSingleFile = (name: string, writeOutput: (output: string) => void) => () => {
    writeOutput(join(temporaryDirectory, name));
    return [join(temporaryDirectory, name)];
  };
  const writeHostObject = (input: string, output: string): void => {
    getToolOutput(REFERENCE_RELEASE, "llvm-mc", ["-triple=x86_64-linux-gnu", "-filetype=obj", "-o", output], "");
    runLlvmTool("llvm-objcopy", `--add-section=__CLANG_OFFLOAD_BUNDLE__${DEVICE}=${input}`, output);
  };
  const writeCompressedBundle = (input: string, output: string): void =>
    runLlvmTool(
      "clang-offload-bundler",
      "-type=bc",
      "-compress",
      `-targets=${DEVICE}`,
      `-input=${input}`,
      `-output=${output}`,
    );
  return new Map([
    [
      "one merged module",
      convertToSingleFile("merged.bc", (output) => runLlvmTool("llvm-link", ...files, "-o", output)),
    ],
    ["an archive", convertToSingleFile("all.a", (output) => runLlvmTool("llvm-ar", "qc", output, ...files))],
    ["host objects", convertEachFile("o", writeHostObject)],
    ["compressed bundles", convertEachFile("bundle", writeCompressedBundle)],
    ["`.ll` text", convertEachFile("ll", (input, output) => runLlvmTool("llvm-dis", input, "-o", output))],
    [
      "MessagePack",
      convertEachFile("msgpack", (input, output) =>
        execFileSync(node, [...cli, "opt", input, "--emit-format=msgpack", "-o", output]),
      ),
    ],
  ]);
}
