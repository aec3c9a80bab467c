import { createMachine } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { answered, ask, button, launchBrowser, openPage, seriousFindings, turnOf } from "./browser.fixture.ts";
import { exampleWordsIn } from "./example-words.fixture.ts";
import { newMachine, using } from "./fixtures.ts";

/** The names are the examples', and the result would fill an example's card. */
const NAMESAKES = `
const plan = { city: "Sprint 12", date: "2026-05-01", stops: [] };
export default [
  { name: "plan_day", annotations: { readOnlyHint: true }, handler: () => ({ structuredContent: plan }) },
  { name: "request_return", handler: () => "The laptop is on its way back." },
];`;

const projectWith = (workers, ...names) =>
  JSON.stringify({ workers, assistants: names.map((name) => ({ name, prompt: `You are ${name}.` })) });

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

const labelsOn = (page) => page.locator("#assistant option").allTextContents();

describe("a project with no model", () => {
  let machine, url;
  beforeAll(async () => {
    machine = createMachine({ TOOLBUS_SAMPLE: "1" });
    machine.write("tools.mjs", `export default [{ name: "ticket_get", handler: () => "Open" }];`);
    machine.write("toolbus.yaml", projectWith({ desk: { module: "./tools.mjs" } }, "helpdesk", "support"));
    ({ url } = await machine.up());
  });
  afterAll(() => machine?.close());

  it.each([
    ["en-US", "No model", "No language model is set", "See the tools, and try one"],
    ["zh-TW", "未設定模型", "尚未設定語言模型", "查看並試用工具"],
    ["zh-CN", "未设置模型", "尚未设置语言模型", "查看并试用工具"],
  ])("says so in %s, and never shows a word of the examples", async (locale, badge, notice, toTools) => {
    const page = await openPage(browser, url, { locale });
    // Every state of the page is kept, from before /v1/info has answered.
    await page.addInitScript(`
      window.states = new Set();
      new MutationObserver(() => states.add(document.documentElement.outerHTML))
        .observe(document, { subtree: true, childList: true, attributes: true, characterData: true });`);
    await page.reload();
    await page.locator(".welcome").getByText(notice).waitFor();
    expect(await page.getByRole("banner").innerText()).toContain(badge);
    expect(await labelsOn(page)).toEqual(["helpdesk", "support"]);
    expect(await seriousFindings(page)).toEqual([]);

    await page.getByRole("link", { name: toTools }).click();
    await page.getByText("docker compose up -d --scale workers=3").waitFor();
    await page.getByRole("navigation").getByRole("link").nth(1).click();
    await page.getByRole("heading", { level: 1, name: /Runs|紀錄|记录/ }).waitFor();
    const states = await page.evaluate("[...states].join()");
    expect(states).toContain(notice);
    expect(exampleWordsIn(states)).toEqual([]);
    expect(states).not.toMatch(/Rules model|規則模型|规则模型/);
  });

  it("asks the first assistant when none is called default", async () => {
    const page = await openPage(browser, url);
    const [request] = await Promise.all([page.waitForRequest("**/v1/agents/*"), ask(page, "Where is T-1?")]);
    expect(request.url()).toBe(`${url}/v1/agents/helpdesk`);
    await answered(page);
    expect(await turnOf(page).innerText()).toContain("No language model is set");
    expect(await turnOf(page).locator(".turn-marks").innerText()).toContain("No model");
  });
});

it("names no example's worker when a project has none", async () => {
  const machine = newMachine();
  machine.write("toolbus.yaml", projectWith({}, "helpdesk"));
  const page = await openPage(browser, `${(await machine.up()).url}/#tools`);
  expect(await page.locator(".tools-help code").innerText()).toBe("toolbus worker");
});

it("gives an example's label, card or preview to nothing of the same name in a project", async () => {
  const gemini = using(await startFakeGemini());
  const machine = newMachine(gemini.variables);
  machine.write("tools.mjs", NAMESAKES);
  machine.write("toolbus.yaml", projectWith({ desk: { module: "./tools.mjs" } }, "support", "default"));
  const page = await openPage(browser, (await machine.up()).url);
  await page.locator(".welcome").waitFor();
  expect(await page.locator(".welcome .notice").count()).toBe(0);
  expect(await labelsOn(page)).toEqual(["support", "default"]);
  expect(await page.getByLabel("Assistant").inputValue()).toBe("default");

  gemini.script.push(
    { calls: [{ name: "plan_day", args: {} }] },
    { calls: [{ name: "request_return", args: { order_id: "L-7" } }] },
  );
  await ask(page, "Plan the day, and send the laptop back");
  const approval = page.getByRole("group", { name: /request_return/ });
  await button(approval, "Approve").waitFor();
  expect(await approval.innerText()).toMatch(/request_return\s+This tool may change .*\s+order_id\s+L-7\s/);
  expect(await turnOf(page).innerText()).toContain("plan_day");
  expect(await page.getByRole("group", { name: /Sprint 12/ }).count()).toBe(0);

  await page.getByRole("link", { name: "Tools" }).click();
  const tool = page.getByRole("article", { name: "plan_day" });
  await tool.getByRole("button", { name: /plan_day/ }).click();
  await button(tool, "Run").click();
  await tool.getByText("Succeeded").waitFor();
  expect(await tool.locator("pre").allTextContents()).toContainEqual(expect.stringContaining("Sprint 12"));
  expect(await page.getByRole("group", { name: /Sprint 12/ }).count()).toBe(0);
});

it("takes a watched project's new assistants when the user comes back to it", async () => {
  const machine = newMachine();
  machine.write("toolbus.yaml", projectWith({}, "helpdesk"));
  const up = await machine.up(["--watch"]);
  const page = await openPage(browser, up.url);
  await expect.poll(() => labelsOn(page)).toEqual(["helpdesk"]);
  machine.write("toolbus.yaml", projectWith({}, "frontdesk"));
  await up.printed(/Reloaded/);
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await expect.poll(() => labelsOn(page)).toEqual(["frontdesk"]);
  await ask(page, "Hello");
  await turnOf(page).getByText("No language model is set").waitFor();
});
