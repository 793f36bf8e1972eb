/** AMDGPUAS. `Local` is LDS. */
export const AddressSpace = {
  Flat: 0,
  Global: 1,
  Region: 2,
  Local: 3,
  Constant: 4,
  Private: 5,
  Constant32: 6,
  LastBuffer: 9,
};
