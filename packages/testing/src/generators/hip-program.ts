// Generates a HIP C++ program of several files, whose kernels call device functions that use LDS in common idioms.
import type { HipSources } from "../programs/hip.ts";
import { generateFlagTest, generateSizeArgument } from "./hip-expressions.ts";
import { type IdiomContext, IDIOMS } from "./hip-idioms.ts";
import { SeededRandom } from "./seeded-random.ts";

const FILE_COUNT = 4;
/** Many kernels share the cost of starting the compiler and the linker. */
const KERNEL_COUNT = 50;
/** An overflow hides the sizes of the other kernels, so a program with large arrays has few kernels. */
const NEAR_LIMIT = { probability: 0.2, kernelCount: 2, bytes: 65_536 };
const TYPES = ["float", "float", "int", "double", "short"];

const PRELUDE = `#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(size) __attribute__((amdgpu_flat_work_group_size(1, size)))
__device__ __forceinline__ int get_thread_index() { return __builtin_amdgcn_workitem_id_x(); }
__device__ __forceinline__ int get_block_size() { return __builtin_amdgcn_workgroup_size_x(); }
__device__ __forceinline__ void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
template <class T> __device__ T shuffle(T value, int lane) { return __builtin_amdgcn_ds_bpermute(lane * 4, value); }
template <class F> __device__ void for_each_item(int count, F visit) { for (int item = 0; item < count; ++item) visit(item); }
struct Settings { bool deterministic; int items; };
extern __constant__ int debug_level;
extern __device__ bool uses_staging;
extern __device__ const bool is_checked_build;
extern __device__ const int tile_size;
extern __device__ const Settings default_settings;
__device__ Settings get_settings();
__device__ int get_item_count();
__device__ int get_lane_index();
__device__ bool is_tracing();`;

function generateSettings(random: SeededRandom): string {
  const generateStruct = () => `{${random.nextBoolean(0.5)}, ${random.pickItem([1, 4, 8])}}`;
  return `__constant__ int debug_level;
__device__ bool uses_staging = ${random.nextBoolean(0.5)};
__device__ const bool is_checked_build = ${random.nextBoolean(0.5)};
__device__ const int tile_size = ${random.pickItem([16, 64, 256])};
__device__ const Settings default_settings = ${generateStruct()};
__device__ Settings get_settings() { return ${generateStruct()}; }
__device__ int get_item_count() { return ${random.pickItem([2, 4, 128])}; }
__device__ int get_lane_index() { return get_thread_index() % 64; }
__device__ bool is_tracing() { return ${random.pickItem(["false", "debug_level > 0"])}; }`;
}

class HipProgramGenerator {
  readonly header = [PRELUDE];
  readonly files = Array.from({ length: FILE_COUNT }, (): string[] => []);
  readonly #random: SeededRandom;
  readonly #functionsByType = new Map<string, string[]>();
  #functionCount = 0;

  constructor(random: SeededRandom) {
    this.#random = random;
    this.#addDefinition(generateSettings(random));
  }

  addKernel(name: string, isNearLimit: boolean): void {
    const random = this.#random;
    const type = random.pickItem(TYPES);
    const bounds = random.pickItem(["", "__launch_bounds__(64) ", "__launch_bounds__(256) "]);
    const length = isNearLimit
      ? `${NEAR_LIMIT.bytes - random.pickItem([16, 256, 1024])} / sizeof(${type})`
      : random.pickItem([5, 64, 256]);
    const staging = `__shared__ ${type} input[${length}];
input[thread % (${length})] = value;
__syncthreads();
value = input[(thread + 2) % (${length})];`;
    const calls = random.generateList(1, 2, () => {
      const guard = random.nextBoolean(0.15) ? `if (${generateFlagTest(random)}) ` : "";
      return `${guard}value = ${this.#pickFunction(type)}(value, data, ${generateSizeArgument(random)});`;
    });
    this.#addDefinition(`extern "C" __global__ ${bounds}void ${name}(${type} *data, int count) {
const unsigned thread = get_thread_index();
${type} value = data[thread];
${isNearLimit || random.nextBoolean(0.4) ? staging : ""}
${random.nextBoolean(0.1) ? `if (${generateFlagTest(random)}) return;` : ""}
${calls.join("\n")}
data[thread] = value;
}`);
  }

  #addDefinition(text: string): void {
    this.#random.pickItem(this.files).push(text);
  }

  #addFunction(signature: string, body: string): void {
    const kind = this.#random.pickWeighted({ external: 7, noinline: 2, inline: 1 });
    const specifiers = { external: "", noinline: "__attribute__((noinline)) ", inline: "inline " }[kind];
    const definition = `__device__ ${specifiers}${signature} {\n${body}\n}`;
    this.header.push(kind === "inline" ? definition : `__device__ ${signature};`);
    if (kind !== "inline") this.#addDefinition(definition);
  }

  /** Returns the name of an existing or a new function. A new one is listed last, so no function is recursive. */
  #pickFunction(type: string): string {
    const random = this.#random;
    const existing = this.#functionsByType.getOrInsertComputed(type, () => []);
    if (existing.length > 0 && random.nextBoolean(0.35)) return random.pickItem(existing);
    const [idiomName, generateBody] = random.pickItem(Object.entries(IDIOMS));
    const name = `${idiomName}${this.#functionCount++}`;
    const context: IdiomContext = {
      random,
      name,
      type,
      declare: (text) => void this.header.push(text),
      define: (text) => this.#addDefinition(text),
      defineFunction: (signature, body) => this.#addFunction(signature, body),
      pickCallee: () => this.#pickFunction(type),
    };
    this.#addFunction(
      `${type} ${name}(${type} value, ${type} *data, int size)`,
      `const unsigned thread = get_thread_index();\n${generateBody(context)}\nreturn value;`,
    );
    existing.push(name);
    return name;
  }
}

export function generateHipProgram(seed: number): HipSources {
  const random = new SeededRandom(seed);
  const generator = new HipProgramGenerator(random);
  const isNearLimit = random.nextBoolean(NEAR_LIMIT.probability);
  for (let index = 0; index < (isNearLimit ? NEAR_LIMIT.kernelCount : KERNEL_COUNT); index++)
    generator.addKernel(`kernel${index}`, isNearLimit);
  const hasMixedLevels = random.nextBoolean(0.4);
  return generator.files.map((definitions, index) => ({
    name: `file${index}.hip`,
    text: [...generator.header, ...definitions, ""].join("\n"),
    optimization: hasMixedLevels ? random.pickWeighted({ "-O0": 1, "-O1": 2, "-Os": 1, "-O2": 3, "-O3": 3 }) : "-O3",
  }));
}
