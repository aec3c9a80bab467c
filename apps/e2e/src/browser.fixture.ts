import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import {
  type Browser,
  type BrowserContextOptions,
  chromium,
  type LaunchOptions,
  type Locator,
  type Page,
} from "playwright-core";
import { expect, onTestFinished } from "vitest";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** Chromium reads only the last such list, so this repeats what matters of Playwright's. */
const DISABLED_FEATURES = [
  // Each new context would load these hidden pages, which takes longer than most tests.
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup",
  "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,PaintHolding,HttpsUpgrades,LensOverlay,Translate",
  "MediaRouter,DialMediaRouteProvider,GlobalMediaControls,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled",
].join(",");

/** The Chromium that CHROMIUM names, or the one on PATH. Playwright turns its background traffic off. */
export function chromiumOptions(): LaunchOptions {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("These tests need Chromium. Install it, or set CHROMIUM to its path.");
  return {
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      `--disable-features=${DISABLED_FEATURES}`,
      // Nothing but loopback can be reached, whatever a page or the browser tries.
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  };
}

export const launchBrowser = (): Promise<Browser> => chromium.launch(chromiumOptions());

/** A page as on a plain-http host. A CSP violation, a stray image or an uncaught error fails the test that opened it. */
export async function openPage(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await browser.newContext({ locale: "en-US", reducedMotion: "reduce", ...options });
  // This only bounds a hang. On a busy machine a first answer can take longer than the default.
  context.setDefaultTimeout(120_000);
  const faults: string[] = [];
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await context.exposeFunction("reportViolation", (directive: string) => faults.push(directive));
  await context.addInitScript(`
    delete Crypto.prototype.randomUUID;
    addEventListener("securitypolicyviolation", (event) => reportViolation(event.violatedDirective));`);
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => {
    if (request.resourceType() === "image" && request.url() !== new URL("/favicon.svg", url).href)
      faults.push(request.url());
  });
  const response = await page.goto(url);
  expect(response?.headers()["content-security-policy"]).toContain("default-src");
  return page;
}

export const PHONE = { width: 390, height: 844 };

export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole("button", { name, exact: true });

export const turnOf = (page: Page, number = 1): Locator => page.locator(".turn").nth(number - 1);

export async function ask(page: Page, question: string): Promise<void> {
  await page.getByRole("textbox").fill(question);
  await page.getByRole("textbox").press("Enter");
}

export function answered(page: Page): Promise<void> {
  return page
    .getByRole("status")
    .getByText(/The answer is ready|回答完成/)
    .waitFor();
}

/** The conversation comes to rest with `part` at its top, and more below. */
export async function expectRestAt(page: Page, part: Locator): Promise<void> {
  const topOf = async (element: Locator): Promise<number> => (await element.boundingBox())?.y ?? Number.NaN;
  await page.locator(".chat-latest").waitFor();
  await expect
    .poll(async () => Math.round(((await topOf(part)) - (await topOf(page.locator(".chat-scroller")))) / 16))
    .toBe(1);
}

export async function seriousFindings(page: Page): Promise<string[]> {
  const { violations } = await new AxeBuilder({ page }).analyze();
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(", ")}`);
}
