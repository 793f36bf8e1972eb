import { compileHipSources, compileOpenMp } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { benchLink } from "../src/bench/bench.ts";
import { explainKernel } from "../src/explain/index.ts";
import { createSettings, simulateJob } from "./support/lds-links.ts";

const LIBRARY = `__attribute__((shared)) float bins[16000];
__attribute__((device)) float count(int i) {
  bins[i] += 1;
  return bins[i + 1];
}`;

const KERNELS = `__attribute__((device)) float count(int);
extern "C" __attribute__((global)) void histogram(float *out, int i) {
  __attribute__((shared)) float tile[1000];
  tile[i] = out[0];
  out[1] = count(i) + tile[i + 1];
}`;

describe.each([0, 3])("with debug information, at -O%i", (optimization) => {
  const simulate = (flags) => {
    const sources = Object.entries({ "kernels.hip": KERNELS, "library.hip": LIBRARY });
    return simulateJob(
      compileHipSources(
        sources.map(([name, text]) => ({ name, text, optimization: "-O2" })),
        flags,
      ),
      { optimization },
    );
  };

  test("a kernel, its variables, each call and each change have their source line", () => {
    const simulation = simulate(["-g"]);
    const { location, variables, cuts, stack } = explainKernel(simulation, "histogram");
    expect(stack.path[0].location).toEqual(location);
    const bins = variables.find(({ name }) => name === "bins");
    expect(location).toEqual({ file: "kernels.hip", line: 2 });
    expect(bins.location).toEqual({ file: "library.hip", line: 1 });
    expect(bins.path.map((step) => step.location)).toEqual([
      { file: "kernels.hip", line: 2 },
      { file: "kernels.hip", line: 5 },
      { file: "library.hip", line: 3 },
    ]);
    expect(cuts.find(({ target }) => target?.endsWith("tile")).location).toEqual({ file: "kernels.hip", line: 4 });
    expect(simulation.report.diagnostics[0].message).toContain("bins (library.hip:1) takes 64000 bytes");
  });

  test("the costliest functions of bench have their source line", () => {
    const inputs = simulate(["-g"]).link.inputs.map((module) => ({ module }));
    const { functions } = benchLink(inputs, createSettings({ optimization }), [1]);
    expect(functions.find(({ name }) => name === "histogram").location).toEqual({ file: "kernels.hip", line: 2 });
  });

  test("the same program without it has no location", () => {
    expect(JSON.stringify(explainKernel(simulate([]), "histogram"))).not.toContain("location");
  });
});

const TEAM_ARRAY = `void solve(double *out, int n) {
#pragma omp target teams distribute map(from : out[:n])
  for (int i = 0; i < n; i++) {
    double t[9000];
#pragma omp parallel for
    for (int j = 0; j < 9000; j++) t[j] = i * j;
    out[i] = t[n];
  }
}`;

test.each([0, 3])(
  "at -O%i an OpenMP overflow names the team-shared local, and no change to the runtime",
  (optimization) => {
    const simulation = simulateJob(compileOpenMp({ "team.c": TEAM_ARRAY }, { flags: ["-g"] }), {
      optimization,
      internalize: false,
    });
    const [kernel] = simulation.report.kernels;
    const { variables, cuts } = explainKernel(simulation, kernel.name);
    expect(variables.find(({ size }) => size === 72000)).toMatchObject({
      origin: { kind: "team-local", function: kernel.name },
      location: { file: expect.stringMatching(/team.c$/) },
    });
    const runtimeVariables = variables.filter(({ origin }) => origin?.kind === "runtime").map(({ name }) => name);
    if (optimization === 0) expect(runtimeVariables).not.toEqual([]);
    expect(cuts[0].freedBytes).toBeGreaterThanOrEqual(72000);
    expect(
      cuts.filter(({ name, target }) => runtimeVariables.includes(target) || /__kmpc/.test(name + target)),
    ).toEqual([]);
    expect(simulation.report.diagnostics.find(({ code }) => code === "lds-limit").message).toMatch(
      /team-shared local (t )?of __omp_offloading_\w+solve_l2 \(\S*team.c:\d\) takes 72000 bytes/,
    );
  },
);
