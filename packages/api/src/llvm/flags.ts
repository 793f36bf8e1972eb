import { type Configuration, formatTargetFeatures } from "@lto-sim/amdgpu-target";
import { formatLlvmFlags } from "../options/llvm-options.ts";

/** Returns the arguments that make ld.lld run the link that `configuration` describes. */
export function getLinkerFlags(configuration: Configuration, targetId: string | undefined, isThin: boolean): string[] {
  const features = formatTargetFeatures(targetId);
  const llvmFlags = [...formatLlvmFlags(configuration, isThin), ...(features ? [`-mattr=${features}`] : [])];
  return [
    "-m",
    "elf64_amdgpu",
    "-shared",
    "--error-limit=0",
    ...(configuration.allowUndefined ? [] : ["--no-undefined"]),
    ...(configuration.allowMultipleDefinition ? ["--allow-multiple-definition"] : []),
    ...(configuration.requiresUnifiedLto ? [`--lto=${isThin ? "thin" : "full"}`] : []),
    `--lto-O${configuration.optimization}`,
    `--lto-CGO${configuration.codegenOptimization}`,
    `-plugin-opt=mcpu=${configuration.gpu.name}`,
    ...llvmFlags.map((flag) => `-plugin-opt=${flag}`),
  ];
}
