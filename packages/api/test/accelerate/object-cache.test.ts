import { mkdtempDisposableSync, readdirSync, readFileSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ObjectCache } from "../../src/accelerate/object-cache.ts";

const createKey = (digit) => String(digit).repeat(64);
const createGroup = (byte) => ({ object: Buffer.alloc(1000, byte), warnings: `warning ${byte}` });

function createCache(maxBytes) {
  const directory = mkdtempDisposableSync(join(tmpdir(), "lto-sim-cache-"));
  onTestFinished(() => directory.remove());
  const getPath = (digit) => join(directory.path, `${createKey(digit)}.lto-sim-group`);
  return { cache: new ObjectCache(directory.path, maxBytes), getPath };
}

test.each([
  ["truncated", (path) => truncateSync(path, 500)],
  ["empty", (path) => truncateSync(path, 0)],
  ["changed", (path) => writeFileSync(path, readFileSync(path).fill(7, 100, 101))],
  ["another key's", (path, otherPath) => writeFileSync(path, readFileSync(otherPath))],
])("an entry that is %s is a miss, and can be replaced", async (_, damage) => {
  const { cache, getPath } = createCache();
  for (const digit of [1, 2]) await cache.write(createKey(digit), createGroup(digit));
  damage(getPath(1), getPath(2));
  expect(await cache.read(createKey(1))).toBeUndefined();
  await cache.write(createKey(1), createGroup(1));
  expect(await cache.read(createKey(1))).toEqual(createGroup(1));
});

test("concurrent writers and readers of one key see whole entries", async () => {
  const { cache } = createCache();
  const writeAndRead = async () => {
    await cache.write(createKey(1), createGroup(1));
    return cache.read(createKey(1));
  };
  expect(await Promise.all(Array.from({ length: 30 }, writeAndRead))).toEqual(Array(30).fill(createGroup(1)));
  expect(readdirSync(cache.directory)).toHaveLength(1);
});

test("eviction removes the least recently used entries, and no other file", async () => {
  const { cache, getPath } = createCache(2500);
  writeFileSync(join(cache.directory, "notes.txt"), Buffer.alloc(9000));
  for (const digit of [1, 2, 3]) {
    await cache.write(createKey(digit), createGroup(digit));
    utimesSync(getPath(digit), digit, digit);
  }
  await cache.read(createKey(1));
  await cache.evict();
  expect(
    readdirSync(cache.directory)
      .map((name) => name[0])
      .sort(),
  ).toEqual(["1", "3", "n"]);
});

test("a directory that cannot be written is recorded, not thrown", async () => {
  const { getPath } = createCache();
  writeFileSync(getPath(1), "");
  const cache = new ObjectCache(getPath(1));
  await cache.write(createKey(2), createGroup(2));
  expect(cache.writeError).toBeInstanceOf(Error);
});
