import { createMachine, startNats } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { afterAll, beforeAll, expect, it } from "vitest";
import { ask, button, launchBrowser, openPage } from "./browser.fixture.ts";

const ID = "7300000000000000123";
const TOOLS = `
const inputSchema = { type: "object", properties: { id: { type: "integer" }, size: { type: "number" }, more: {} } };
const requestedSchema = { type: "object", properties: { id: { type: "integer" }, size: { type: "number" } } };
export default [
  { name: "refund", inputSchema, handler: async (_, { elicit }) => (await elicit({ message: "Which?", requestedSchema })).action },
  { name: "echo", inputSchema, rawArguments: true, annotations: { readOnlyHint: true }, handler: (args) => ({ content: [], structuredContent: args }) },
];`;

const refunding = ({ contents }) =>
  contents.length > 1 ? { text: "Done." } : { calls: [{ name: "refund", args: { id: Number(ID) } }] };

let browser, nats, gemini, machine, url;

beforeAll(async () => {
  [browser, nats, gemini] = await Promise.all([launchBrowser(), startNats(), startFakeGemini(refunding)]);
  machine = createMachine({ ...gemini.variables, NATS_URL: nats.url });
  await machine.serve(["worker", machine.write("tools.mjs", TOOLS)]);
  ({ url } = await machine.up());
});
afterAll(async () => {
  await Promise.all([browser?.close(), machine?.close()]);
  await Promise.all([nats?.close(), gemini?.close()]);
});

/** Asks for a refund, and gives what its approval shows. Then it fills in the tool's form. */
async function approveAndFill(page) {
  await ask(page, `Refund ${ID}.`);
  const shown = await page.locator(".approval dd").textContent();
  await button(page, "Approve").click();
  for (const name of ["id", "size"]) await page.getByLabel(name, { exact: true }).fill(ID);
  return shown;
}

it("an approval shows every digit, and a form sends them", async () => {
  const page = await openPage(browser, url);
  expect(await approveAndFill(page)).toBe(ID);
  const [sent] = await Promise.all([page.waitForRequest(/\/answer$/), button(page, "Submit").click()]);
  expect(sent.postData()).toContain(`"content":{"id":${ID},"size":${ID}}`);
  await page.getByText("Done.", { exact: true }).waitFor();
});

it("the tools page sends and shows every digit", async () => {
  const page = await openPage(browser, `${url}/#tools`);
  await button(page, "echo").click();
  for (const [name, text] of Object.entries({ id: ID, size: ID, more: `[${ID}]` }))
    await page.getByLabel(name, { exact: true }).fill(text);
  await button(page, "Run").click();
  const shown = await page.getByRole("region", { name: "Result", exact: true }).textContent();
  expect(shown.match(/73\d{17}/g)).toEqual(Array(6).fill(ID));
});

it("a browser without JSON.rawJSON shows every digit, and refuses to send them", async () => {
  const page = await openPage(browser, url);
  await page.addInitScript("delete JSON.rawJSON");
  await page.reload();
  expect(await approveAndFill(page)).toBe(`"${ID}"`);
  await button(page, "Submit").click();
  expect(await page.getByRole("alert").textContent()).toContain(`This browser cannot send every digit of ${ID}.`);
});
