// Byte-level mutations test the parsers. Structure-aware mutations pass parsing and test the link.
import { findBlocks, parseTree, type SeededRandom, writeTree } from "@lto-sim/testing";
import { decode, encode } from "@msgpack/msgpack";

export type Mutation = (bytes: Uint8Array, random: SeededRandom) => Uint8Array;

// oxfmt-ignore
const BOUNDARY_VALUES = [
  0, 1, 2, 3, 7, 64, 127, 128, 255, 65_535, 65_536, 2 ** 24, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 53 - 1, -1,
];

export const mutateBytes: Mutation = (original, random) => {
  const bytes = Buffer.from(original);
  const offset = random.nextInteger(0, bytes.length - 1);
  const end = Math.min(bytes.length, offset + random.nextInteger(1, 32));
  switch (random.pickWeighted({ flip: 10, set: 3, edge: 3, cut: 2, remove: 1, repeat: 1, copy: 1 })) {
    case "flip":
      bytes[offset]! ^= 1 << random.nextInteger(0, 7);
      return bytes;
    case "set":
      bytes[offset] = random.nextInteger(0, 255);
      return bytes;
    case "edge": {
      const edge = new Uint8Array(BigInt64Array.of(BigInt(random.pickItem(BOUNDARY_VALUES))).buffer);
      Buffer.from(edge).copy(bytes, offset & ~3, 0, random.pickItem([2, 4, 8]));
      return bytes;
    }
    case "cut":
      return bytes.subarray(0, offset + 1);
    case "remove":
      return Buffer.concat([bytes.subarray(0, offset + 1), bytes.subarray(end)]);
    case "repeat":
      return Buffer.concat([bytes.subarray(0, end), bytes.subarray(offset)]);
    default:
      bytes.copy(bytes, random.nextInteger(0, bytes.length - 1), offset, end);
      return bytes;
  }
};

/** ID of the metadata kind block, which holds only names but a third of a small module's records. */
const ATTACHMENT_KINDS = 22;

/** Mutates one record and keeps the bitstream well formed, unlike nearly every bit flip. */
export const mutateRecord: Mutation = (bytes, random) => {
  const tree = parseTree(bytes);
  const blocks = findBlocks(tree).filter(({ id }) => id !== ATTACHMENT_KINDS);
  const { items } = random.pickItem(blocks.flatMap((block) => block.items.map(() => block)));
  const position = random.nextInteger(0, items.length - 1);
  const item = items[position]!;
  const operandWeight = "code" in item && item.operands.length > 0 ? 4 : 0;
  const kind = random.pickWeighted({
    drop: 1,
    repeat: 1,
    perturb: 2 * operandWeight,
    edge: operandWeight,
    cut: operandWeight / 4,
    code: operandWeight / 4,
  });
  if (!("code" in item) || kind === "drop" || kind === "repeat")
    items.splice(position, 1, ...(kind === "drop" ? [] : [item, item]));
  else {
    const index = random.nextInteger(0, item.operands.length - 1);
    const value =
      kind === "edge"
        ? random.pickItem(BOUNDARY_VALUES)
        : Number(item.operands[index]) + random.pickItem([-3, -2, -1, 1, 2, 3]);
    if (kind === "cut") item.operands.length = index;
    else if (kind === "code") item.code = random.nextInteger(1, 64);
    else item.operands[index] = BigInt.asUintN(64, BigInt(value));
  }
  return writeTree(tree);
};

/** Replacing a token with another of the same class keeps the text syntactically valid. */
const TOKEN_CLASSES = [
  /%[\w.]+/g,
  /@[\w.]+/g,
  /!\d+/g,
  /#\d+/g,
  /(?<![\w.%@!#])-?\d+/g,
  /"[^"\n]*"/g,
  /\b(i\d+|ptr|float|double|half|void)\b/g,
  /\b[a-z_]{2,}\b/g,
  /(?<=ptr(?: addrspace\(\d\))? )[%@][\w.]+/g,
  /(?<=i32 )(%[\w.]+|\d+)/g,
];
// oxfmt-ignore
const INSERTED_WORDS = [
  "internal", "private", "weak", "linkonce_odr", "available_externally", "common", "appending", "extern_weak", "hidden",
  "amdgpu_kernel", "thread_local", "alwaysinline", "noinline", "optnone", "comdat", "addrspace(3)", "volatile", "tail",
];

const CONTROL_CHARACTERS = String.raw`\1B[2J\07\0D\7F\C2\9B`;

export const mutateText: Mutation = (bytes, random) => {
  const text = Buffer.from(bytes)
    .toString("latin1")
    .replace(/^;.*\n/gm, "");
  const lines = text.split("\n");
  const line = random.nextInteger(0, lines.length - 1);
  const tokens = [...text.matchAll(random.pickItem(TOKEN_CLASSES))];
  const kind = random.pickWeighted({
    drop: 2,
    move: 2,
    repeat: 1,
    insert: 2,
    rename: 1,
    replace: tokens.length > 0 ? 12 : 0,
  });
  // Appends terminal control characters to the name of every global.
  if (kind === "rename")
    return Buffer.from(text.replace(/(?<!")@(?!llvm\.)([a-zA-Z_][\w.]*)/g, `@"$1${CONTROL_CHARACTERS}"`), "latin1");
  if (kind === "replace") {
    const { index, 0: old } = random.pickItem(tokens);
    const candidate =
      /^-?\d/.test(old) && random.nextBoolean(0.6) ? random.pickItem(BOUNDARY_VALUES) : random.pickItem(tokens)[0];
    const replacement =
      /^[%@]/.test(old) && random.nextBoolean(0.1) ? random.pickItem(["null", "undef", "poison"]) : candidate;
    return Buffer.from(`${text.slice(0, index)}${replacement}${text.slice(index + old.length)}`, "latin1");
  }
  const [selectedLine = ""] = kind === "repeat" ? [lines[line]] : lines.splice(line, 1);
  if (kind === "insert") {
    const words = selectedLine.split(" ");
    lines.splice(
      line,
      0,
      words.toSpliced(random.nextInteger(1, words.length), 0, random.pickItem(INSERTED_WORDS)).join(" "),
    );
  } else if (kind !== "drop") lines.splice(Math.max(0, line + random.nextInteger(-6, 6)), 0, selectedLine);
  return Buffer.from(lines.join("\n"), "latin1");
};

type Parent = Record<string, unknown>;

function collectEntries(tree: unknown): [Parent, string][] {
  if (typeof tree !== "object" || tree === null || tree instanceof Uint8Array) return [];
  return Object.entries(tree).flatMap(([key, child]) => [[tree as Parent, key], ...collectEntries(child)]);
}

/** Mutates one value of `tree` in place, most often by copying another entry with the same key or type. */
function mutateTree(tree: unknown, random: SeededRandom): void {
  const entries = collectEntries(tree);
  const bodies = entries.filter(([, key]) => key === "body");
  if (bodies.length > 0 && random.nextBoolean(0.4)) {
    const [parent, key] = random.pickItem(bodies);
    parent[key] = mutateMessagePack(parent[key] as Uint8Array, random);
    return;
  }
  const [parent, key] = random.pickItem(entries);
  const old = parent[key];
  const kind = random.pickWeighted({
    similar: 6,
    perturb: typeof old === "number" ? 4 : 0,
    edge: 2,
    foreign: 1,
    remove: 2,
  });
  if (kind === "remove") {
    if (Array.isArray(parent)) parent.splice(Number(key), 1);
    else delete parent[key];
  } else if (kind === "similar") {
    const isSimilar = ([other, name]: [Parent, string]) =>
      typeof other[name] === typeof old && (Array.isArray(parent) || name === key);
    const [other, name] = random.pickItem(entries.filter(isSimilar));
    parent[key] = structuredClone(other[name]);
  } else if (kind === "perturb") parent[key] = Number(old) + random.pickItem([-2, -1, 1, 2]);
  else
    parent[key] =
      kind === "edge"
        ? random.pickItem(BOUNDARY_VALUES)
        : random.pickItem([null, true, "", "\u001b[31m\n", 0.5, [], {}]);
}

export const mutateMessagePack: Mutation = (bytes, random) => {
  const tree = decode(bytes);
  mutateTree(tree, random);
  return encode(tree);
};

export const mutateJson: Mutation = (bytes, random) => {
  const tree: unknown = JSON.parse(Buffer.from(bytes).toString());
  mutateTree(tree, random);
  return Buffer.from(JSON.stringify(tree));
};
