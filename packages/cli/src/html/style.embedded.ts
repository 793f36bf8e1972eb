import { bundleForBrowser } from "./bundle.ts";

export default bundleForBrowser("page.css");
