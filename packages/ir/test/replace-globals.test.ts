import { expect, test } from "vitest";
import { getReferencedSymbols } from "../src/analysis/references.ts";
import { Context } from "../src/model/context.ts";
import { readModule } from "../src/read-module.ts";
import { replaceGlobals } from "../src/replace-globals.ts";

test.each([
  ["an instruction", "define ptr @user() { ret ptr @old }"],
  ["an initializer", "@user = global [1 x ptr] [ptr @old]"],
  ["an aliasee", "@user = alias ptr (), ptr @old"],
  ["an ifunc resolver", "@user = ifunc void (), ptr @old"],
  ["a personality", "define void @user() personality ptr @old { ret void }"],
  ["a prefix", "define void @user() prefix ptr @old { ret void }"],
  ["a prologue", "define void @user() prologue ptr @old { ret void }"],
])("replaces a global in %s", (_, user) => {
  const text = `define ptr @old() { ret ptr null }\ndefine ptr @new() { ret ptr null }\n${user}`;
  const module = readModule(Buffer.from(text), new Context(), { file: "input.ll" });
  const getAddress = (name) => module.getAddress(module.getByName(name));

  replaceGlobals(module, new Map([[getAddress("old"), getAddress("new")]]));

  expect(getReferencedSymbols(module, module.getByName("user"))).toEqual([module.getByName("new").symbol]);
});
