import { createHash } from "node:crypto";
import { describeResult, type PageResult } from "./describe.ts";
import script from "./script.embedded.ts";
import style from "./style.embedded.ts";

export type { PageResult } from "./describe.ts";

/** Returns a self-contained HTML page. `results` has one entry per GPU. */
export function renderHtmlPage(results: readonly PageResult[]): string {
  // Names enter the page only through this JSON. Escaping `<` prevents one from closing the script element.
  const data = JSON.stringify(results.map(describeResult)).replaceAll("<", "\\u003c");
  const scriptHash = createHash("sha256").update(script).digest("base64");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="lto-sim">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<title>lto-sim</title>
<style>${style}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
<script id="data" type="application/json">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}
