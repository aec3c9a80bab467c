import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { parseProject } from "./read.ts";
import { triggersOf } from "./triggers.ts";

const SECRET = `whsec_${Buffer.alloc(32).toString("base64")}`;
const ASSISTANTS = [{ name: "helpdesk" }, { name: "客服" }];

const read = (lines, variables, file) =>
  triggersOf({ project: parseProject(`triggers:\n  - ${lines.join("\n  - ")}`), file }, ASSISTANTS, { ...variables });

function fileOf(text) {
  const folder = mkdtempSync(join(tmpdir(), "toolbus-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "triggers.yaml"), text);
  return join(folder, "triggers.yaml");
}

it("names each kind of trigger, and fills in only a webhook's variables", () => {
  const lines = [
    '{ on: toolbus.return.requested, assistant: helpdesk, prompt: "Check ${THIS}." }',
    '{ schedule: "0 9,17 * * MON-FRI", timeZone: Asia/Taipei, assistant: 客服, prompt: 早安 }',
    '{ on: "ticket.*", webhook: "${URL}", secret: "${SECRET}" }',
  ];
  expect(read(lines, { URL: "https://shop.example/in", SECRET })).toMatchObject([
    { name: "helpdesk-on-toolbus.return.requested", prompt: "Check ${THIS}." },
    { name: "客服-on-schedule" },
    { name: "webhook-on-ticket.*", webhook: "https://shop.example/in", secret: SECRET },
  ]);
});

const RUN = "assistant: helpdesk, prompt: Hi";

it("numbers the triggers that would have one name", () => {
  const lines = ["@daily", "@weekly", "@monthly"].map((line) => `{ schedule: "${line}", ${RUN} }`);
  expect(read(lines).map(({ name }) => name.replace("helpdesk-on-schedule", ""))).toEqual(["", "-2", "-3"]);
});

it.each([
  [`{ ${RUN} }`, " must have on or schedule"],
  [
    `{ on: b, name: helpdesk-on-a, ${RUN} }`,
    " needs a name of its own, since an earlier trigger is called helpdesk-on-a",
  ],
  [`{ on: a b, ${RUN} }`, ".on must be an event's type"],
  [`{ on: b, name: "a,b", ${RUN} }`, ".name must be at most 64 letters"],
  ["{ on: b, assistant: helpdesk }", ".prompt is missing"],
  ["{ on: b, assistant: sales, prompt: Hi }", ".assistant is not one of helpdesk, 客服"],
  [`{ on: b, schedule: "@daily", ${RUN} }`, ".on is not one of name, schedule, timeZone, assistant, prompt"],
  [`{ on: b, perMinute: 0, ${RUN} }`, ".perMinute must be a whole number"],
  [`{ schedule: "61 * * * *", ${RUN} }`, '.schedule must be a cron line, such as "0 9 * * MON-FRI" (Invalid value'],
  [`{ schedule: "2099-01-01T00:00:00", ${RUN} }`, ".schedule must be a cron line"],
  [`{ schedule: "0 0 30 2 *", ${RUN} }`, ".schedule names no time that is still to come"],
  [`{ schedule: "@daily", timeZone: Mars, ${RUN} }`, ".timeZone must be a time zone"],
  ["{ on: b, webhook: 'https://a.example' }", ".secret is missing"],
  ["{ on: b, webhook: 'https://a.example', secret: '${NONE}' }", ".secret needs NONE"],
  ["{ on: b, webhook: 'https://a.example', secret: whsec_hush }", ".secret must be whsec_ and 24 to 64 bytes"],
  [`{ on: b, webhook: hush, secret: ${SECRET} }`, ".webhook must be an http or https address"],
  [`{ on: b, webhook: 'https://a:hush@a.example', secret: ${SECRET} }`, ".webhook must hold no user or password"],
  [`{ on: b, webhook: 'https://a.example', secret: ${SECRET}, giveUpAfter: soon }`, ".giveUpAfter must be up to"],
])("%s is refused with its line", (line, fault) => {
  const reading = () => read([`{ on: a, ${RUN} }`, line]);
  expect(reading).toThrow(`\n  toolbus.yaml:3: triggers[1]${fault}`);
  expect(reading).not.toThrow("hush");
});

it.each(["", "triggers:\n"])("TOOLBUS_TRIGGERS adds a list after %j, which replaces by name", (head) => {
  const file = fileOf(`${head}- { on: a, assistant: helpdesk, prompt: Other }\n- { on: b, ${RUN} }`);
  expect(read([`{ on: a, ${RUN} }`], {}, file).map(({ on, prompt }) => `${on} ${prompt}`)).toEqual(["a Other", "b Hi"]);
});

it("a fault in that file names it", () => {
  const file = fileOf(`- { on: a, ${RUN} }\n- { on: b, assistant: sales, prompt: Hi }`);
  expect(() => triggersOf({ file }, ASSISTANTS, {})).toThrow(`${file}:2: [1].assistant is not one of`);
  expect(() => triggersOf({ file: `${file}x` }, ASSISTANTS, {})).toThrow("(TOOLBUS_TRIGGERS): there is no such file");
});
