// Builds the inputs of `INPUT_CASES`, and records the result of each real link.
// Run: node tools/src/record/input-cases.ts
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempDisposableSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { INPUT_CASES, INPUT_FIXTURES, type InputCaseResult } from "@lto-sim/api/test/support/input-cases";
import { getElement, readKernelMetadata } from "@lto-sim/ir";
import {
  captureDeviceLinks,
  getToolPath,
  PROGRAM_DIRECTORY,
  REFERENCE_RELEASE,
  runCompilerScript,
} from "@lto-sim/testing";

const BUILD_SCRIPT = `
compile() { output=$1; shift; clang++-22 -w -O3 -nogpuinc -nogpulib -cuid=$output "$@" -c exchange.hip -o $output; }
hip() { output=$1; shift; compile $output -fgpu-rdc --offload-arch=gfx90a "$@"; }
bitcode() { hip "$@" --offload-device-only --no-gpu-bundle-output; }
app=-DKERNEL=advance new=--offload-new-driver windows=--target=x86_64-pc-windows-msvc
hip app.o $app; hip library.o -DLIBRARY; hip large.o -DLIBRARY -DCOUNT=20000
hip new-app.o $app $new; hip new-library.o -DLIBRARY $new
hip spirv-app.o $app --offload-arch=amdgcnspirv; hip spirv-library.o -DLIBRARY --offload-arch=amdgcnspirv
llvm-objcopy-22 --rename-section .llvm.offloading=.renamed new-app.o renamed-app.o
hip app.obj $app $windows; hip a-library-with-a-long-name.obj -DLIBRARY $windows
hip new-app.obj $app $new $windows; hip new-library.obj -DLIBRARY $new $windows
compile xnack.o -DLIBRARY -fgpu-rdc --offload-arch=gfx90a:xnack+,gfx90a:xnack-
compile no-rdc.o -DLIBRARY -DKERNEL=other --offload-arch=gfx90a; compile host.o -DLIBRARY -x c++
hip double.o -DLIBRARY -DVALUE=double; hip c-linkage.o -DLIBRARY '-DLINKAGE=extern "C"'
hip static.o -DLIBRARY '-DLINKAGE=static __attribute__((used))'
hip guarded.o -DGUARDED_CALLER; hip switch.o -DSWITCH; hip unoptimized.o -DLIBRARY $app -O0
bitcode plain-app.bc $app; bitcode plain-library.bc -DLIBRARY; bitcode switch.bc -DSWITCH
bitcode with-kernel.bc -DLIBRARY -DKERNEL=compiled
llc-22 -filetype=obj -mcpu=gfx90a plain-app.bc -o machine-app.o; llc-22 -filetype=obj -mcpu=gfx90a with-kernel.bc -o machine-library.o
llvm-ar-22 rcsD liblibrary.a library.o; llvm-ar-22 rcsD libnew.a new-library.o; llvm-ar-22 rcsD libxnack.a xnack.o
llvm-ar-22 rcsD --format=coff library.lib a-library-with-a-long-name.obj
rm exchange.hip with-kernel.bc xnack.o new-library.o a-library-with-a-long-name.obj
`;
const ERRORS = [
  ["undefined-symbol", /undefined (\w+ )?symbol/],
  ["duplicate-symbol", /duplicate symbol/],
  ["lds-limit", /local memory .* exceeds limit/],
] as const;

function runLinker(command: readonly string[], directory: string): InputCaseResult {
  const output = join(directory, "code-object");
  const args = [...command.slice(command[1] === "-flavor" ? 3 : 1), "-o", output];
  const { status, stderr } = spawnSync(getToolPath(REFERENCE_RELEASE, "ld.lld"), args, {
    cwd: directory,
    encoding: "utf8",
  });
  if (status === 0) {
    const kernels = [...readKernelMetadata(readFileSync(output))];
    return {
      ldsBytes: Object.fromEntries(kernels.map(([name, kernel]) => [name, kernel[".group_segment_fixed_size"]])),
    };
  }
  const error = ERRORS.find(([, pattern]) => pattern.test(stderr))?.[0];
  if (!error) throw new Error(`${command.join(" ")} failed with an unexpected error:\n${stderr}`);
  return { error, ldsBytes: {} };
}

rmSync(INPUT_FIXTURES, { recursive: true, force: true });
mkdirSync(INPUT_FIXTURES);
cpSync(join(PROGRAM_DIRECTORY, "exchange.hip"), join(INPUT_FIXTURES, "exchange.hip"));
runCompilerScript("clang++-22", BUILD_SCRIPT, INPUT_FIXTURES);

using work = mkdtempDisposableSync(join(tmpdir(), "lto-sim-inputs-"));
cpSync(INPUT_FIXTURES, work.path, { recursive: true });
const results = Object.entries(INPUT_CASES).map(([name, { command, files }]) => {
  const words = `${command} ${files}`.split(" ");
  const linker = command.startsWith("ld.lld")
    ? words
    : getElement(getElement(captureDeviceLinks("clang++-22", [words], work.path), 0), 0);
  return [name, runLinker(linker, work.path)];
});
writeFileSync(join(INPUT_FIXTURES, "results.json"), `${JSON.stringify(Object.fromEntries(results), undefined, 2)}\n`);
