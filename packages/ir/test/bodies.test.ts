// Compares the flat-table implementations of the editor and the use lists with a reference model of plain arrays.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Users } from "../src/analysis/users.ts";
import { BodyEditor, END } from "../src/model/body-editor.ts";
import type { Body } from "../src/model/body.ts";
import { Context } from "../src/model/context.ts";
import { Op } from "../src/model/opcodes.ts";

const SETTINGS = { seed: 7, numRuns: 200 };
/** Each instruction is the list of its operands. */
const programs = fc.array(fc.array(fc.integer({ min: -3, max: 99 }), { maxLength: 4 }), {
  minLength: 1,
  maxLength: 60,
  size: "max",
});
const edits = fc.array(
  fc.tuple(fc.constantFrom("insert", "erase", "move", "replace", "operands", "copy"), fc.nat(), fc.nat()),
  { maxLength: 12 },
);

/** Builds a body with one argument and one block. `detail` identifies each instruction. */
function buildBody(context: Context, program: number[][]) {
  const { constants, types } = context;
  const editor = BodyEditor.createEmpty(context, [types.i32]);
  editor.append({ op: Op.Label, type: types.label });
  program.forEach((picks, index) => {
    const operands = picks.map((pick) => (pick < 0 ? constants.i32(pick) : pick % (program.length + 2)));
    editor.append({ op: Op.Add, type: types.i32, operands, detail: index + 1 });
  });
  return editor.finish();
}

const getIds = (body: Body) => Array.from({ length: body.size }, (_, id) => id);
const getRows = (body: Body) => getIds(body).map((id) => ({ detail: body.detail(id), operands: body.getOperands(id) }));

test("the users of a value are the instructions that have it as an operand", async () => {
  const checkProperty = (program) => {
    const body = buildBody(new Context(), program);
    const users = new Users(body);
    for (const value of getIds(body)) {
      const expected = getIds(body).flatMap((id) => body.getOperands(id).flatMap((one) => (one === value ? [id] : [])));
      expect([users.get(value), users.isUsed(value), users.getSingleUse(value), users.getSingleUser(value)]).toEqual([
        expected,
        expected.length > 0,
        expected.length === 1 ? expected[0] : undefined,
        new Set(expected).size === 1 ? expected[0] : undefined,
      ]);
    }
  };
  await fc.assert(fc.property(programs, checkProperty), SETTINGS);
});

test("any sequence of edits matches the same edits on a plain list", async () => {
  const checkProperty = (program, steps) => {
    const context = new Context();
    const { constants, types } = context;
    const body = buildBody(context, program);
    const editor = new BodyEditor(body);
    const rows = getRows(body);
    let order = getIds(body);
    const replacements = new Map();
    const resolve = (value) => (replacements.has(value) ? resolve(replacements.get(value)) : value);
    const moveBefore = (position, ids) => {
      order = order.filter((id) => !ids.includes(id));
      order.splice(position === END ? order.length : order.indexOf(position), 0, ...ids);
    };

    for (const [kind, first, second] of steps) {
      const [one, other] = [first, second].map((pick) => order[2 + (pick % (order.length - 2))]);
      if (kind === "insert") {
        editor.insertBefore(one, { op: Op.Add, type: types.i32, operands: [other], detail: first });
        moveBefore(one, [rows.push({ detail: first, operands: [other] }) - 1]);
      } else if (kind === "operands") {
        rows[one].operands = Array(second % 6).fill(other);
        editor.setOperands(one, rows[one].operands);
      } else if (kind === "copy") {
        const mapToCopy = (value) => (value < 0 ? value : value === 0 ? other : value - 1 + rows.length);
        const copies = getRows(body).map((row) => ({ ...row, operands: row.operands.map(mapToCopy) }));
        moveBefore(one, getIds(body).slice(1).map(mapToCopy));
        rows.push(...copies.slice(1));
        editor.insertCopyBefore(one, body, [other]);
      } else if (one === other) continue;
      else if (kind === "erase") {
        editor.erase(one);
        order = order.filter((id) => id !== one);
      } else if (kind === "move") {
        editor.moveBefore(second % 5 === 0 ? END : other, one);
        moveBefore(second % 5 === 0 ? END : other, [one]);
      } else if (resolve(other) !== one && !replacements.has(one)) {
        editor.replaceAllUses(one, other);
        replacements.set(one, other);
      }
    }

    const getFinalValue = (value) =>
      value < 0 ? value : order.includes(value) ? order.indexOf(value) : constants.poison(editor.type(value));
    const expected = order.map((id) => ({ ...rows[id], operands: rows[id].operands.map(resolve).map(getFinalValue) }));
    expect(getRows(editor.finish())).toEqual(expected);
  };
  await fc.assert(fc.property(programs, edits, checkProperty), SETTINGS);
});
