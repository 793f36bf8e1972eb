// Installs the last commit as users do, outside the checkout.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EXAMPLE, EXAMPLE_LDS, getLdsByKernel, getObjectPaths, ROOT } from "@lto-sim/testing";
import { afterAll, beforeAll, expect, test } from "vitest";

const temporaryDirectory = mkdtempSync(join(tmpdir(), "lto-sim-install-"));
const clone = join(temporaryDirectory, "clone");
// Removes the variables that `npm test` exports, which would affect the npm under test.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(name)),
);
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

function createProject() {
  const directory = mkdtempSync(join(temporaryDirectory, "project-"));
  writeFileSync(join(directory, "package.json"), '{ "type": "module" }');
  return directory;
}

function expectWorking(program) {
  const json = run(
    temporaryDirectory,
    program,
    "link",
    "-O0",
    "--json",
    "--workers",
    "2",
    ...getObjectPaths("three-targets"),
  );
  expect(getLdsByKernel(JSON.parse(json.trim().split("\n").at(-1)))).toEqual(EXAMPLE_LDS);
  expect(run(temporaryDirectory, program, "link", ...EXAMPLE)).toContain("advect");
}

let started;
beforeAll(() => {
  run(temporaryDirectory, "git", "clone", ROOT, clone);
  started = run(clone, "npm", "start");
});
afterAll(() => rmSync(temporaryDirectory, { recursive: true }));

test("on a fresh clone, npm start installs, builds and links the example", () => {
  expect(started).toContain("advect");
});

test("from npm pack, the command runs and the API has its types", () => {
  const [{ filename }] = JSON.parse(run(clone, "npm", "pack", "--json"));
  const project = createProject();
  run(project, "npm", "install", join(clone, filename));
  expectWorking(join(project, "node_modules/.bin/lto-sim"));
  expect(run(project, process.execPath, "-p", 'require("lto-sim/report.schema.json").title')).toBe("lto-sim report\n");

  const program = `
    import { bench, compare, InputError, link, type Report } from "lto-sim";
    const inputs = ${JSON.stringify(EXAMPLE)};
    const report: Report = (await link(inputs, { optimization: 0 }))[0].report;
    // @ts-expect-error
    const wrong = () => link(inputs, { placement: "nowhere" });
    const refused = await link(["missing"]).catch((error) => error instanceof InputError);
    const sweeps = [await compare(inputs, { counts: [1] }), await bench(inputs, { counts: [1] })];
    console.log(JSON.stringify({ report, refused, runs: sweeps.map(([{ runs }]) => runs.length) }));`;
  writeFileSync(join(project, "use.ts"), program);
  run(project, join(ROOT, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "--target", "esnext", "use.ts");
  const { report, ...rest } = JSON.parse(run(project, process.execPath, "use.js"));
  expect(getLdsByKernel(report)).toEqual(EXAMPLE_LDS);
  expect(rest).toEqual({ refused: true, runs: [6, 1] });
});

test("from a git URL, into a project", () => {
  const project = createProject();
  run(project, "npm", "install", `git+file://${clone}`);
  expectWorking(join(project, "node_modules/.bin/lto-sim"));
});
