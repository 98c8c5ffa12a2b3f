// A report in a headless browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { render, write } from "./reports.js";

/** @import { TestContext } from "node:test" */
/** @import { Browser, LaunchOptions, Page as Tab } from "puppeteer-core" */
/** @import { Report } from "./reports.js" */

export const PHONE = { width: 360, height: 700 };
const DESKTOP = { width: 1200, height: 900 };
const TIMEOUT = 120_000;

/** Neither looks up a host, so the tests reach nothing but their own files. */
const LAUNCH = /** @satisfies {Record<string, LaunchOptions>} */ ({
  chromium: {
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-component-update",
      "--host-resolver-rules=MAP * ~NOTFOUND",
    ].concat(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  },
  "firefox-esr": { browser: "firefox", extraPrefsFirefox: { "network.dns.disabled": true } },
});
export const BROWSERS = /** @type {(keyof typeof LAUNCH)[]} */ (Object.keys(LAUNCH));

/** @type {Map<string, Browser>} */
const running = new Map();
after(() => Promise.all([...running.values()].map((browser) => browser.close())));

/** @param {keyof typeof LAUNCH} program */
async function launch(program) {
  const executablePath = execFileSync("which", [program], { encoding: "utf8" }).trim();
  const browser =
    running.get(program) ?? (await puppeteer.launch({ ...LAUNCH[program], executablePath, timeout: TIMEOUT }));
  running.set(program, browser);
  return browser;
}

/**
 * Every test also shows that the page asked for nothing and logged nothing.
 * @param {TestContext} test
 * @param {Report | string} source A report, or its page.
 * @param {{browser?: keyof typeof LAUNCH, scripts?: boolean, viewport?: typeof PHONE, fragment?: string}} options
 */
export async function open(
  test,
  source,
  { browser = "chromium", scripts = true, viewport = DESKTOP, fragment = "" } = {},
) {
  const url = pathToFileURL(write("html", typeof source === "string" ? source : render("html", source))).href;
  const page = new Page(await (await launch(browser)).newPage(), url, scripts);
  test.after(async () => {
    await page.tab.close();
    assert.deepEqual(page.mishaps, []);
  });
  await page.tab.setViewport(viewport);
  if (!scripts) await page.tab.setJavaScriptEnabled(false);
  await page.visit(fragment);
  return page;
}

export class Page {
  /** @type {string[]} Requests for anything but the file, console messages and exceptions. */
  mishaps = [];

  /** @param {Tab} tab @param {string} url @param {boolean} scripts */
  constructor(tab, url, scripts) {
    this.tab = tab;
    this.url = url;
    this.scripts = scripts;
    tab.setDefaultTimeout(TIMEOUT);
    tab.on("console", (message) => this.mishaps.push(message.text()));
    tab.on("pageerror", (error) => this.mishaps.push(String(error)));
    tab.on("request", (request) => {
      if (!request.url().startsWith(url) && !/^(data|about):/.test(request.url())) this.mishaps.push(request.url());
    });
  }

  /**
   * Loads the page anew, and waits for its script.
   * @param {string} fragment
   */
  async visit(fragment) {
    await this.tab.goto("about:blank");
    await this.tab.goto(this.url + fragment);
    if (this.scripts) await this.tab.waitForSelector("[data-ready], body:not(:has(script))");
  }

  /**
   * The text of each visible element that matches, on one line.
   * @param {string} selector
   */
  texts(selector) {
    return this.tab.$$eval(selector, (all) =>
      all.filter((each) => each.checkVisibility()).map((each) => String(each.textContent).trim().replace(/\s+/g, " ")),
    );
  }

  /** @param {string} selector */
  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /** @param {string} selector */
  box(selector) {
    return this.tab.$eval(selector, (each) => {
      const { left, right, top, bottom, height } = each.getBoundingClientRect();
      return { left, right, top, bottom, height, isInView: top >= 0 && top < innerHeight };
    });
  }

  /**
   * The library's own `click` waits for a callback, which never comes with scripts off.
   * @param {string} selector
   */
  async click(selector) {
    await this.tab.$eval(selector, (each) => each.scrollIntoView({ block: "center" }));
    const { left, top } = await this.box(selector);
    await this.tab.mouse.click(left + 5, top + 5);
    // A link and the Clear button take effect in a later task.
    if (this.scripts)
      await this.tab.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  }

  /** @param {Record<string, string>} values By the name of their control. */
  async filter(values) {
    for (const [name, value] of Object.entries(values)) {
      const control = `#filters [name=${name}]`;
      await ((await this.tab.$(`${control} option`)) ? this.tab.select(control, value) : this.tab.type(control, value));
    }
  }

  clearFilters() {
    return this.click("[type=reset]");
  }

  /** @param {"granted" | "denied"} setting */
  async allowClipboard(setting) {
    const session = await this.tab.browser().target().createCDPSession();
    for (const name of ["clipboard-read", "clipboard-write"]) {
      await session.send("Browser.setPermission", { permission: { name }, setting });
    }
    await this.tab.bringToFront();
  }

  /**
   * What Chromium's clipboard holds after an action.
   * @param {() => Promise<void>} action
   */
  async copiedBy(action) {
    await this.allowClipboard("granted");
    await this.tab.evaluate(() => navigator.clipboard.writeText(""));
    await action();
    return (await this.tab.waitForFunction(() => navigator.clipboard.readText(), { polling: 50 })).jsonValue();
  }

  /** @param {string} scope */
  ticket(scope = ".cause") {
    return this.copiedBy(() => this.click(`${scope} [data-copy='0']`));
  }

  /** The text on paper, on one line. */
  async printed() {
    const path = write("pdf", await this.tab.pdf({ format: "A4" }));
    return execFileSync("pdftotext", ["-raw", path, "-"], { encoding: "utf8" }).replace(/\s+/g, " ");
  }
}
