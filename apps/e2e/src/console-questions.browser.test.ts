import { createMachine, startNats } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { accepted, ASKING_TOOLS, BOOKING, callNamedTools } from "./asking.fixture.ts";
import {
  answered,
  ask,
  button,
  expectRestAt,
  launchBrowser,
  openPage,
  PHONE,
  seriousFindings,
} from "./browser.fixture.ts";

let browser, nats, gemini, machine, url;

beforeAll(async () => {
  [browser, nats, gemini] = await Promise.all([launchBrowser(), startNats(), startFakeGemini(callNamedTools)]);
  machine = createMachine({ ...gemini.variables, NATS_URL: nats.url });
  await machine.serve(["worker", machine.write("asking.mjs", ASKING_TOOLS)]);
  ({ url } = await machine.up());
});
afterAll(async () => {
  await Promise.all([browser?.close(), machine?.close()]);
  await Promise.all([nats?.close(), gemini?.close()]);
});

const formOf = (page, tool) => page.getByRole("form", { name: new RegExp(`${tool}$`) });
const field = (page, label) => page.getByLabel(label, { exact: true });

async function asking(tools, options) {
  const page = await openPage(browser, url, options);
  await ask(page, tools);
  await Promise.all([page.locator(".approval").first().waitFor(), page.waitForURL(/#thread=/)]);
  return page;
}

/** What a tool was told, as the timeline shows its result. */
async function repliesOn(page, nth = 0) {
  const step = page.locator(".step.observe").nth(nth);
  await step.locator("summary").click();
  return JSON.parse(await step.locator("pre").textContent());
}

async function giveCode(page, message, code) {
  await page.getByText(message, { exact: true }).waitFor();
  expect(await field(page, "Code").inputValue()).toBe("");
  await field(page, "Code").fill(code);
  await field(page, "Code").press("Enter");
}

describe("a tool's question", () => {
  it("is a form with every kind of field, also after a reload", async () => {
    const page = await asking("book", { timezoneId: "Asia/Taipei" });
    await page.reload();
    const form = formOf(page, "book");
    expect(await form.locator(".question-message").textContent()).toBe(BOOKING.message);
    expect(await page.getByRole("status").textContent()).toBe("Question from book");
    expect(await field(form, "Arrival").inputValue()).toBe("2030-02-01T02:00");

    const typed = { Name: "安娜", Email: "ann@example.com", site: "https://example.com/a", Day: "2030-02-28" };
    for (const [label, text] of Object.entries({ ...typed, Arrival: "2030-02-28T19:30", Budget: "99.5" })) {
      await field(form, label).fill(text);
    }
    await field(form, "Sit outside").uncheck();
    await field(form, "Menu").selectOption({ label: "Vegetarian" });
    await field(form.getByRole("group", { name: "Extras" }), "Music").check();
    // The page reads a waiting run again and again, which must not clear the form.
    await page.waitForResponse(/\/v1\/runs\/\w+$/);
    await button(form, "Submit").click();
    await answered(page);
    expect(await repliesOn(page)).toEqual([
      accepted({
        name: "安娜",
        email: "ann@example.com",
        site: "https://example.com/a",
        day: "2030-02-28",
        arrival: "2030-02-28T19:30:00+08:00",
        guests: 2,
        budget: 99.5,
        outside: false,
        menu: "v",
        room: "a",
        extras: ["c", "m"],
      }),
    ]);
    expect(await form.count()).toBe(0);
  });

  it("marks each wrong value, a half-typed date too, and brings the first into view", async () => {
    const page = await asking("book", { viewport: PHONE });
    const form = formOf(page, "book");
    await expectRestAt(page, form);
    await field(form, "Day").pressSequentially("02");
    await field(form, "Guests").fill("9");
    for (const extra of ["Flowers", "Music"]) await field(form, extra).check();
    await button(form, "Submit").click();
    await expect
      .poll(() => form.getByRole("alert").allTextContents())
      .toEqual([
        "This is required.",
        "Enter a date, such as 2030-01-31.",
        "Enter 8 or less.",
        "This is required.",
        "Choose at most 2.",
      ]);
    const [name, view] = await Promise.all([
      form.locator(":focus").boundingBox(),
      page.locator(".chat-scroller").boundingBox(),
    ]);
    expect(name).toEqual(await field(form, "Name").boundingBox());
    expect([name.y >= view.y, name.y + name.height <= view.y + view.height]).toEqual([true, true]);
    await page.keyboard.type("Ann");
    expect(await form.getByRole("alert").count()).toBe(4);
  });

  it("shows why the server refused an answer, and takes a better one", async () => {
    const page = await asking("book", { viewport: PHONE });
    await field(page, "Menu").selectOption("m");
    await field(page, "Name").fill("R2");
    await page.keyboard.press("Enter");
    const alert = page.getByRole("alert");
    expect(await alert.textContent()).toMatch(/^Your answer was not recorded.*name must match/);
    await expect.poll(async () => (await alert.boundingBox()).y).toBeLessThan(PHONE.height);
    await field(page, "Name").fill("Ann");
    await page.keyboard.press("Enter");
    await answered(page);
    expect(await repliesOn(page)).toMatchObject([accepted({ name: "Ann", menu: "m" })]);
  });

  it.each([
    ["en-US", "light", "Question from book", "Submit", "Decline"],
    ["zh-TW", "dark", "工具提問： book", "提交", "拒絕"],
    ["zh-CN", "light", "工具提问： book", "提交", "拒绝"],
  ])(
    "is accessible on a phone in %s and %s, and can be declined",
    async (locale, colorScheme, name, submit, decline) => {
      const page = await asking("book", { locale, colorScheme, viewport: PHONE });
      const form = page.getByRole("form", { name });
      await button(form, submit).click();
      await form.getByRole("alert").first().waitFor();
      expect(await seriousFindings(page)).toEqual([]);
      expect(await page.locator(".chat-scroller").evaluate((view) => view.scrollWidth - view.clientWidth)).toBe(0);
      await button(form, decline).click();
      await answered(page);
      expect(await repliesOn(page)).toEqual([{ action: "decline" }]);
    },
  );

  it("that is asked again starts empty, and a second tab follows", async () => {
    const page = await asking("twice");
    const other = await page.context().newPage();
    await other.goto(page.url());
    await field(other, "Code").fill("never sent");
    await giveCode(page, "The first code?", "1");
    await giveCode(other, "The second code?", "2");
    await answered(page);
    expect(await repliesOn(page)).toEqual([accepted({ code: "1" }), accepted({ code: "2" })]);
  });

  it("that was answered elsewhere does not pass its reply on to the next", async () => {
    const page = await asking("twice");
    const other = await openPage(browser, page.url());
    await field(other, "Code").fill("late");
    // A hidden tab hears nothing more until it acts.
    await other.evaluate('void Object.defineProperty(document, "hidden", { value: true })');
    await giveCode(page, "The first code?", "1");
    await page.getByText("The second code?", { exact: true }).waitFor();
    await field(other, "Code").press("Enter");
    await other.getByRole("alert").getByText("settled elsewhere").waitFor();
    await giveCode(other, "The second code?", "2");
    await answered(page);
    expect(await repliesOn(page)).toEqual([accepted({ code: "1" }), accepted({ code: "2" })]);
  });

  it("of each call in a turn has its own form, which keeps what was typed", async () => {
    const page = await asking("sure twice");
    await field(page, "Code").fill("1");
    await button(formOf(page, "sure"), "Accept").dblclick();
    await formOf(page, "sure").waitFor({ state: "detached" });
    await button(formOf(page, "twice"), "Submit").click();
    await giveCode(page, "The second code?", "2");
    await answered(page);
    expect(await repliesOn(page, 0)).toEqual([accepted({})]);
    expect(await repliesOn(page, 1)).toEqual([accepted({ code: "1" }), accepted({ code: "2" })]);
  });

  it("follows the approval of a write, on the runs page too", async () => {
    const page = await asking("pay");
    await page.goto(`${url}/#runs`);
    await page.getByRole("link", { name: "pay" }).first().click();
    const dialog = page.getByRole("dialog");
    await button(dialog, "Approve").click();
    await formOf(dialog, "pay").waitFor();
    expect(await seriousFindings(page)).toEqual([]);
    await giveCode(dialog, "The bank's code?", "7");
    await dialog.getByText("All done.").waitFor();
    expect(await repliesOn(dialog)).toEqual([accepted({ code: "7" })]);
  });
});
