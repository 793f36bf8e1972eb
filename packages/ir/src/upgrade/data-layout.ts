import { isAmdgpuTriple } from "../model/triple.ts";

/** UpgradeDataLayoutString, for amdgcn: bitcode of older releases lacks the later address spaces. */
export function upgradeDataLayout(layout: string, triple: string): string {
  if (!isAmdgpuTriple(triple)) return layout;
  const has = (prefix: string): boolean => layout.startsWith(prefix) || layout.includes(`-${prefix}`);
  let upgraded = layout.replace(/ni:7(:8)?$/, "ni:7:8:9").replace("-p8:128:128-", "-p8:128:128:128:48-");
  if (!has("G")) upgraded += layout === "" ? "G1" : "-G1";
  if (!has("ni")) upgraded += "-ni:7:8:9";
  if (!has("p7")) upgraded += "-p7:160:256:256:32";
  if (!has("p8")) upgraded += "-p8:128:128:128:48";
  if (!has("p9")) upgraded += "-p9:192:256:256:32";
  return layout.includes("m:e") ? upgraded : `m:e-${upgraded}`;
}
