// Links in which the driver's choice of modules decides the verdict. tools/src/record/input-cases.ts builds them.
import { join } from "node:path";
import { ROOT } from "@lto-sim/testing";

export const INPUT_FIXTURES = join(ROOT, "fixtures/inputs");
export const DRIVER_FIXTURES = join(ROOT, "fixtures/drivers");

const HIP = "clang++-22 -O3 -fgpu-rdc --hip-link --offload-arch=gfx90a";
const NEW_HIP = `${HIP} --offload-new-driver`;
const WINDOWS = "--target=x86_64-pc-windows-msvc -fuse-ld=ld -nostdlib";
const LLD = "ld.lld-22 -shared --no-undefined -plugin-opt=mcpu=gfx90a";

export interface InputCase {
  readonly command: string;
  readonly files: string;
  /** Part of the message for the undefined symbol. */
  readonly cause?: string;
}

export const INPUT_CASES: Record<string, InputCase> = {
  "an archive listed twice": { command: HIP, files: "app.o liblibrary.a liblibrary.a" },
  "an archive listed twice, new driver": { command: NEW_HIP, files: "new-app.o libnew.a libnew.a" },
  "an object listed twice": { command: HIP, files: "app.o library.o library.o" },
  "an LDS overflow": { command: HIP, files: "app.o large.o" },
  "SPIR-V beside a GPU": { command: HIP, files: "spirv-app.o spirv-library.o" },
  "a renamed offload section": { command: NEW_HIP, files: "renamed-app.o libnew.a" },
  "COFF, old driver": { command: `${HIP} ${WINDOWS}`, files: "app.obj library.lib" },
  "COFF, new driver": { command: `${NEW_HIP} ${WINDOWS}`, files: "new-app.obj new-library.obj" },
  "bitcode that calls machine code": { command: LLD, files: "plain-app.bc machine-library.o" },
  "machine code that calls bitcode": { command: LLD, files: "machine-app.o plain-library.bc" },
  "machine code with an undefined symbol": { command: LLD, files: "switch.bc machine-app.o", cause: "machine-app.o" },
  "a symbol in both bitcode and machine code": { command: LLD, files: "plain-library.bc machine-library.o" },
  "a library for other target IDs": {
    command: HIP,
    files: "app.o libxnack.a",
    cause: "libxnack.a(xnack.o) defines it only for gfx90a:xnack+ and gfx90a:xnack-, and this link is for gfx90a",
  },
  "a library from the old driver": {
    command: NEW_HIP,
    files: "new-app.o liblibrary.a",
    cause: "liblibrary.a(library.o) defines it, but was compiled by the old offload driver",
  },
  "a library from the new driver": {
    command: HIP,
    files: "app.o libnew.a",
    cause: "compiled by the new offload driver",
  },
  "a library without -fgpu-rdc": {
    command: HIP,
    files: "app.o no-rdc.o",
    cause: "no-rdc.o, compiled without -fgpu-rdc",
  },
  "a library for the host": { command: HIP, files: "app.o host.o", cause: "host.o defines it for the host only" },
  "another signature": { command: HIP, files: "app.o double.o", cause: "_Z8exchangedi, which has another signature" },
  "C linkage": { command: HIP, files: "app.o c-linkage.o", cause: "c-linkage.o defines it with C linkage" },
  "internal linkage": { command: HIP, files: "app.o static.o", cause: "with internal linkage" },
  "an archive inside -Wl": {
    command: `${HIP} -Wl,liblibrary.a`,
    files: "app.o",
    cause: "liblibrary.a(library.o) defines it, but HIP's old driver loads nothing that is named in -Wl",
  },
  "a disabled call at -O3": { command: HIP, files: "guarded.o switch.o" },
  "a disabled call at -O1": {
    command: `${HIP} -O1`,
    files: "guarded.o switch.o",
    cause: "keeps at -O1 and removes at -O2",
  },
};

/** What the real ld.lld did. */
export interface InputCaseResult {
  readonly error?: "undefined-symbol" | "duplicate-symbol" | "lds-limit";
  readonly ldsBytes: Record<string, number>;
}
