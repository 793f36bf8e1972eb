import { join } from "node:path";

/** The root of the repository. */
export const ROOT = join(import.meta.dirname, "../../../..");
export const PROGRAM_DIRECTORY = join(ROOT, "packages/testing/programs");
export const CONTAINERS = join(ROOT, "fixtures/containers");
