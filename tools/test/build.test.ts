import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { inlineNumberTables } from "../src/build/inline-constants.ts";

test("only reads of constant number tables are inlined", () => {
  const bundle = `
    var Flag = { None: -1, /** Both bits, é. */ Both: (1 << 2) - 1 };
    var Mixed = { Size: 4, Name: "four" };
    var Counter = { Calls: 1 };
    var other = { Flag: { None: 7 } };
    Counter.Calls++;
    JSON.stringify([2 - Flag.None, Flag.Both.toString(2), Mixed.Size, Counter.Calls, other.Flag.None, "Flag.None"]);`;
  const inlined = inlineNumberTables(bundle);
  expect(inlined).toContain('[2 - (-1), (3).toString(2), Mixed.Size, Counter.Calls, other.Flag.None, "Flag.None"]');
  expect(runInNewContext(inlined)).toBe(runInNewContext(bundle));
});
