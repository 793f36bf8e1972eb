// The values of the enumerated properties of a global, in the order of their bitcode encoding.

export const COMDAT_SELECTIONS = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"] as const;

export const VISIBILITIES = ["default", "hidden", "protected"] as const;

export const DLL_STORAGES = ["dllimport", "dllexport"] as const;

export const UNNAMED_ADDRESSES = ["unnamed_addr", "local_unnamed_addr"] as const;

export const CODE_MODELS = ["tiny", "small", "kernel", "medium", "large"] as const;
