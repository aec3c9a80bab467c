import { createMachine, startIssuer } from "@toolbus/testkit";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { answered, ask, button, launchBrowser, openPage, seriousFindings, turnOf } from "./browser.fixture.ts";

const scope = "tool:* assistant:*";
const people = {
  ann: { scope },
  bob: { scope },
  brief: { scope, lifetimeSeconds: 1 },
  odd: { scope, claims: { customer: ["a", "b"] } },
};

let browser, issuer, machine, url;
beforeAll(async () => {
  [browser, issuer] = await Promise.all([launchBrowser(), startIssuer({ path: "/realms/shop", people })]);
  machine = createMachine(issuer.variables);
  ({ url } = await machine.up(["--sample"]));
});
afterAll(() => Promise.all([browser?.close(), machine?.close(), issuer?.close()]));

const WITH_ACCOUNT = "Sign in with your account";

async function signIn(page, user, { start = WITH_ACCOUNT, end = "Continue" } = {}) {
  await button(page, start).click();
  await page.getByLabel("User").fill(user);
  await button(page, end).click();
}

const tokenOf = (page) => page.evaluate(`sessionStorage.getItem("toolbus.key")`);

async function expiryOf(token) {
  const status = async () =>
    (await fetch(`${url}/v1/models`, { headers: { authorization: `Bearer ${token}` } })).status;
  await expect.poll(status, { interval: 200 }).toBe(401);
}

it("signs in, keeps the token to the tab, and asks the next person who they are", async () => {
  const page = await openPage(browser, `${url}/#tools`);
  const seen = [];
  page.on("request", (request) => seen.push(request.url())).on("console", (message) => seen.push(message.text()));
  await button(page, WITH_ACCOUNT).waitFor();
  expect(await seriousFindings(page)).toEqual([]);
  await signIn(page, "ann");
  await page.getByText("get_weather").first().waitFor();
  expect(page.url()).toBe(`${url}/#tools`);

  await page.getByRole("link", { name: "Chat" }).click();
  await ask(page, "What is the weather in Vienna?");
  await answered(page);
  await page.reload();
  await turnOf(page).waitFor();
  const [, , signature] = (await tokenOf(page)).split(".");
  expect(JSON.stringify([seen, await page.context().storageState()])).not.toContain(signature);

  await button(page, "Sign out").click();
  await button(page, WITH_ACCOUNT).waitFor();
  expect(await tokenOf(page)).toBe("");
  await signIn(page, "bob");
  await button(page, "Sign out").waitFor();
  const headers = { authorization: `Bearer ${await tokenOf(page)}` };
  expect((await (await fetch(`${url}/v1/threads`, { headers })).json()).threads).toEqual([]);
});

it("renews an expired token unseen, and else leads back to the same conversation", async () => {
  const page = await openPage(browser, url);
  await signIn(page, "brief");
  await button(page, "Sign out").waitFor();
  await expiryOf(await tokenOf(page));
  await ask(page, "What is the weather in Vienna?");
  await Promise.all([answered(page), page.waitForURL(/#thread=/)]);

  const conversation = page.url();
  await expiryOf(await tokenOf(page));
  await page.reload();
  await page.getByRole("alert").getByText("Your sign-in has expired").waitFor();
  await button(page, WITH_ACCOUNT).click();
  await turnOf(page).waitFor();
  expect(page.url()).toBe(conversation);
});

it("says why a sign-in failed: denied, a token that is refused, or an answer that it never asked for", async () => {
  const page = await openPage(browser, url, { locale: "zh-TW" });
  const says = (words) => page.getByRole("alert").filter({ hasText: words }).waitFor();
  const start = "使用帳號登入";
  await signIn(page, "ann", { start, end: "Deny" });
  await says(/登入未成功.*access_denied/);

  await button(page, start).click();
  await page.getByLabel("User").waitFor();
  await page.goto(`${url}/?code=stolen&state=forged&iss=${issuer.url}`);
  await says(/登入未成功.*state/);

  await signIn(page, "odd", { start });
  await says(/登入未成功.*customer claim/);
  expect([page.url(), await tokenOf(page)]).toEqual([`${url}/`, null]);
});

it("still takes a key while the issuer is down", async () => {
  await issuer.close();
  onTestFinished(() => issuer.start());
  const page = await openPage(browser, url);
  await button(page, WITH_ACCOUNT).click();
  await page.getByRole("alert").getByText("The sign-in service cannot be reached").waitFor();
  const key = (await machine.run(["keys", "create", "desk"])).stdout.trim();
  await page.getByLabel("API key").fill(key);
  await button(page, "Use the key").click();
  await button(page, "Sign out").waitFor();
  expect(await tokenOf(page)).toBe(key);
});
