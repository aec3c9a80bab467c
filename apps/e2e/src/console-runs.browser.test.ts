import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createMachine, startNats, startSpanReceiver } from "@toolbus/testkit";
import { holdReply, startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { afterAll, beforeAll, expect, it } from "vitest";
import { button, launchBrowser, openPage, PHONE, seriousFindings } from "./browser.fixture.ts";

const MARKUP = '<img src="x.png"> **Echo** this';
const TOOLS = `const inputSchema = { type: "object", properties: {} };
export default [
  { name: "echo", annotations: { readOnlyHint: true }, inputSchema, handler: () => "Echoed" },
  { name: "save", inputSchema, handler: () => "Saved" },
];`;
const calling = (name) => ({ calls: [{ name, args: {} }] });

let browser, nats, gemini, spans, machine, url, ann, bob;

/** Resolves once the run has ended or paused. */
async function run(key, content, ...replies) {
  gemini.script.push(...replies);
  const response = await fetch(`${url}/v1/agents/default`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    body: JSON.stringify({ threadId: randomUUID(), runId: randomUUID(), messages: [{ role: "user", content }] }),
  });
  expect(response.status, await response.text()).toBe(200);
}

async function listed(key, query = "") {
  const response = await fetch(`${url}/v1/run-summaries?${query}`, { headers: { authorization: `Bearer ${key}` } });
  return (await response.json()).runs;
}

beforeAll(async () => {
  [browser, nats, gemini, spans] = await Promise.all([
    launchBrowser(),
    startNats(),
    startFakeGemini(),
    startSpanReceiver(),
  ]);
  machine = createMachine({
    NATS_URL: nats.url,
    TOOLBUS_JAEGER_URL: "http://localhost:16686",
    ...gemini.variables,
    ...spans.variables,
  });
  const create = async (name) => (await machine.run(["keys", "create", name])).stdout.trim();
  let bridge;
  [bridge, ann, bob] = await Promise.all([
    machine.serve(["bridge"]),
    create("ann"),
    create("bob"),
    machine.serve(["worker", machine.write("tools.mjs", TOOLS)]),
  ]);
  ({ url } = await machine.serve(["orchestrator"], { TOOLBUS_MCP_URL: bridge.url }));
  await run(ann, MARKUP, calling("echo"), { text: "It echoed." });
  await run(ann, "A doomed question", { error: { code: 401, message: "Unauthorized." } });
});
afterAll(async () => {
  await Promise.all([browser?.close(), machine?.close()]);
  await Promise.all([gemini?.close(), spans?.close(), nats?.close()]);
});

async function signIn(key, hash = "#runs", options = {}) {
  const page = await openPage(browser, `${url}/${hash}`, options);
  await page.getByLabel("API key").fill(key);
  await button(page, "Sign in").click();
  return page;
}

const link = (within, name) => within.getByRole("link", { name, exact: true });
const rowOf = (page, title) => page.getByRole("listitem").filter({ has: link(page, title) });
const expectTitles = (page, titles) => expect.poll(() => page.locator(".run-title").allTextContents()).toEqual(titles);

it("lists runs, and opens one by keyboard with its timed steps, through a reload and Back", async () => {
  const page = await signIn(ann, "");
  await link(page, "Runs").click();
  await expectTitles(page, ["A doomed question", MARKUP]);
  const row = rowOf(page, MARKUP);
  expect(await row.textContent()).toMatch(/Answered.*Started.*\d:\d\d:\d\d.*Duration[\d.]+ m?s.*200 \/ 50.*default/);
  expect(await row.locator(".run-trace").getAttribute("href")).toMatch(/^http:\/\/localhost:16686\/trace\/\w{32}$/);
  expect(await seriousFindings(page)).toEqual([]);

  const dialog = page.getByRole("dialog");
  await link(page, MARKUP).press("Enter");
  await dialog.getByText("It echoed.").waitFor();
  expect(await dialog.locator(".run-question").textContent()).toBe(MARKUP);
  expect(await dialog.locator(".step").allTextContents()).toEqual([
    expect.stringMatching(/^Think .* [\d,]+ ms$/),
    expect.stringMatching(/^Act echo .* [\d,]+ ms$/),
    expect.stringMatching(/^Observe +Echoed/),
    expect.stringMatching(/^Think .* [\d,]+ ms$/),
  ]);
  await page.keyboard.press("Escape");
  await page.waitForURL(/#runs$/);
  expect(await page.locator(":focus").textContent()).toBe(MARKUP);
  await page.keyboard.press("Enter");
  await dialog.waitFor();
  await page.mouse.click(10, 600);
  await dialog.waitFor({ state: "detached" });
  expect(await page.locator(":focus").allTextContents()).toEqual([MARKUP]);

  await page.getByLabel("Outcome").selectOption("Failed");
  await expectTitles(page, ["A doomed question"]);
  await link(page, "A doomed question").click();
  await page.reload();
  expect(await dialog.getByRole("alert").textContent()).toMatch(/could not be answered.*refused the API key/);
  expect(await dialog.locator(".step").textContent()).toMatch(/No reply from the model [\d,]+ ms/);
  await page.goBack();
  await dialog.waitFor({ state: "detached" });
  await expectTitles(page, ["A doomed question"]);
  await page.goBack();
  await expectTitles(page, ["A doomed question", MARKUP]);
});

it("pages, says when older runs are unsearched, and keeps what it has when a page fails", async () => {
  const page = await signIn(ann, "#tools");
  // Pages of one run stand for pages of 50, and an emptied one for 1,000 runs with no match.
  await page.route("**/v1/run-summaries?*", async (route) => {
    const address = new URL(route.request().url());
    const isEmptied = address.searchParams.has("status") && !address.searchParams.has("cursor");
    address.searchParams.set("limit", "1");
    if (isEmptied) address.searchParams.delete("status");
    const json = await (await route.fetch({ url: address.href })).json();
    await route.fulfill({ json: isEmptied ? { ...json, runs: [] } : json });
  });
  await link(page, "Runs").click();
  await expectTitles(page, ["A doomed question"]);
  await page.route("**/v1/run-summaries?*", (route) => route.abort(), { times: 1 });
  await button(page, "Show older runs").click();
  expect(await page.getByRole("alert").textContent()).toMatch(/could not be loaded.*cannot be reached/);
  await button(page, "Show older runs").click();
  await expectTitles(page, ["A doomed question", MARKUP]);
  await expect.poll(() => page.locator(":focus").allTextContents()).toEqual([MARKUP]);

  await page.getByLabel("Outcome").selectOption("Answered");
  await page.getByText("No match so far").waitFor();
  await page.getByText("Older runs have not been searched yet.").waitFor();
  await button(page, "Search older runs").click();
  await expectTitles(page, [MARKUP]);
});

it.each([
  ["en-US", "Export as a test case", "This run could not be exported."],
  ["zh-TW", "匯出為測試案例", "無法匯出這筆紀錄。"],
  ["zh-CN", "导出为测试用例", "无法导出这条记录。"],
])("downloads what `runs export` prints, and says when it cannot, in %s", async (locale, label, failure) => {
  const [{ id }] = await listed(ann, "status=done");
  const page = await openPage(browser, `${url}/#runs&run=${id}`, { locale });
  await page.locator("input[type=password]").fill(ann);
  await page.keyboard.press("Enter");
  await page.route("**/export", (route) => route.abort(), { times: 1 });
  await button(page, label).click();
  await page.getByRole("alert").getByText(failure).waitFor();
  expect(await seriousFindings(page)).toEqual([]);

  const [download] = await Promise.all([page.waitForEvent("download"), button(page, label).click()]);
  const printed = await machine.run(["runs", "export", id], { TOOLBUS_ORCHESTRATOR_URL: url, TOOLBUS_API_KEY: ann });
  expect(JSON.parse(printed.stdout).calls).toMatchObject([{ name: "echo", result: { text: "Echoed" } }]);
  expect(readFileSync(await download.path(), "utf8")).toBe(printed.stdout);
  expect([download.suggestedFilename(), await page.getByRole("alert").count()]).toEqual([`case-${id}.json`, 0]);
});

it("shows another key only its own runs, and follows a slow one through its approval, on a phone", async () => {
  const [{ id: annsRun }] = await listed(ann);
  const page = await signIn(bob, `#runs&run=${annsRun}`, { viewport: PHONE, colorScheme: "dark" });
  const dialog = page.getByRole("dialog");
  await dialog.getByText("This run could not be opened.").waitFor();
  await button(dialog, "Close").click();
  await page.getByText("No runs yet").waitFor();

  const held = holdReply(calling("save"));
  const paused = run(bob, "Save it, slowly", held.turn, { text: "It is saved." });
  await expect.poll(() => listed(bob, "slowerThanMs=2000")).toHaveLength(1);
  await button(page, "Refresh").click();
  const row = rowOf(page, "Save it, slowly");
  expect(await row.textContent()).toMatch(/Running.*so far/);
  await page.getByLabel("Duration").selectOption("Slower than 60 s");
  await page.getByText("No run matches").waitFor();
  await page.getByLabel("Duration").selectOption("Slower than 2 s");
  await expectTitles(page, ["Save it, slowly"]);
  expect(await page.locator("main").evaluate((main) => main.scrollWidth)).toBe(PHONE.width);
  expect(await seriousFindings(page)).toEqual([]);

  await link(page, "Save it, slowly").click();
  await dialog.getByText("Thinking…").waitFor();
  held.release();
  await Promise.all([paused, button(dialog, "Approve").waitFor()]);
  expect(await dialog.getByRole("status").textContent()).toBe("Awaiting approval");
  expect(await seriousFindings(page)).toEqual([]);
  expect(await button(dialog, "Export as a test case").count()).toBe(0);
  await button(dialog, "Approve").click();
  await button(dialog, "Export as a test case").waitFor();
  await dialog.getByText("It is saved.").waitFor();
  await button(dialog, "Close").click();
  await row.getByText("Answered").waitFor();

  const annsPage = await signIn(ann);
  await expectTitles(annsPage, ["A doomed question", MARKUP]);
});
