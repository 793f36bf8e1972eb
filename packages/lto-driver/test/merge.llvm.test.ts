import { generateRandomLink } from "@lto-sim/testing";
import { expect, test } from "vitest";
import { mergeFiles, prepareThinModules } from "./front-end.ts";
import {
  listCasts,
  listGlobals,
  listLlvmThinDefinitions,
  listThinDefinitions,
  mergeWithLlvm,
} from "./merged-globals.ts";

const seeds = Array.from({ length: 30 }, (_, index) => index + 1);

test.each(seeds)("random link %i has LLVM's globals, in its order and under its names", (seed) => {
  const files = generateRandomLink(seed);
  const { module } = mergeFiles(files);
  expect({ globals: listGlobals(module), casts: listCasts(module) }).toEqual(mergeWithLlvm(files));
});

test.for(seeds.flatMap((seed) => [0, 2].map((level) => [seed, level])))(
  "random ThinLTO link %i at -O%i imports and internalizes as LLVM does",
  ([seed, level]) => {
    const files = generateRandomLink(seed);
    expect(prepareThinModules(files, level).map(listThinDefinitions)).toEqual(listLlvmThinDefinitions(files, level));
  },
);
