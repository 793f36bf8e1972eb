import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { setUpCommandLine } from "@lto-sim/cli/test/command-line";
import { REFERENCE_RELEASE } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { findTests, runTest } from "../src/lit/runner.ts";

const cli = setUpCommandLine();
const runLitTest = (file) => runTest(file, [process.execPath, cli.bundle], REFERENCE_RELEASE);

test.each(findTests(fileURLToPath(new URL("fixtures/lit", import.meta.url))))("%s passes", (file) => {
  expect(runLitTest(file)).toBeUndefined();
});

test.each([
  ["a check that does not match", "; RUN: opt -S %s | FileCheck %s\n; CHECK: define"],
  ["a failure early in a pipe", "; RUN: opt -S %s.missing | cat"],
  ["an input error where a crash is expected", "; RUN: not --crash opt %s.missing"],
])("%s fails", (_, text) => {
  const file = join(cli.createDirectory(), "test.ll");
  writeFileSync(file, text);
  expect(runLitTest(file)?.line).toContain("opt");
});
