import { pathToFileURL } from "node:url";
import type { Plugin } from "esbuild";

// A `*.embedded.ts` module reads the checkout, so it runs at build time and the bundle gets its default export, a
// string.
const embeddedValues: Plugin = {
  name: "embedded-values",
  setup(bundler) {
    bundler.onLoad({ filter: /\.embedded\.ts$/ }, async ({ path }) => {
      const { default: value } = await import(pathToFileURL(path).href);
      return { contents: value, loader: "text" };
    });
  },
};

// yargs measures its help with string-width, whose tables are slow to initialize. The help is ASCII.
const asciiWidth: Plugin = {
  name: "ascii-width",
  setup(bundler) {
    bundler.onLoad({ filter: /string-width[\\/]index\.js$/ }, () => ({
      contents: "export default (text) => text.length;",
    }));
  },
};

// Few links need these modules, and loading them takes 2% of a small link, so each function loads its module on call.
const deferredBuiltins: Plugin = {
  name: "deferred-builtins",
  setup(bundler) {
    const namespace = "deferred";
    bundler.onResolve({ filter: /^node:(child_process|crypto|zlib|fs\/promises)$/ }, ({ path }) => ({
      path,
      namespace,
    }));
    bundler.onLoad({ filter: /./, namespace }, ({ path }) => {
      const builtin = process.getBuiltinModule(path) as Record<string, unknown>;
      const functions = Object.keys(builtin).filter(
        (name) => /^[a-z]/.test(name) && typeof builtin[name] === "function",
      );
      const forwarders = functions.map(
        (name) => `export const ${name} = (...args) => process.getBuiltinModule("${path}").${name}(...args);`,
      );
      return { contents: forwarders.join("\n") };
    });
  },
};

export const PLUGINS = [embeddedValues, asciiWidth, deferredBuiltins];
