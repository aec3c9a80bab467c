import { startFakeServer } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { expect, it } from "vitest";
import { using } from "./fixtures.ts";
import { newProject } from "./project.fixture.ts";

const SECRET = `whsec_${Buffer.alloc(32, "key").toString("base64")}`;

/** Each note is a ticket's event too, so that its trigger would set itself off. */
const TOOLS = `export default [
  { name: "open", handler: ({ id }, { emit }) => emit("ticket.opened", {}, { subject: id, customer: "ann" }).then(() => "Opened.") },
  { name: "note", handler: (_, { emit, caller }) => emit("ticket.noted", caller).then(() => "Noted.") },
];`;

const yamlOf = (...triggers) => `workers:
  desk: { module: ./tools.mjs }
assistants:
  - { name: helpdesk, prompt: Help., approval: { note: never } }
triggers:
${triggers.map((trigger) => `  - ${trigger}\n`).join("")}`;

const REVIEW = '{ name: review, on: "ticket.*", assistant: helpdesk, prompt: Check this. }';
const HOOK = '{ on: ticket.noted, webhook: "${HOOK_URL}", secret: "${HOOK_SECRET}" }';

it("follows a project's triggers through a reload and a stop, which a single command leaves alone", async () => {
  const gemini = using(
    await startFakeGemini(({ contents }) =>
      contents.length > 1 ? { text: "Done." } : { calls: [{ name: "note", args: {} }] },
    ),
  );
  let status = 503;
  const receiver = using(await startFakeServer(() => ({ status })));
  const machine = newProject({ "tools.mjs": TOOLS, "toolbus.yaml": yamlOf(REVIEW) }, gemini.variables);
  const secrets = { HOOK_URL: `${receiver.url}/in?token=hush`, HOOK_SECRET: SECRET };
  const open = async (id) =>
    expect((await machine.run(["call", "open", JSON.stringify({ id })])).stdout).toContain("Opened.");
  const asked = () =>
    gemini.requests.flatMap(({ contents }) =>
      contents.length > 1 ? [] : (/"subject":"(\w+)"/.exec(contents[0].parts[0].text)?.[1] ?? []),
    );

  const up = await machine.up(["--watch"], secrets);
  machine.write("toolbus.yaml", yamlOf(REVIEW.replace("helpdesk", "sales")));
  await expect.poll(() => up.output.stderr).toContain("toolbus.yaml:6: triggers[0].assistant is not one of helpdesk.");
  machine.write("toolbus.yaml", yamlOf(HOOK, REVIEW));
  await expect.poll(() => up.output.stderr).toContain("Reloaded toolbus.yaml.");
  await open("T1");
  await expect.poll(() => up.output.stderr).toContain("HTTP 503");
  expect(JSON.parse(receiver.requests[0].body)).toMatchObject({
    caller: "trigger:review",
    data: { name: "trigger:review", staff: true, customer: "ann", triggers: ["review"] },
  });
  await expect.poll(() => gemini.requests).toHaveLength(2);
  await up.stop("SIGTERM");
  expect(up.output.stderr).not.toMatch(/hush|whsec/);

  status = 200;
  await open("T2");
  expect((await machine.run(["ask", "Hello"])).stdout).toContain("Done.");
  expect(asked()).toEqual(["T1"]);
  await machine.up([], secrets);
  // T1's note, that of the question, and the notes of the runs for T2 and for that note.
  await expect.poll(() => new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(4);
  expect(asked()).toEqual(["T1", "T2"]);
});
