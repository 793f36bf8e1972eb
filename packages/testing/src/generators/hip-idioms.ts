// The idioms of generated HIP source. Each is the body of `T function(T value, T *data, int size)`, in which `thread`
// is the work-item index. Every array index is in bounds.
import { generateCondition } from "./hip-expressions.ts";
import type { SeededRandom } from "./seeded-random.ts";

export interface IdiomContext {
  readonly random: SeededRandom;
  /** The name of the function, and the prefix of other names at namespace scope. */
  readonly name: string;
  /** The element type `T`. */
  readonly type: string;
  /** Adds `text` to the header that every file includes. */
  readonly declare: (text: string) => void;
  /** Declares a device function, and defines it in some file. */
  readonly defineFunction: (signature: string, body: string) => void;
  /** Adds `text` to some source file. */
  readonly define: (text: string) => void;
  /** Returns the name of a function of the same signature that uses another idiom. */
  readonly pickCallee: () => string;
}

const pickLength = (random: SeededRandom): number => random.pickItem([3, 16, 33, 64, 65, 128, 256]);

/** A block that exchanges `value` between work items through the new array `array`. */
function formatExchange({ random, type }: IdiomContext, array = "tile"): string {
  const length = pickLength(random);
  return `{
    __shared__ ${type} ${array}[${length}];
    ${array}[thread % ${length}] = value;
    __syncthreads();
    value += ${array}[(thread + 1) % ${length}];
  }`;
}

/** The body of a function of `value` alone, which may use LDS. */
function formatOperation(context: IdiomContext): string {
  const statement = context.random.nextBoolean(0.6) ? formatExchange(context) : "value *= value;";
  return `const unsigned thread = get_thread_index();\n${statement}\nreturn value;`;
}

export const IDIOMS: Readonly<Record<string, (context: IdiomContext) => string>> = {
  guardedExchange: (context) => `if (${generateCondition(context.random)}) ${formatExchange(context)}`,

  earlyReturn: (context) => `if (${generateCondition(context.random)}) return value;\n${formatExchange(context)}`,

  alternatives: (context) =>
    `if (${generateCondition(context.random)}) ${formatExchange(context)} else ${formatExchange(context, "spill")}`,

  treeReduction: ({ random, type }) => `
    __shared__ ${type} sums[256];
    sums[thread % 256] = value;
    __syncthreads();
    for (int stride = ${random.pickItem(["size / 2", "128", "get_block_size() / 2"])}; stride > 0; stride >>= 1) {
      if (thread < stride) sums[thread % 256] += sums[(thread + stride) % 256];
      __syncthreads();
    }
    value = sums[0];`,

  hybridReduction: (context) => `
    for (unsigned stride = (unsigned)size / 2; stride > 0; stride >>= 1) {
      if (stride >= ${context.random.pickItem([32, 64])}) ${formatExchange(context)}
      else value += shuffle(value, thread + stride);
    }`,

  waveReduction: ({ random, type }) => {
    const waveCount = random.pickItem([2, 4, 16]);
    return `
      for (int offset = 32; offset; offset >>= 1) value += shuffle(value, thread + offset);
      if (size > 64) {
        __shared__ ${type} partials[${waveCount}];
        if (thread % 64 == 0) partials[thread / 64 % ${waveCount}] = value;
        __syncthreads();
        value = 0;
        for (int wave = 0; wave < ${waveCount}; ++wave) if (${random.pickItem(["true", "wave * 64 < size"])}) value += partials[wave];
      }`;
  },

  scan: ({ type }) => `
    __shared__ ${type} buffers[2][64];
    int source = 0;
    if (size > 1) buffers[0][thread % 64] = value;
    for (int offset = 1; offset < size; offset *= 2) {
      __syncthreads();
      value = buffers[source][thread % 64] + (thread >= offset ? buffers[source][(thread - offset) % 64] : 0);
      source ^= 1;
      buffers[source][thread % 64] = value;
    }`,

  peeledIteration: (context) => `
    for (int pass = 0; pass < size; ++pass) {
      if (pass ${context.random.pickItem(["> 0", "== 2", ">= 4", "% 2"])}) ${formatExchange(context)}
      else value += data[pass];
    }`,

  switchOnMode: (context) => {
    const cases = [0, 1, 2, 3, 4, 64].filter(() => context.random.nextBoolean(0.6));
    const formatCase = (label: string, index: number) =>
      `${label}: ${context.random.nextBoolean(0.5) ? formatExchange(context, `tile${index}`) : `value += data[${index}];`} break;`;
    return `switch (size) {\n${[...cases.map((value) => `case ${value}`), "default"].map(formatCase).join("\n")}\n}`;
  },

  optionalBuffer: ({ random, name, type, defineFunction }) => {
    const length = pickLength(random);
    defineFunction(
      `${type} ${name}_stage(${type} value, ${type} *workspace)`,
      `__shared__ ${type} fallback[${length}];
      const unsigned thread = get_thread_index();
      ${type} *buffer = workspace ? workspace : fallback;
      buffer[thread % ${length}] = value;
      __syncthreads();
      return buffer[(thread + 1) % ${length}];`,
    );
    const workspace = random.pickItem(["nullptr", "data", "&data[1024]", "data + size", "size > 4 ? data : nullptr"]);
    return `value = ${name}_stage(value, ${workspace});`;
  },

  selectedBuffer: ({ random, type }) => `
    __shared__ ${type} cache[96];
    ${type} *buffer = (${generateCondition(random)}) ? cache : data;
    buffer[thread % 96] = value;
    __syncthreads();
    value = buffer[(thread + 5) % 96];`,

  virtualCall: (context) => {
    const { random, name, type, declare, define, defineFunction } = context;
    const method = `${type} apply(${type} value) const`;
    declare(`struct ${name}_Base { __device__ virtual ${method} = 0; };`);
    for (const suffix of ["First", "Second"]) {
      declare(`struct ${name}_${suffix} : ${name}_Base { __device__ ${method} override; };`);
      define(`__device__ ${method.replace("apply", `${name}_${suffix}::apply`)} {\n${formatOperation(context)}\n}`);
    }
    defineFunction(
      `${type} ${name}_run(const ${name}_Base &operation, ${type} value)`,
      "return operation.apply(value);",
    );
    const operation = random.pickItem(["first", `size > 2 ? (const ${name}_Base &)first : second`]);
    return `${name}_First first;\n${name}_Second second;\nvalue = ${name}_run(${operation}, value);`;
  },

  memberPointer: (context) => {
    const { random, name, type, declare, define, defineFunction } = context;
    const filter = `${name}_Filter`;
    declare(`struct ${filter} { ${type} gain; __device__ ${type} blur(${type}); __device__ ${type} scale(${type}); };`);
    define(`__device__ ${type} ${filter}::blur(${type} value) {\n${formatOperation(context)}\n}`);
    define(`__device__ ${type} ${filter}::scale(${type} value) { return value * gain; }`);
    defineFunction(
      `${type} ${name}_run(${filter} &filter, ${type} (${filter}::*member)(${type}), ${type} value)`,
      "return (filter.*member)(value);",
    );
    const member = random.pickItem([`&${filter}::scale`, `size ? &${filter}::blur : &${filter}::scale`]);
    return `${filter} filter{data[1]};\nvalue = ${name}_run(filter, ${member}, value);`;
  },

  callback: (context) => {
    const { random, name, type, defineFunction } = context;
    for (const suffix of ["first", "second"])
      defineFunction(`${type} ${name}_${suffix}(${type} value)`, formatOperation(context));
    defineFunction(`${type} ${name}_run(${type} (*callback)(${type}), ${type} value)`, "return callback(value);");
    const callback = random.pickItem([`${name}_first`, `size & 1 ? ${name}_first : ${name}_second`]);
    return `value = ${name}_run(${callback}, value);`;
  },

  lambda: (context) => `
    for_each_item(${context.random.pickItem(["size", "2"])}, [&](int item) {
      if (${generateCondition(context.random)}) ${formatExchange(context)}
      data[item] = value;
    });`,

  privateArray: ({ random, name, type, defineFunction }) => {
    const length = random.pickItem([4, 8, 20, 40]);
    defineFunction(
      `void ${name}_fill(${type} *items, const ${type} *data, int count)`,
      "for (int index = 0; index < count; ++index) items[index] = data[index * 3];",
    );
    const index = random.pickItem(["(unsigned)size", "thread", "2"]);
    return `${type} items[${length}];\n${name}_fill(items, data, ${length});\nvalue += items[${index} % ${length}];`;
  },

  privateHistogram: ({ random }) => {
    const length = random.pickItem([4, 16, 48]);
    return `
      int counts[${length}] = {};
      for (int index = 0; index < size; ++index) ++counts[(unsigned)data[index] % ${length}];
      value += counts[thread % ${length}];`;
  },

  parameterStruct: (context) => {
    const { random, name, type, declare, defineFunction } = context;
    declare(`struct ${name}_Options { int size; bool staged; ${type} *data; };`);
    defineFunction(
      `${type} ${name}_run(${random.pickItem([`${name}_Options `, `const ${name}_Options &`])}options, ${type} value)`,
      `const unsigned thread = get_thread_index();
      if (options.staged && options.size > 2) ${formatExchange(context)}
      return value + options.data[1];`,
    );
    return `value = ${name}_run({size, ${random.pickItem(["true", "false", "size < 64"])}, data}, value);`;
  },

  broadcast: ({ random, type }) => `
    __shared__ struct { int owner; ${type} result; double unused[3]; } state;
    if (thread == 0) { state.owner = size; state.result = value; }
    __syncthreads();
    value = state.result;
    if (${generateCondition(random)}) value += state.owner;`,

  traceBuffer: ({ random, name, type, declare, define, defineFunction }) => {
    declare(`extern __device__ __shared__ ${type} ${name}_trace[32];`);
    define(`__device__ __shared__ ${type} ${name}_trace[32];`);
    defineFunction(`void ${name}_record(${type} value)`, `${name}_trace[get_lane_index() % 32] = value;`);
    return `${name}_record(value);\nif (${generateCondition(random)}) value += ${name}_trace[3];`;
  },

  clearedBuffer: ({ random, type }) => `
    __shared__ ${type} bins[64];
    __builtin_memset(bins, 0, (size & 63) * sizeof(${type}));
    ${random.pickItem(["", "__syncthreads();", "bins[thread % 64] = value;"])}
    value += bins[1];`,

  sharedHistogram: ({ random }) => `
    __shared__ unsigned bins[${pickLength(random)}];
    if (${generateCondition(random)}) {
      __atomic_fetch_add(&bins[(unsigned)value % 3], 1, __ATOMIC_RELAXED);
      __syncthreads();
      value += bins[thread % 3];
    }`,

  vectorLoad: ({ random, type }) => `
    using Vector = ${type} __attribute__((ext_vector_type(4)));
    __shared__ ${type} row[${random.pickItem([4, 5, 12])}];
    row[thread % 4] = value;
    __syncthreads();
    Vector vector;
    __builtin_memcpy(&vector, row, sizeof vector);
    __builtin_memcpy(data + size, &vector, sizeof vector);`,

  dynamicBuffer: ({ random, type }) => `
    extern __shared__ __attribute__((aligned(16))) char dynamic_lds[];
    if (${generateCondition(random)}) {
      ((${type} *)dynamic_lds)[thread] = value;
      __syncthreads();
      value += ((${type} *)dynamic_lds)[thread ^ 1];
    }`,

  nestedCall: ({ random, pickCallee }) => {
    const size = random.pickItem(["size", "size / 2", "size + 1", "size * 4", "32"]);
    return `if (${random.nextBoolean(0.5) ? "true" : generateCondition(random)}) value = ${pickCallee()}(value, data, ${size});`;
  },
};
