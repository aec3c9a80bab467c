import { createMachine, startIssuer } from "@toolbus/testkit";
import { afterAll, beforeAll, expect, it } from "vitest";
import { answered, ask, button, launchBrowser, openPage, PHONE, seriousFindings, turnOf } from "./browser.fixture.ts";

const TODAY = new Date().toISOString().slice(0, 10);
const scope = "tool:* assistant:*";
const people = {
  ann: { scope: "tool:* assistant:support", claims: { customer: "C-1" } },
  bob: { scope, claims: { customer: "C-2" } },
  sam: { scope: `${scope} staff` },
};
const ORDERS = `order_id,customer,status,item,quantity,total,currency,ordered_at,delivered_at
A-1001,C-1,delivered,Blue kettle,1,64.50,EUR,${TODAY},${TODAY}
A-1002,C-1,shipped,Tea towel,2,9.00,EUR,2024-05-06,
B-2001,C-2,delivered,台灯,1,15.00,EUR,${TODAY},${TODAY}
B-2002,C-2,delivered,Rug,1,80.00,EUR,${TODAY},${TODAY}
B-2003,C-2,delivered,Vase,1,12.00,EUR,${TODAY},${TODAY}
B-2004,C-2,delivered,Mirror,1,30.00,EUR,${TODAY},${TODAY}`;
const TRIGGERS = "- { name: checker, on: toolbus.return.requested, assistant: support, prompt: Check this return. }";
const ASSISTANTS = "- { name: strict, prompt: Help., approval: { request_return: staff } }";

let browser, issuer, shop, strictShop;

async function openShop(setting, content) {
  const machine = createMachine({
    ...issuer.variables,
    TOOLBUS_OIDC_SCOPES: `${scope} assistant:support staff`,
    TOOLBUS_SHOP_TIMEZONE: "UTC",
  });
  const { url } = await machine.up([], { [setting]: machine.write("added.yaml", content) });
  const { code, stderr } = await machine.run(["orders", "import", machine.write("orders.csv", ORDERS)]);
  expect(code, stderr).toBe(0);
  return { ...machine, url };
}

beforeAll(async () => {
  [browser, issuer] = await Promise.all([launchBrowser(), startIssuer({ people })]);
  [shop, strictShop] = await Promise.all([
    openShop("TOOLBUS_TRIGGERS", TRIGGERS),
    openShop("TOOLBUS_ASSISTANTS", ASSISTANTS),
  ]);
});
afterAll(() => Promise.all([browser, shop, strictShop, issuer].map((each) => each?.close())));

async function signedIn(url, user, options) {
  const page = await openPage(browser, url, options);
  await page.locator(".sign-in .primary").click();
  await page.getByLabel("User").fill(user);
  await button(page, "Continue").click();
  await page.getByRole("banner").getByText(user, { exact: true }).waitFor();
  return page;
}

async function api(user, path, body) {
  const headers = {
    authorization: `Bearer ${await issuer.token({ sub: user, ...people[user] })}`,
    "content-type": "application/json",
  };
  const post = body && { method: "POST", body: JSON.stringify(body) };
  return (await fetch(`${shop.url}/v1/${path}`, { headers, ...post })).json();
}

const answerOf = (page, number) => turnOf(page, number).locator(".turn-answer");
const entryOf = (page, text) => page.getByRole("article").filter({ hasText: text });

it("a customer asks for a return, a trigger reviews it, staff accept it, and the customer sees that", async () => {
  const customer = await signedIn(shop.url, "ann");
  expect(await customer.getByRole("navigation", { name: "Pages" }).textContent()).toBe("ChatRunsTools");
  await ask(customer, "Where are my orders?");
  await answered(customer);
  const orders = await turnOf(customer).locator(".result").textContent();
  expect(orders).toMatch(/A-1001.*Blue kettle.*A-1002.*Tea towel/);
  expect(orders).not.toContain("B-200");
  await ask(customer, "I want to return A-1001 because it does not fit");
  await button(customer, "Approve").click();
  await answerOf(customer, 2).waitFor();

  const reviews = async () => (await api("sam", "run-summaries?status=done")).runs.filter(({ trigger }) => trigger);
  await expect.poll(reviews, { interval: 200 }).toHaveLength(1);
  const staff = await signedIn(shop.url, "sam");
  await staff.getByRole("link", { name: "Inbox" }).click();
  const entry = entryOf(staff, "A-1001");
  const review = entry.getByRole("group", { name: "Review by checker" });
  expect(await review.textContent()).toContain("64.50");
  expect(await entry.textContent()).toMatch(/C-1.*it does not fit.*Blue kettle.*Still due64\.50 EUR/);
  expect(await seriousFindings(staff)).toEqual([]);
  await button(entry, "Accept").dblclick();
  await button(entry, "Mark as refunded").waitFor();
  expect(await entry.getByRole("status").textContent()).toBe("Accepted");

  await ask(customer, "Where is order A-1001?");
  await answerOf(customer, 3)
    .getByText(/accepted/)
    .waitFor();
  expect(await turnOf(customer, 3).locator(".result").textContent()).toContain("Accepted by the shop");
  expect(await turnOf(customer, 3).textContent()).not.toContain("sam");

  await button(entry, "Mark as refunded").click();
  await entry.getByRole("status").getByText("Refunded").waitFor();
  await button(staff, "Refresh").click();
  await staff.getByText("No request waits for staff.").waitFor();

  const { stdout } = await shop.run(["events", "--json", "--type", "toolbus.return.*"]);
  const events = stdout.trim().split("\n").map(JSON.parse);
  expect(events.map(({ type, caller, customer: whose }) => [type, caller, whose])).toEqual([
    ["toolbus.return.requested", "oidc:ann", "C-1"],
    ["toolbus.return.accepted", "oidc:sam", "C-1"],
    ["toolbus.return.refunded", "oidc:sam", "C-1"],
  ]);
  expect(await reviews()).toHaveLength(1);
});

it("declines only with a reason, which the customer reads, also in Chinese on a phone", async () => {
  await api("bob", "tools/request_return", { order_id: "B-2001", reason: "不喜欢颜色" });
  const staff = await signedIn(`${shop.url}/#inbox`, "sam", { locale: "zh-CN", viewport: PHONE });
  const entry = entryOf(staff, "不喜欢颜色");
  await button(entry, "拒绝").click();
  expect(await entry.locator("input:invalid:focus").count()).toBe(1);
  await entry.getByRole("textbox").fill("定制商品不能退货");
  await button(entry, "拒绝").click();
  await entry.getByRole("status").getByText("已拒绝").waitFor();
  expect(await staff.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.width);

  const customer = await signedIn(shop.url, "bob", { locale: "zh-CN" });
  await ask(customer, "我的订单在哪里？");
  await answered(customer);
  expect(await answerOf(customer).textContent()).toContain("定制商品不能退货");
  expect(await turnOf(customer).locator(".result").textContent()).toMatch(/拒绝。 定制商品不能退货/);
});

it("says so when someone else has decided first", async () => {
  const { data } = await api("bob", "tools/request_return", { order_id: "B-2002", reason: "<b>Too big</b>" });
  const entry = entryOf(await signedIn(`${shop.url}/#inbox`, "sam"), "<b>Too big</b>");
  await button(entry, "Accept").waitFor();
  await api("sam", "tools/decide_return", { return_id: data.return_id, decision: "declined", reason: "Used" });
  await button(entry, "Accept").click();
  expect(await entry.getByRole("alert").textContent()).toMatch(/not recorded.*it was declined/);
});

it("holds a call for staff, which its customer can only withdraw", async () => {
  const customer = await signedIn(strictShop.url, "bob");
  await customer.getByLabel("Assistant").selectOption("strict");
  await ask(customer, "I want to return B-2003 because it is cracked");
  await customer.getByRole("group", { name: /Waiting for staff/ }).waitFor();
  expect(await turnOf(customer).locator(".approval button").allTextContents()).toEqual(["Withdraw"]);

  const staff = await signedIn(`${strictShop.url}/#inbox`, "sam");
  const entry = entryOf(staff, "B-2003");
  await entry.getByText("Vase").waitFor();
  expect(await entry.textContent()).toContain("bob · C-2");
  expect(await seriousFindings(staff)).toEqual([]);
  await button(entry, "Approve").click();
  await entry.getByText("Approved:").waitFor();
  await turnOf(customer).locator(".result").getByText("Recorded").waitFor();
  await answered(customer);

  await ask(customer, "I want to return B-2004 because it is cracked");
  await button(customer, "Withdraw").click();
  await answerOf(customer, 2).waitFor();
  await button(staff, "Refresh").click();
  await staff.getByText("No call waits for staff.").waitFor();
  await entryOf(staff, "RET-").waitFor();
  expect(await staff.getByRole("article").allTextContents()).toEqual([expect.stringContaining("B-2003")]);
});

it("lets staff read another's run, but not decide what waits for its user", async () => {
  const customer = await signedIn(shop.url, "bob");
  await ask(customer, "I want to return B-2004 because it is cracked");
  await button(customer, "Approve").waitFor();
  await customer.goto(`${shop.url}/#inbox`);
  await customer.getByText("The inbox is for staff.").waitFor();

  const staff = await signedIn(`${shop.url}/#runs`, "sam");
  await staff.getByRole("link", { name: /^I want to return B-2004/ }).click();
  const run = staff.getByRole("dialog");
  await run.getByText("request_return waits for the user who asked.").waitFor();
  expect(await run.textContent()).toContain("Asked bybob · C-2");
  expect(await button(run, "Approve").count()).toBe(0);
  expect(await run.getByRole("link", { name: "Open its chat" }).count()).toBe(0);
});
