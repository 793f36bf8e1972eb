// The iteration order of llvm::StringMap, for keys of 17 to 64 bytes.

/** The start of XXH3's default secret. */
const SECRET = Buffer.from(
  "b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221b8084674f743248ee03590e6813a264c",
  "hex",
);
const PRIME = 0x9e3779b185ebca87n;
const AVALANCHE_PRIME = 0x165667919e3779f9n;
const MIN_BUCKET_COUNT = 16;

/** XXH3_len_17to128_64b */
function hashKey(key: string): number {
  const bytes = Buffer.from(key);
  const mixBlock = (offset: number, secretOffset: number) => {
    const getWord = (delta: number) =>
      bytes.readBigUInt64LE(offset + delta) ^ SECRET.readBigUInt64LE(secretOffset + delta);
    const product = getWord(0) * getWord(8);
    return BigInt.asUintN(64, product) ^ (product >> 64n);
  };
  let hash = BigInt(bytes.length) * PRIME + mixBlock(0, 0) + mixBlock(bytes.length - 16, 16);
  if (bytes.length > 32) hash += mixBlock(16, 32) + mixBlock(bytes.length - 32, 48);
  hash = BigInt.asUintN(64, hash);
  hash = BigInt.asUintN(64, (hash ^ (hash >> 37n)) * AVALANCHE_PRIME);
  return Number(BigInt.asUintN(32, hash ^ (hash >> 32n)));
}

/** Returns the distinct `keys` in the order in which a map iterates after inserting them (StringMapImpl::LookupBucketFor). */
export function sortAsStringMap(keys: readonly string[]): string[] {
  let buckets = Array.from<string | undefined>({ length: MIN_BUCKET_COUNT });
  const insertKey = (key: string) => {
    let index = hashKey(key) % buckets.length;
    for (let step = 1; buckets[index] !== undefined; step++) index = (index + step) % buckets.length;
    buckets[index] = key;
  };
  const listKeys = () => buckets.filter((key) => key !== undefined);
  for (const [index, key] of [...new Set(keys)].entries()) {
    insertKey(key);
    if ((index + 1) * 4 <= buckets.length * 3) continue;
    const inserted = listKeys();
    buckets = Array.from({ length: buckets.length * 2 });
    inserted.forEach(insertKey);
  }
  return listKeys();
}
