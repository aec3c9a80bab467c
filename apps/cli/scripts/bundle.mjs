// Bundles the CLI and every service into dist/, so that the package has no runtime dependency.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";

const root = join(import.meta.dirname, "../../..");

const common = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  legalComments: "none",
  logLevel: "error",
  metafile: true,
  write: false,
};

const { outputFiles, metafile } = await build({
  ...common,
  entryPoints: { toolbus: "apps/cli/src/main.ts", hooks: "apps/cli/src/module/hooks.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
  platform: "node",
  target: "node20.19",
  // Parsing is a third of a command's start. Names stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 160,
  // OpenTelemetry's SDK would load this only for an exporter that Toolbus never makes.
  external: ["@grpc/grpc-js"],
  // Bundled CommonJS still calls require for Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
});

// What the package exports is built alone, so that importing it loads none of the CLI's chunks.
const library = await build({ ...common, entryPoints: ["libs/bus/src/tool.ts"], outdir: "dist" });
const testing = await build({
  ...common,
  entryPoints: { testing: "libs/testing/src/stack.ts", supervisor: "libs/testing/src/supervisor.ts" },
  outdir: "dist",
  platform: "node",
  target: "node20.19",
  external: ["testcontainers"],
});
outputFiles.push(...testing.outputFiles, {
  path: join(root, "dist/testing.d.ts"),
  contents: readFileSync(join(root, "libs/testing/src/api.d.ts")),
});

const schema = await build({ ...common, entryPoints: ["apps/cli/src/project/schema.ts"], platform: "node" });
const { projectJsonSchema } = await import(`data:text/javascript,${encodeURIComponent(schema.outputFiles[0].text)}`);
outputFiles.push({
  path: join(root, "dist/toolbus.schema.json"),
  contents: JSON.stringify(projectJsonSchema(), null, 2),
});

const page = await build({
  ...common,
  entryPoints: ["app.tsx", "index.html", "favicon.svg"].map((name) => `apps/console/src/${name}`),
  outdir: "dist/console",
  loader: { ".html": "copy", ".svg": "copy" },
  minify: true,
  target: "es2023",
  charset: "utf8",
  jsx: "automatic",
  jsxImportSource: "preact",
});
outputFiles.push(...library.outputFiles, ...page.outputFiles);

const template = join(root, "apps/cli/template");
for (const file of readdirSync(template, { recursive: true, withFileTypes: true }).filter((each) => each.isFile())) {
  const path = join(file.parentPath, file.name);
  // With an ending, so that no test runner finds the template's test in a project's copy of the package.
  outputFiles.push({
    path: join(root, "dist/template", `${relative(template, path)}.template`),
    contents: readFileSync(path),
  });
}

/** By rename, so that a command that is starting never reads half a file. */
function write(path, contents) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode: path.endsWith("toolbus.js") ? 0o755 : 0o644 });
  renameSync(`${path}.${process.pid}`, path);
}

function notice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));
  const files = readdirSync(join(root, folder), { withFileTypes: true }).filter(
    (file) => file.isFile() && /^(licen[cs]e|notice|copying|third.party)/i.test(file.name),
  );
  const texts = files.map((file) => readFileSync(join(root, folder, file.name), "utf8"));
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

const bundled = new Set(
  Object.keys({ ...metafile.inputs, ...page.metafile.inputs, ...testing.metafile.inputs }).flatMap(
    (path) => /^(?!\(disabled\)).*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  ),
);
write(
  join(root, "dist/THIRD-PARTY-NOTICES.txt"),
  [...bundled]
    .map(notice)
    .sort((a, b) => a.localeCompare(b))
    .join("\n\n-----\n\n"),
);

// The entry goes last: its time says when the build was finished.
const isEntry = (file) => Number(file.path.endsWith("toolbus.js"));
for (const file of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) write(file.path, file.contents);
