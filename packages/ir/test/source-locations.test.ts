import { describe, expect, test } from "vitest";
import {
  findCallLocation,
  findInstructionLocation,
  getGlobalLocation,
  getVariableSourceName,
} from "../src/analysis/source-locations.ts";
import { Context } from "../src/model/context.ts";
import { Op } from "../src/model/opcodes.ts";
import { readModule } from "../src/read-module.ts";
import { writeModule } from "../src/write-module.ts";
import { parseModule, readFixture } from "./text-fixtures.ts";

const createLocation = (line: number, column = 0) => ({ file: "src/kérnel.hip", directory: "/project", line, column });

describe.each(["bc", "ll", "msgpack"])("source locations in a .%s file", (format) => {
  test.each([false, true])("with preservesFullIr = %s", (preservesFullIr) => {
    const bytes = writeModule(parseModule(readFixture("text/locations.ll")), format);
    const context = new Context({ preservesFullIr });
    const module = readModule(bytes, context, { file: "input" });
    const [kernel, tile] = [module.getByName("kernel"), module.getByName("_ZZ6kernelE4tile")];

    expect(getGlobalLocation(context, kernel)).toEqual(createLocation(10));
    expect(getGlobalLocation(context, tile)).toEqual(createLocation(11));
    expect(getVariableSourceName(context, tile)).toBe("tile");
    expect(getGlobalLocation(context, module.getByName("plain"))).toBeUndefined();
    expect(findCallLocation(kernel, module.getByName("helper").symbol)).toEqual(createLocation(14, 5));
    expect(findCallLocation(kernel, module.getByName("other").symbol)).toBeUndefined();
    expect(findInstructionLocation(kernel, (body, instruction) => body.op(instruction) === Op.Store)).toEqual({
      file: "/usr/include/tile.h",
      directory: "",
      line: 4,
      column: 3,
      inlinedAt: createLocation(12, 3),
    });
    expect(
      kernel
        .body()
        .notes.values()
        .some((notes) => notes.location !== undefined),
    ).toBe(preservesFullIr);
  });
});
