/** A part of an input that a reader does not know and that cannot change the structure of the module. */
export interface SkippedFeature {
  readonly file: string;
  /** Such as `attribute 110`. */
  readonly description: string;
  /** False for debug information, which affects no size and no verdict. */
  readonly affectsCode: boolean;
}

/** Bodies and metadata are decoded lazily, so this table grows until the last of them has been read. */
export class SkippedFeatureTable {
  readonly #featuresByFile = new Map<string, Map<string, SkippedFeature>>();

  add(feature: SkippedFeature): void {
    this.#featuresByFile.getOrInsertComputed(feature.file, () => new Map()).set(feature.description, feature);
  }

  /** Returns the features that were skipped in `files`. */
  list(files: Iterable<string>): SkippedFeature[] {
    if (this.#featuresByFile.size === 0) return [];
    return [...new Set(files)].flatMap((file) => [...(this.#featuresByFile.get(file)?.values() ?? [])]);
  }
}
