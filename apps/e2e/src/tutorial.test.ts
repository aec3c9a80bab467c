import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { marked } from "marked";
import { expect, it } from "vitest";
import { newMachine, using } from "./fixtures.ts";
import { SHELL } from "./npm.fixture.ts";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const exec = promisify(execFile);

/** Answers from what the tools said, and reads the handbook only if the prompt sends it there. */
function model({ systemInstruction, contents }) {
  const results = contents.flatMap(({ parts }) =>
    parts.flatMap((part) => part.functionResponse?.response.result ?? []),
  );
  if (results.length > 0) return { text: results.join(" ") };
  const ticket = { args: { id: "T-1" } };
  if (contents[0].parts[0].text.startsWith("Close")) return { calls: [{ name: "ticket_close", ...ticket }] };
  const handbook = { name: "handbook_read_text_file", args: { path: "printers.md" } };
  const isTold = systemInstruction.parts[0].text.includes("printers.md");
  return { calls: [{ name: "ticket_get", ...ticket }, ...(isTold ? [handbook] : [])] };
}

// `npm run test:tutorial` runs it, since it installs from the registry.
it.runIf(import.meta.env.MODE === "tutorial")(
  "the tutorial's commands work as printed",
  { timeout: 900_000 },
  async () => {
    const gemini = using(await startFakeGemini(model));
    const { folder, variables } = newMachine({ ...gemini.variables, TOOLBUS_DATA_DIR: "" });
    const prefix = join(folder, "global");
    const env = {
      ...SHELL,
      ...variables,
      PATH: [join(prefix, "bin"), variables.PATH.split(":")[0], SHELL.PATH].join(":"),
    };
    const shell = (script, cwd = folder) => exec("bash", ["-euc", script], { cwd, env });
    await exec("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: ROOT, env });
    await shell("npm install --global --prefix global ./toolbus-*.tgz");

    const page = marked.lexer(readFileSync(join(ROOT, "docs/tutorial.md"), "utf8"));
    const { stdout, stderr } = await shell(page.flatMap(({ type, text }) => (type === "code" ? text : [])).join("\n"));
    expect(stdout).toMatch(
      /T-1 is open[^]*within 4 hours[^]*pass 4\n[^]*jammed\. A jammed printer is mended within 4 hours[^]*PASS +cases\/printer.json +3/,
    );
    expect(stdout + stderr).toMatch(/toolbus approve \S+/);
    expect(stdout + stderr).not.toContain("Warning");
    const project = join(folder, "helpdesk");
    expect(readFileSync(join(project, "report.xml"), "utf8")).toContain('failures="0"');
    await exec(join(ROOT, "node_modules/.bin/tsc"), [], { cwd: project });

    const worse = "sed -i 's/ Repair times.*//' toolbus.yaml && npx toolbus eval cases/*.json";
    expect(await shell(worse, project).catch((error) => error)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/FAIL[^]*handbook_read_text_file/),
    });
  },
);
