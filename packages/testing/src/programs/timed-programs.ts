// Builds the programs of packages/testing/programs as link jobs. They need clang and libclc, but no ROCm.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getCachedDirectory } from "../llvm/cache.ts";
import { PROGRAM_DIRECTORY } from "../llvm/paths.ts";
import { getToolOutput, REFERENCE_RELEASE } from "../llvm/tools.ts";

const LIBCLC = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";

const HIP = ["-x", "hip", "-std=c++17", "-fgpu-rdc", "-nogpuinc", "--offload-arch=gfx90a", "-cuid=program"];
const DEVICE_ONLY = ["--offload-device-only", "--no-gpu-bundle-output"];
const OPENCL = ["-x", "cl", "-cl-std=CL1.2", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-flto"];

/** Returns the job's directory. `flags` follow `-O3` and can override it. */
export function buildProgram(file: string, flags: readonly string[] = []): string {
  // The source is passed on stdin, so that the bitcode does not contain the checkout's path.
  const source = readFileSync(join(PROGRAM_DIRECTORY, file), "utf8");
  const isOpenCl = file.endsWith(".cl");
  const language = isOpenCl ? OPENCL : [...HIP, ...DEVICE_ONLY];
  const args = [...language, "-nogpulib", "-I", PROGRAM_DIRECTORY, "-O3", ...flags, "-c", "-"];
  const key = [...args, source, readFileSync(join(PROGRAM_DIRECTORY, "device.h"))];
  return getCachedDirectory(REFERENCE_RELEASE, key, (directory) => {
    getToolOutput(REFERENCE_RELEASE, "clang", [...args, "-o", join(directory, "device.bc")], source);
    if (isOpenCl) copyFileSync(LIBCLC, join(directory, "libclc.bc"));
  });
}
