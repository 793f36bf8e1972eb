/** Invalid input or usage. The message is one line that names the file and the cause. */
export class InputError extends Error {
  override readonly name = "InputError";

  /** `location` is a file, an archive member or `file:line:column`; usage errors have none. */
  constructor(cause: string, location?: string) {
    super(location === undefined ? cause : `${location}: ${cause}`);
  }
}

/** Returns `items[index]`. Throws a RangeError if the element does not exist. */
export function getElement<T>(items: ArrayLike<T>, index: number): T {
  const item = items[index];
  if (item === undefined) throw new RangeError(`no element at index ${index}; the length is ${items.length}`);
  return item;
}
