// build-directory.llvm.test.ts runs the real CMake. These directories have the same form, without the files that it needs.
import { cpSync, mkdirSync, mkdtempDisposableSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { link } from "../src/library.ts";
import { describeLinks } from "./support/device-links.ts";
import { INPUT_FIXTURES } from "./support/input-cases.ts";

const FLAGS = "-O1 -fgpu-rdc --hip-link --offload-arch=gfx90a";
const OBJECTS = { "src/my app.o": "app.o", "liblibrary.a": "liblibrary.a", "host.o": "host.o" };

const GENERATORS = {
  Ninja: (flags) => ({
    "CMakeFiles/rules.ninja": [
      "rule CXX_EXECUTABLE_LINKER__app_Release",
      "  command = $PRE_LINK && lto-sim run -- /usr/bin/clang++ $FLAGS @$RSP_FILE -o $TARGET_FILE && $POST_BUILD",
      "  rspfile = $RSP_FILE",
      "  rspfile_content = $in $LINK_LIBRARIES",
      "",
      "rule CXX_EXECUTABLE_LINKER__tool_Release",
      "  command = /usr/bin/clang++ $FLAGS $in -o $TARGET_FILE",
    ].join("\n"),
    "build.ninja": [
      "original = /old/build/",
      "include CMakeFiles/rules.ninja",
      "build app: CXX_EXECUTABLE_LINKER__app_Release src/my$ app.o $",
      "    | liblibrary.a || other.o",
      `  FLAGS = ${flags} '-Wl,-rpath,$$ORIGIN'`,
      "  LINK_LIBRARIES = ${original}liblibrary.a",
      "  OBJECT_DIR = src/CMakeFiles/app.dir",
      "  PRE_LINK = :",
      "  RSP_FILE = CMakeFiles/app.rsp",
      "  TARGET_FILE = app",
      "",
      "build tool: CXX_EXECUTABLE_LINKER__tool_Release host.o",
      `  FLAGS = ${flags}`,
      "  OBJECT_DIR = CMakeFiles/tool.dir",
      "  TARGET_FILE = tool",
    ].join("\n"),
  }),
  "Unix Makefiles": (flags) => ({
    "CMakeFiles/TargetDirectories.txt": ["src/CMakeFiles/app", "CMakeFiles/tool", "CMakeFiles/test"]
      .map((name) => `/old/build/${name}.dir\n`)
      .join(""),
    "src/CMakeFiles/app.dir/link.txt": `ccache /usr/bin/clang++ ${flags} @CMakeFiles/app.dir/objects1.rsp -o app /old/build/liblibrary.a\n`,
    "src/CMakeFiles/app.dir/objects1.rsp": '"my app.o"',
    "CMakeFiles/tool.dir/link.txt": `/usr/bin/clang++ ${flags} host.o -o tool\n`,
  }),
};

describe.each(Object.entries(GENERATORS))("%s", (generator, getFiles) => {
  function createBuildDirectory(flags = FLAGS) {
    const build = mkdtempDisposableSync(join(tmpdir(), "lto-sim-test-"));
    const cache = `CMAKE_CACHEFILE_DIR:INTERNAL=/old/build\nCMAKE_GENERATOR:INTERNAL=${generator}\n`;
    for (const [name, text] of Object.entries({ "CMakeCache.txt": cache, ...getFiles(flags) })) {
      mkdirSync(dirname(join(build.path, name)), { recursive: true });
      writeFileSync(join(build.path, name), text);
    }
    for (const [name, fixture] of Object.entries(OBJECTS))
      cpSync(join(INPUT_FIXTURES, fixture), join(build.path, name));
    return build;
  }

  test("the only target with device code is taken, from a directory that has moved", async () => {
    using build = createBuildDirectory();
    const command = `clang++ ${FLAGS} app.o liblibrary.a`.split(" ");
    const expected = await describeLinks([{ command, directory: INPUT_FIXTURES }]);
    expect(expected).toHaveLength(1);
    expect(await describeLinks([build.path])).toEqual(expected);
  });

  test("several device links are listed, and a misspelled target gets a suggestion", async () => {
    using build = createBuildDirectory();
    cpSync(join(INPUT_FIXTURES, "library.o"), join(build.path, "host.o"));
    await expect(link([build.path])).rejects.toThrow("choose one with --target: app, tool");
    await expect(link([build.path], { target: "ap" })).rejects.toThrow(/named 'ap'.*app/);
    expect((await link([build.path], { target: "app" }))[0].report.kernels).toMatchObject([{ name: "advance" }]);
  });

  test("the inputs that are not built yet are named", async () => {
    using build = createBuildDirectory();
    rmSync(join(build.path, "src/my app.o"));
    await expect(link([build.path])).rejects.toThrow(`not built yet: ${join(build.path, "src/my app.o")}`);
  });

  test("a build without -fgpu-rdc has no whole-program link", async () => {
    using build = createBuildDirectory("--hip-link --offload-arch=gfx90a");
    cpSync(join(INPUT_FIXTURES, "no-rdc.o"), join(build.path, "src/my app.o"));
    cpSync(join(INPUT_FIXTURES, "no-rdc.o"), join(build.path, "liblibrary.a"));
    await expect(link([build.path])).rejects.toThrow(/without -fgpu-rdc.*clang 23.*no whole-program link/);
  });
});

test("--target needs a build directory", async () => {
  await expect(link([join(INPUT_FIXTURES, "app.o")], { target: "app" })).rejects.toThrow(
    "needs a CMake build directory",
  );
});
