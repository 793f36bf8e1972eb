// Compares with the results that tools/src/record/input-cases.ts recorded from ld.lld.
import { cpSync, mkdirSync, mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { unpackImages } from "@lto-sim/ir";
import { getLdsByKernel } from "@lto-sim/testing";
import { describe, expect, test } from "vitest";
import { link } from "../src/library.ts";
import { INPUT_CASES, INPUT_FIXTURES } from "./support/input-cases.ts";

const RESULTS = JSON.parse(readFileSync(join(INPUT_FIXTURES, "results.json"), "utf8"));
const getPath = (name) => join(INPUT_FIXTURES, name);

async function expectResult(inputs, name) {
  const [{ report }, another] = await link(inputs);
  expect(another).toBeUndefined();
  const errors = report.diagnostics.filter(({ severity }) => severity === "error");
  expect({ error: errors[0]?.code, ldsBytes: errors.length > 0 ? {} : getLdsByKernel(report) }).toEqual(RESULTS[name]);
  expect(errors[0]?.message ?? "").toContain(INPUT_CASES[name].cause ?? "");
}

describe.each(Object.entries(INPUT_CASES))("%s", (name, { command, files }) => {
  test("as a command", async () => {
    await expectResult([{ command: `${command} ${files}`.split(" "), directory: INPUT_FIXTURES }], name);
  });

  if (!/-Wl,|-O1/.test(command)) test("as files", () => expectResult(files.split(" ").map(getPath), name));
});

describe("the files of -save-temps", () => {
  test("do not join the objects that they came from", async () => {
    using work = mkdtempDisposableSync(join(tmpdir(), "lto-sim-test-"));
    const [extracted, generated] = ["app-hip-amdgcn-amd-amdhsa-gfx90a.o", "a.out.lto.1.o"].map((name) =>
      join(work.path, name),
    );
    writeFileSync(
      extracted,
      unpackImages({ file: "", bytes: readFileSync(getPath("app.o")) }, () => new Uint8Array()).images[0].bytes,
    );
    cpSync(getPath("machine-app.o"), generated);
    const [{ report }] = await link([generated, extracted, getPath("app.o"), getPath("library.o")]);
    expect(report).toMatchObject({ status: "ok", link: { inputCount: 2 } });
    expect(report.diagnostics).toMatchObject([{ code: "temporaries-skipped", files: [generated, extracted] }]);
  });
});

describe("ld.lld's command line", () => {
  const NAME = "bitcode that calls machine code";
  test.each([
    ["joined values", "-oout -uadvance --thinlto-emit-imports-files lib/plain-app.bc lib/machine-library.o"],
    ["a directory under the sysroot", "--sysroot=SYSROOT -L=/lib -l:plain-app.bc -l:machine-library.o"],
    ["a script of inputs", "lib/script"],
    ["a response file in Windows quoting", "--rsp-quoting=windows @windows.rsp"],
    ["an empty file from the bundler", "lib/plain-app.bc empty.o lib/machine-library.o"],
  ])("%s", async (_, line) => {
    using work = mkdtempDisposableSync(join(tmpdir(), "lto-sim-test-"));
    mkdirSync(join(work.path, "lib"));
    for (const name of INPUT_CASES[NAME].files.split(" ")) cpSync(getPath(name), join(work.path, "lib", name));
    cpSync(getPath("plain-app.bc"), join(work.path, String.raw`a\b "c".bc`));
    writeFileSync(
      join(work.path, "lib/script"),
      '/* both */ INPUT(plain-app.bc)\nGROUP ( AS_NEEDED("machine-library.o") )',
    );
    writeFileSync(join(work.path, "windows.rsp"), `${String.raw`"a\b \"c"".bc"`} lib/machine-library.o`);
    writeFileSync(join(work.path, "empty.o"), "");
    const command = `${INPUT_CASES[NAME].command} ${line.replace("SYSROOT", work.path)}`.split(" ");
    await expectResult([{ command, directory: work.path }], NAME);
  });

  test("a link that only writes bitcode cannot overflow", async () => {
    const command = `${INPUT_CASES[NAME].command} --lto-emit-llvm app.o large.o`.split(" ");
    const [{ report }] = await link([{ command, directory: INPUT_FIXTURES }]);
    expect(report).toMatchObject({
      status: "ok",
      statusExact: true,
      diagnostics: [{ severity: "warning", code: "lds-limit" }],
    });
  });

  test("a script that includes itself is rejected", async () => {
    using work = mkdtempDisposableSync(join(tmpdir(), "lto-sim-test-"));
    writeFileSync(join(work.path, "script"), "INPUT(script)");
    await expect(link([{ command: ["ld.lld", "script"], directory: work.path }])).rejects.toThrow("include each other");
  });
});
