// Synthetic results for the rendering tests. The values do not come from LLVM.

import { createNameTable, getShortName } from "@lto-sim/simulator";

export const VIEW = { color: false, width: 100, all: false };

export const SORT_KERNEL = "_ZN7rocprim6detail18sort_single_kernelILj64ELj2ELb1EPfS2_PiS3_EEvT2_T3_T4_T5_jjj";

/** Returns the symbol of `tile_kernel<number, float, ...>`, about 250 characters when demangled. */
export function createLongName(number) {
  const nested =
    "N7library6detail21configuration_for_gpuINS1_14lookback_stateIjLb0ELb1EEENS1_17counting_iteratorIjlEEEE";
  return `_ZN6solver11tile_kernelILi${number}Ef${nested.replaceAll("S1_", "S2_")}EEvPKfPfjjj`;
}

export function createVariable(name, offset, size, overrides = {}) {
  return { name, offset, size, file: "kernels.bc", strategy: "kernel", ...overrides };
}

export function createKernel(name, ldsBytes, overrides = {}) {
  return {
    name,
    displayName: getShortName(name),
    file: "kernels.bc",
    partition: 0,
    ldsBytes,
    ldsLimit: 65536,
    dynamicLds: false,
    exact: true,
    ldsRange: [ldsBytes, ldsBytes],
    variables: ldsBytes === 0 ? [] : [createVariable("tile", 0, ldsBytes)],
    ...overrides,
  };
}

export function createDiagnostic(code, message, overrides = {}) {
  return { severity: "error", code, message, symbols: [], files: [], ...overrides };
}

const LINK = {
  llvm: 22,
  optimization: 3,
  optimizer: "model",
  lto: "full",
  placement: "both",
  partitions: 1,
  internalize: true,
  inputCount: 3,
};

export function createReport(kernels, overrides = {}) {
  const count = overrides.link?.partitions ?? 1;
  return {
    schema: 1,
    status: "ok",
    statusExact: true,
    partitionsExact: true,
    gpu: "gfx90a",
    diagnostics: [],
    kernels,
    partitions: Array.from({ length: count }, (_, index) => ({
      index,
      functions: ["helper", ...kernels.filter(({ partition }) => partition === index).map(({ name }) => name)],
      cost: 1000 + 300 * index,
      duplicatedCost: count > 1 ? 250 : 0,
      predictedSeconds: 2 + index / 2,
    })),
    predicted: { serialSeconds: 1.5, wallSeconds: 6, cores: 4, calibrated: false },
    ...overrides,
    link: { ...LINK, ...overrides.link },
  };
}

const bins = createVariable("histogram_bins", 0, 49152, { file: "stats.bc", strategy: "module" });
const advect = createKernel("_Z6advectPf", 73744, {
  ldsOccupancy: 1,
  stackBytesMin: 4112,
  dynamicStack: true,
  variables: [bins, createVariable("flag", 49152, 4), createVariable("_ZZ6advectPfE4tile", 49168, 24576)],
});

export const overflow = createReport(
  [
    createKernel("idle", 0, { partition: 1 }),
    createKernel(SORT_KERNEL, 2048, {
      exact: false,
      ldsRange: [2048, 2056],
      doubts: ["LLVM may or may not inline helper"],
    }),
    createKernel("smooth", 64, { dynamicLds: true, partition: 1 }),
    advect,
  ],
  {
    status: "failed",
    link: { partitions: 2 },
    diagnostics: [
      createDiagnostic(
        "lds-limit",
        "local memory (73744) exceeds limit (65536) in function '_Z6advectPf'; histogram_bins (stats.bc) takes 49152 bytes",
        { symbols: ["_Z6advectPf"] },
      ),
    ],
  },
);

const createStep = (via, name, file, overrides = {}) => ({ via, name, file, ...overrides });
const start = createStep("kernel", advect.name, "kernels.bc");

export const explanation = {
  gpu: "gfx90a",
  kernel: advect,
  variables: advect.variables.map((own) => ({
    ...own,
    alignment: own.size === 4 ? 4 : 16,
    path: [
      start,
      ...(own === bins
        ? [
            createStep("call", "apply_boundary", "boundary.bc"),
            createStep("indirect-call", "collect_stats", "stats.bc", {
              addressTakenIn: [{ name: "stats_hook", file: "stats.bc" }],
            }),
          ]
        : []),
      createStep("use", own.name, own.file),
    ],
  })),
  cuts: [
    {
      kind: "address",
      name: "stats_hook",
      file: "stats.bc",
      target: "collect_stats",
      freedBytes: 49152,
      variables: ["histogram_bins"],
    },
    { kind: "use", name: advect.name, file: "kernels.bc", target: "flag", freedBytes: 16, variables: ["flag"] },
  ],
  occupancy: { waves: 1, maxWaves: 8, workgroupSize: 256, next: { waves: 2, ldsBytes: 32768 } },
  stack: {
    limit: 131056,
    path: [
      { name: advect.name, file: "kernels.bc", bytes: 16 },
      { name: "apply_boundary", file: "boundary.bc", bytes: 4096 },
    ],
    dynamicCause: "apply_boundary has an indirect call",
  },
  partition: {
    index: 0,
    exact: true,
    kernels: ["diffuse", SORT_KERNEL],
    welds: [{ through: "apply_boundary", reason: "it is visible outside the link", kernels: [advect.name, "diffuse"] }],
  },
};

export function withDisplayNames(items) {
  const getNames = createNameTable(items);
  return items.map((item) => ({ ...item, displayName: getNames(item.name).displayName }));
}

export function createLargeReport(count) {
  const kernels = Array.from({ length: count }, (_, index) =>
    createKernel(createLongName(index), (index * 20) % 60001, { partition: index % 64 }),
  );
  return createReport(withDisplayNames(kernels), { link: { partitions: 64 } });
}

export const comparison = {
  runs: ["full", "thin"].flatMap((lto) =>
    ["both", "lto-last", "codegen"].flatMap((placement) =>
      [1, 4, 8].map((partitions) => {
        const isBroken = lto === "thin" || (placement === "codegen" && partitions > 1);
        const trap = createDiagnostic(
          "lds-trap",
          "local memory global used by non-kernel function: fill uses buffer (fill.bc)",
          { silent: true },
        );
        const overrides = isBroken ? { status: "miscompiled", diagnostics: [trap] } : {};
        const kernels = [createKernel("dispatch", isBroken ? 16 : 272), createKernel("other", 32)];
        return {
          lto,
          placement,
          partitions,
          report: createReport(kernels, { ...overrides, link: { lto, placement, partitions } }),
        };
      }),
    ),
  ),
};

const getSolveSymbol = (size) => `_Z11dense_solveILi${size}EEvPd`;

export const bench = {
  gpu: "gfx90a",
  link: LINK,
  cores: 8,
  calibrated: false,
  runs: [26, 17, 15.2, 15.4, 15.9].map((predictedSeconds, index) => ({
    partitions: 2 ** index,
    predictedSeconds,
    ...(index < 3 && { measuredSeconds: predictedSeconds * 1.1 }),
    slowestPartitionSeconds: predictedSeconds - 3,
    peakBytes: (200 + 60 * index) * 2 ** 20,
    splitSeconds: index * 0.1,
    duplicatedSeconds: index * 0.7,
    status: index === 4 ? "failed" : "ok",
    statusExact: true,
    ...(index === 4 && { problem: "an alias is separated from its aliasee" }),
  })),
  recommended: 4,
  serialSeconds: 3,
  floor: {
    name: "implicit_step",
    seconds: 12.2,
    functions: [
      { name: getSolveSymbol(20), seconds: 12, via: "call" },
      { name: "implicit_step", seconds: 0.2, via: "kernel" },
    ],
  },
  functions: [
    { name: getSolveSymbol(20), seconds: 12, file: "solve.bc", cause: "spills" },
    { name: "advect", seconds: 6, file: "kernels.bc", cause: "branches" },
    { name: getSolveSymbol(8), seconds: 4.3, file: "solve.bc", cause: "long blocks" },
    { name: "helper", seconds: 0.7, file: "kernels.bc", cause: "size" },
  ].map((item) => ({ ...item, ...createNameTable([])(item.name) })),
  files: [
    { name: "solve.bc", seconds: 16.3 },
    { name: "kernels.bc", seconds: 6.7 },
  ],
  welds: explanation.partition.welds,
  phases: [
    { name: "merge", seconds: 0.2, contributors: [{ file: "solve.bc", seconds: 0.1 }] },
    { name: "optimize", seconds: 2.8, contributors: [{ function: "advect", file: "kernels.bc", seconds: 1.9 }] },
    { name: "codegen", seconds: 12.2, contributors: [] },
  ],
  timeline: [
    ["optimize", "serial", 0, 0, 3],
    ["partition 0", "partition", 0, 3, 12.2],
    [getSolveSymbol(20), "function", 0, 3, 12],
    ["partition 1", "partition", 1, 3, 6.7],
    ["advect", "function", 1, 3, 6],
    ["helper", "function", 1, 9, 0.7],
    ["partition 2", "partition", 2, 3, 5],
    [getSolveSymbol(8), "function", 2, 3, 4.3],
    ["helper", "function", 2, 7.3, 0.7],
  ].map(([name, kind, core, startSeconds, seconds]) => ({ name, kind, core, startSeconds, seconds })),
};

/** Returns a copy of `value` with `suffix` appended to every name, file and message. */
export function withSuffix(value, suffix) {
  const textFields = new Set([
    "name",
    "displayName",
    "construct",
    "file",
    "message",
    "target",
    "through",
    "reason",
    "problem",
    "gpu",
  ]);
  return JSON.parse(JSON.stringify(value), (key, field) =>
    typeof field === "string" && (textFields.has(key) || /^\d+$/.test(key)) ? field + suffix : field,
  );
}
