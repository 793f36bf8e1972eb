/** Identifies one kind of record that passes attach to a module, such as why a kernel was allocated a variable. */
export class PassRecordKey<T> {
  readonly name: string;
  declare readonly record: T;

  constructor(name: string) {
    this.name = name;
  }
}

/**
 * Records that passes attach to a module. Clones and partitions inherit them. They are not IR and are never written.
 */
export class PassRecords {
  readonly #lists = new Map<PassRecordKey<unknown>, unknown[]>();

  get<T>(key: PassRecordKey<T>): readonly T[] {
    return (this.#lists.get(key) ?? []) as T[];
  }

  add<T>(key: PassRecordKey<T>, record: T): void {
    const list = this.#lists.get(key);
    if (list) list.push(record);
    else this.#lists.set(key, [record]);
  }

  clone(): PassRecords {
    const copy = new PassRecords();
    for (const [key, list] of this.#lists) copy.#lists.set(key, list.slice());
    return copy;
  }
}
