import { defineConfig } from "vitest/config";

const resultDirectory = process.env.TEST_RESULT_DIRECTORY;

const everyTest = "{packages/*,tools}/test/**/*.test.ts";
const needsLlvm = "{packages/*,tools}/test/**/*.llvm.test.ts";
const needsBrowser = "{packages/*,tools}/test/**/*.browser.test.ts";
const needsRegistry = "{packages/*,tools}/test/**/*.install.test.ts";

export default defineConfig({
  test: {
    // .ci/run adds up the results of all runs.
    reporters: resultDirectory
      ? ["default", ["json", { outputFile: `${resultDirectory}/${process.pid}.json` }]]
      : ["default"],
    projects: [
      {
        test: {
          name: "unit",
          include: [everyTest],
          exclude: [needsLlvm, needsBrowser, needsRegistry],
          testTimeout: 60_000,
        },
      },
      { test: { name: "llvm", include: [needsLlvm], testTimeout: 600_000, hookTimeout: 600_000 } },
      { test: { name: "system", include: [needsBrowser, needsRegistry], testTimeout: 600_000, hookTimeout: 600_000 } },
    ],
  },
});
