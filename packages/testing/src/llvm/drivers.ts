// Builds small offload objects with a real compiler, and captures the ld.lld lines that its driver runs for them.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Compiler, getCompilerRelease } from "./compilers.ts";
import { PROGRAM_DIRECTORY } from "./paths.ts";
import { runInToolchain } from "./toolchain.ts";
import { TOOL_TIMEOUT_MS } from "./tools.ts";

/** The target IDs that each object is compiled for. */
const OBJECTS = {
  app: ["gfx90a", "gfx942"],
  util: ["gfx90a"],
  tuned: ["gfx90a:xnack+", "gfx90a:xnack-"],
  math: ["gfx90a", "gfx942"],
  extra: ["gfx90a"],
  blas: ["gfx90a:xnack+", "gfx1100"],
};

const quoteWord = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;

/** Runs the shell `script` where `compiler` is installed, and throws if it fails. */
export function runCompilerScript(compiler: Compiler, script: string, cwd: string): string {
  const command = ["-ec", script];
  const { status, stdout, stderr } = /-(19|22)$/.test(compiler)
    ? spawnSync("sh", command, { cwd, encoding: "utf8", timeout: TOOL_TIMEOUT_MS })
    : runInToolchain(["sh", ...command], { cwd });
  if (status !== 0) throw new Error(`the script for ${compiler} failed:\n${stdout}${stderr}`);
  return stdout;
}

/** Writes the objects and archives of each offload driver into `old`, `new` and `openmp` under `directory`. */
export function buildDriverObjects(compiler: Compiler, directory: string): void {
  const release = getCompilerRelease(compiler);
  const compile = `clang++-${release} -w -O1 -fPIC -nogpuinc -nogpulib -c`;
  const source = quoteWord(join(PROGRAM_DIRECTORY, "offload-module.cpp"));
  const languages = {
    old: "-x hip -fgpu-rdc --no-offload-new-driver",
    new: "-x hip -fgpu-rdc --offload-new-driver",
    openmp: "-fopenmp",
  };
  const lines = Object.entries(languages).flatMap(([name, flags]) => [
    `mkdir -p ${name}`,
    ...Object.entries(OBJECTS).map(
      ([object, targets]) =>
        `cp source ${object}.cpp; ${compile} ${flags} ${targets.map((target) => `--offload-arch=${target}`).join(" ")} -DNAME=${object} ${object}.cpp -o ${name}/${object}.o`,
    ),
    `(cd ${name}; ar rcD libmath.a math.o extra.o; ar rcD libblas.a blas.o; rm math.o extra.o blas.o)`,
  ]);
  const runtime = `/usr/lib/llvm-${release}/lib/amdgcn-amd-amdhsa`;
  const script = [
    `cp ${source} source`,
    ...lines,
    `echo 'int host_value;' > host.cpp; ${compile} host.cpp; ar rcD libhost.a host.o; rm source *.cpp`,
    `if [ -d ${runtime} ]; then mkdir -p toolchain/bin toolchain/lib; cp -rL ${runtime} toolchain/lib; fi`,
  ];
  mkdirSync(directory, { recursive: true });
  runCompilerScript(compiler, script.join("\n"), directory);
}

/** Stands in for the device linker: saves its arguments and its temporary inputs, and writes an empty output. */
const LINKER_SHIM = `#!/bin/sh
directory=$(mktemp -d "$CAPTURE/XXXXXX")
for word; do
  if [ "$previous" = -o ]; then : >"$word"
  elif [ -f "$word" ]; then count=$((count + 1)); cp "$word" "$directory/$count"; word=$directory/$count; fi
  printf '%s\\n' "$word" >>"$directory/arguments"
  previous=$word
done
`;

/** clang-linker-wrapper 21 reads `--should-extract` from freed memory, so its result varies unless none is reused. */
const DISABLE_FREE = `echo 'void free(void *pointer) {}' | clang-21 -x c -shared -nostdlib -fPIC - -o shims/free.so
export LD_PRELOAD=$PWD/shims/free.so`;

/** Returns a shell line that runs `command` with its device links captured into `capture`. */
function formatCapturingCommand(command: string, capture: string): string {
  return `mkdir -p ${capture}; CAPTURE=$PWD/${capture} COMPILER_PATH=$PWD/shims ${command} >${capture}.log 2>&1 || true`;
}

/** Writes the shims that `formatCapturingCommand` uses. The host linker does nothing. */
export function installLinkerShims(directory: string): void {
  rmSync(join(directory, "captures"), { recursive: true, force: true });
  mkdirSync(join(directory, "shims"), { recursive: true });
  for (const name of ["lld", "ld.lld"]) writeFileSync(join(directory, "shims", name), LINKER_SHIM, { mode: 0o755 });
  writeFileSync(join(directory, "shims/ld"), "#!/bin/sh\n", { mode: 0o755 });
}

/** Returns the ld.lld commands in `capture`, with the runtime's directory replaced by its copy. */
export function readCapturedLinks(directory: string, capture: string): string[][] {
  const runtime = join(directory, "toolchain/lib/amdgcn-amd-amdhsa");
  return readdirSync(join(directory, capture)).map((name) => [
    "ld.lld",
    ...readFileSync(join(directory, capture, name, "arguments"), "utf8")
      .trimEnd()
      .split("\n"),
    ...(existsSync(runtime) ? [`-L${runtime}`] : []),
  ]);
}

/** Runs each of `commands` in `directory`, and returns the ld.lld commands of its device links. */
export function captureDeviceLinks(
  compiler: Compiler,
  commands: readonly (readonly string[])[],
  directory: string,
): string[][][] {
  installLinkerShims(directory);
  const lines = commands.map((words, index) =>
    formatCapturingCommand(words.map(quoteWord).join(" "), `captures/${index}`),
  );
  writeFileSync(join(directory, "commands.sh"), lines.join("\n"));
  const setup = getCompilerRelease(compiler) === 21 ? DISABLE_FREE : "";
  runCompilerScript(compiler, `${setup}\n. ./commands.sh`, directory);
  return commands.map((_, index) => readCapturedLinks(directory, `captures/${index}`));
}
