import { Context, type Module, type Pass, type Preserved, readModule } from "@lto-sim/ir";
import { expect, test } from "vitest";
import { PassManager } from "../src/pass-manager.ts";

const TEXT = `
target triple = "amdgcn-amd-amdhsa"
define void @outer() {
  call void @inner()
  ret void
}
define void @inner() {
  ret void
}`;

const readTestModule = () => readModule(Buffer.from(TEXT), new Context(), { file: "main.ll" });
const dropOuter = (module: Module) => module.delete(module.getByName("outer")!.symbol);

function createPass(name: string, preserved: Preserved, change: (module: Module) => void = () => {}): Pass {
  return {
    name,
    className: "TestPass",
    run(module) {
      change(module);
      return preserved;
    },
  };
}

test.each([
  ["a change that preserves all analyses is an error", true, createPass("test", "all", dropOuter), 1],
  ["such a change is not detected without expensive checks", false, createPass("test", "all", dropOuter), 0],
  ["a change that invalidates analyses is accepted", true, createPass("test", "none", dropOuter), 0],
  ["an unchanged module is accepted", true, createPass("test", "all"), 0],
])("%s", (_, expensiveChecks, tested, count) => {
  const manager = new PassManager({ expensiveChecks });
  manager.run([tested], readTestModule());
  const message = "Module changed by TestPass without invalidating analyses";
  expect(manager.diagnostics).toMatchObject(Array.from({ length: count }, () => ({ message })));
});

test.each([
  ["globaldce", ["[module]"]],
  ["sroa", ["outer (2 instructions)", "inner (1 instruction)"]],
  ["inline", ["(inner) (1 node)", "(outer) (1 node)"]],
])("the trace names the units of %s", (name, units) => {
  const lines: string[] = [];
  new PassManager({ expensiveChecks: false, trace: (line) => lines.push(line) }).run(
    [createPass(name, "all")],
    readTestModule(),
  );
  expect(lines).toEqual(units.map((unit) => `Running pass: TestPass on ${unit}`));
});
