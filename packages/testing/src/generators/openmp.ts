// Generates seeded OpenMP programs in C: kernels with common constructs in one file, and their helpers in another.
import type { Sources } from "../programs/openmp.ts";
import { SeededRandom } from "./seeded-random.ts";

/** Each is a signature and a body. `T` is the program's element type. */
const HELPERS = {
  curve: ["T curve(T v)", "return v * v + 1;"],
  halves: ["void halves(T v, T *low, T *high)", "*low = v / 2; *high = v - *low;"],
  largest: [
    "T largest(const T *v, int n)",
    "T most = v[0]; for (int i = 1; i < n; ++i) if (v[i] > most) most = v[i]; return most;",
  ],
  steps: ["int steps(int n)", "return n < 2 ? 0 : 1 + steps(n / 2) + steps(n / 3);"],
  apply: ["T apply(T (*f)(T), T v)", "return f(v) + 1;"],
  neighbour: [
    "T neighbour(T v)",
    "ring[omp_get_thread_num() % 64] = v;\n#pragma omp barrier\nreturn ring[(omp_get_thread_num() + 1) % 64];",
  ],
  clear: ["void clear(T *v, int n)", "\n#pragma omp parallel for\nfor (int i = 0; i < n; ++i) v[i] = 0;"],
  total: [
    "T total(const T *v, int n)",
    "T sum = 0;\n#pragma omp parallel for reduction(+ : sum)\nfor (int i = 0; i < n; ++i) sum += v[i];\nreturn sum;",
  ],
} as const;

/** Generates the statement that one thread executes for index `i`. */
function generateThreadStatement(random: SeededRandom): string {
  const statements = {
    plain: "y[i] += 2 * x[i];",
    call: "y[i] = curve(x[i]);",
    results: "{ T low, high; halves(x[i], &low, &high); y[i] = low * high; }",
    window: "{ T near[5]; for (int k = 0; k < 5; ++k) near[k] = x[i + k]; y[i] = largest(near, 5); }",
    atomic: "\n#pragma omp atomic\ny[i % 8] += x[i];",
    identity: "y[i] = omp_get_thread_num() + omp_get_team_num() * omp_get_num_threads();",
    recursion: "y[i] = steps(i);",
    pointer: "y[i] = apply(curve, x[i]);",
    nested: "clear(y + i * n, n);",
  };
  const weights = { plain: 12, call: 6, results: 3, window: 2, atomic: 2, identity: 2, recursion: 1, pointer: 1 };
  return statements[random.pickWeighted({ ...weights, nested: 0.5 })];
}

function generateLoop(random: SeededRandom, directive: string, end: string, extra = ""): string {
  return `\n#pragma omp ${directive}\nfor (int i = 0; i < ${end}; ++i) { ${generateThreadStatement(random)} ${extra} }\n`;
}

function generateParallelClause(random: SeededRandom): string {
  const clauses = {
    none: "",
    chunks: "schedule(static, 4)",
    dynamic: "schedule(dynamic)",
    width: "num_threads(64)",
    condition: "if (parallel : n > 100)",
  };
  return clauses[random.pickWeighted({ none: 14, chunks: 2, dynamic: 1, width: 2, condition: 0.5 })];
}

/** Generates the statement that a team executes for row `r`. */
function generateTeamStatement(random: SeededRandom): string {
  const size = random.pickItem([16, 50, 128]);
  const inner = `parallel for ${generateParallelClause(random)}`;
  const statements = {
    loop: () => generateLoop(random, inner, "n", "y[i] += r;"),
    scalar: () => `{ T pivot = x[r]; ${generateLoop(random, inner, "n", "y[i] *= pivot;")} }`,
    tile: () =>
      `{ T tile[${size}]; ${generateLoop(random, inner, String(size), "tile[i] = x[r + i];")}` +
      `${generateLoop(random, "parallel for", String(size), `y[i] += tile[${size - 1} - i];`)} }`,
    sum: () => `{ T own = 0; ${generateLoop(random, `${inner} reduction(+ : own)`, "n", "own += x[i];")} y[r] = own; }`,
    results: () =>
      `{ T low, high; halves(x[r], &low, &high); ${generateLoop(random, inner, "n", "y[i] += low * high;")} }`,
    clear: () => "clear(y + r * n, n);",
    total: () => "y[r] = total(x + r * n, n);",
    serial: () => "y[r] = curve(x[r]);",
  };
  const weights = { loop: 3, scalar: 3, tile: 3, sum: 3, results: 1, clear: 1, total: 1, serial: 1 };
  return statements[random.pickWeighted(weights)]();
}

/** Generates a statement that each thread of a parallel region executes. */
function generateRegionStatement(random: SeededRandom): string {
  const statements = {
    loop: () => generateLoop(random, "for", "n"),
    single: () => "\n#pragma omp single\ny[0] = x[0];",
    critical: () => "\n#pragma omp critical\ny[1] += x[omp_get_thread_num()];",
    exchange: () => "y[omp_get_thread_num()] = neighbour(x[omp_get_thread_num()]);",
  };
  return statements[random.pickWeighted({ loop: 4, single: 1, critical: 1, exchange: 2 })]();
}

function generateKernel(random: SeededRandom): string {
  const formatTarget = (rest: string) => `target ${rest} is_device_ptr(x, y)`;
  const generateCombinedDirective = (clause = "") =>
    formatTarget(`teams distribute parallel for ${generateParallelClause(random)} ${clause}`);
  const generateStatements = (generate: (random: SeededRandom) => string) =>
    random.generateList(1, 2, () => generate(random)).join("\n");
  const generateRowLoop = (clause: string, extra: string) =>
    `#pragma omp ${formatTarget(`teams distribute ${clause}`)}\nfor (int r = 0; r < n; ++r) { ${generateStatements(generateTeamStatement)} ${extra} }`;
  const shapes = {
    combined: () =>
      generateLoop(random, generateCombinedDirective(random.pickItem(["", "", "thread_limit(128)"])), "n"),
    reduction: () => generateLoop(random, generateCombinedDirective("reduction(+ : sum)"), "n", "sum += y[i];"),
    rows: () => generateRowLoop("", ""),
    rowReduction: () => generateRowLoop("reduction(+ : sum)", "sum += y[r];"),
    region: () => `#pragma omp ${formatTarget("parallel")}\n{ ${generateStatements(generateRegionStatement)} }`,
    teamRegion: () =>
      `#pragma omp ${formatTarget("teams")}\n{ y[2] = x[2];\n#pragma omp parallel\n{ ${generateStatements(generateRegionStatement)} } }`,
    serial: () => generateLoop(random, formatTarget(""), "n"),
  };
  const weights = { combined: 8, reduction: 4, rows: 5, rowReduction: 1, region: 2, teamRegion: 1, serial: 1 };
  return shapes[random.pickWeighted(weights)]();
}

/** `kernelCount` defaults to a random number from 2 to 5. */
export function generateOpenMpSources(seed: number, kernelCount?: number): Sources {
  const random = new SeededRandom(seed);
  const wrapInDeclareTarget = (lines: readonly string[]) => [
    "#pragma omp declare target",
    ...lines,
    "#pragma omp end declare target",
  ];
  const preamble = ["#include <omp.h>", `typedef ${random.pickItem(["float", "double", "int", "long"])} T;`];
  const kernels = Array.from(
    { length: kernelCount ?? random.nextInteger(2, 5) },
    (_, index) => `T k${index}(T *x, T *y, int n) {\nT sum = 0;\n${generateKernel(random)}\nreturn sum;\n}`,
  );
  const used = Object.entries(HELPERS).filter(([name]) => kernels.some((text) => text.includes(name)));
  const definitions = used.map(
    ([, [signature, body]]) => `${random.nextBoolean(0.2) ? "__attribute__((noinline)) " : ""}${signature} { ${body} }`,
  );
  const ring = [
    "T ring[64] __attribute__((loader_uninitialized));",
    "#pragma omp allocate(ring) allocator(omp_pteam_mem_alloc)",
  ];
  const declarations = used.map(([, [signature]]) => `${signature};`);
  return {
    "helpers.c": [...preamble, ...wrapInDeclareTarget([...ring, ...definitions]), ""].join("\n"),
    "kernels.c": [...preamble, ...wrapInDeclareTarget(declarations), ...kernels, ""].join("\n"),
  };
}
