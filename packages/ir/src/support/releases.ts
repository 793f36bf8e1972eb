/** The LLVM releases that lto-sim simulates, oldest first. */
export const RELEASES = [18, 19, 20, 21, 22, 23] as const;
export type Release = (typeof RELEASES)[number];
export const DEFAULT_RELEASE: Release = 23;
