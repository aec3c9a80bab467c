import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { expect, it } from "vitest";
import { newMachine, ROOT, using } from "./fixtures.ts";
import { blocksOf, runBlocks } from "./guide.fixture.ts";
import { SHELL } from "./npm.fixture.ts";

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
  "the commands that build an agent work as printed",
  { timeout: 900_000 },
  async () => {
    const gemini = using(await startFakeGemini(model));
    const { folder, variables } = newMachine({ ...gemini.variables, TOOLBUS_DATA_DIR: "" });
    const env = {
      ...SHELL,
      ...variables,
      PATH: [variables.PATH.split(":")[0], SHELL.PATH].join(":"),
      HOME: folder,
      npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), ".npmrc"),
    };
    const { stdout, stderr } = await runBlocks(blocksOf("build.md"), env);
    expect(stdout).toMatch(
      /T-1 is open[^]*within 4 hours[^]*pass 4\n[^]*jammed\. A jammed printer is mended within 4 hours[^]*PASS +cases\/printer.json +3/,
    );
    expect(stdout + stderr).toMatch(/toolbus approve \S+/);
    expect(stdout + stderr).not.toContain("Warning");
    const project = join(folder, "helpdesk");
    expect(readFileSync(join(project, "report.xml"), "utf8")).toContain('failures="0"');
    await runBlocks([`"${ROOT}node_modules/.bin/tsc"`], env, project);

    const worse = "sed -i 's/ Repair times.*//' toolbus.yaml && npx toolbus eval cases/*.json";
    expect(await runBlocks([worse], env, project).catch((error) => error)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/FAIL[^]*handbook_read_text_file/),
    });
  },
);
