import * as fc from "fast-check";
import { expect, test } from "vitest";
import { acquireArray, ensureArrayLength, releaseArray } from "../src/support/array-pool.ts";
import { TupleTable } from "../src/support/tuple-table.ts";

test("a tuple table numbers distinct tuples in order of first occurrence", async () => {
  const tuple = fc.array(fc.oneof(fc.integer({ min: -2, max: 2 }), fc.integer()), { maxLength: 4 });
  await fc.assert(
    fc.property(fc.array(tuple, { minLength: 600, maxLength: 1200 }), (tuples) => {
      const table = new TupleTable();
      const expected = new Map();
      const twice = [...tuples, ...tuples];
      expect(twice.map((words) => table.intern(Int32Array.of(7, ...words, 9), 1, words.length + 1))).toEqual(
        twice.map((words) => expected.getOrInsert(words.join(), expected.size)),
      );
    }),
    { seed: 1, numRuns: 10 },
  );
});

test("a pooled array is reused only after its release, and keeps its content when it grows", () => {
  const first = acquireArray(300).fill(5);
  expect(acquireArray(300)).not.toBe(first);
  const larger = ensureArrayLength(first, 5000);
  expect(larger.length).toBeGreaterThanOrEqual(5000);
  expect(larger.subarray(0, 300)).toEqual(new Int32Array(300).fill(5));
  releaseArray(larger);
  expect(acquireArray(5000)).toBe(larger);
});
