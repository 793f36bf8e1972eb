import { bundleForBrowser } from "./bundle.ts";

export default bundleForBrowser("main.ts");
