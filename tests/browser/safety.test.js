// Text from a cluster, or from a link, stays text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, PHONE } from "./page.js";
import { range, saved, spread } from "./reports.js";

const MARKUP = "</script><img src=planted onerror=window.planted=1>&lt;";

test("hostile text is inert and fits a phone", async (t) => {
  for (const seed of range(3)) {
    const report = saved(`hostile-${seed}`);
    report.clusters.push({ ...report.clusters[0], name: MARKUP });
    for (const finding of report.findings) finding.message = MARKUP;
    const link = `#?${new URLSearchParams({ check: MARKUP, namespace: MARKUP })}`;
    for (const options of [{}, { scripts: false }, { fragment: link }]) {
      const page = await open(t, report, { viewport: PHONE, ...options });
      assert.equal(await page.tab.evaluate("window.planted ?? document.querySelector('img, [planted]')"), null);
      assert.ok((await page.text("main")).includes(MARKUP));
      assert.equal(await page.tab.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
    }
  }
});

test("the policy refuses what the page did not bring", async (t) => {
  const page = await open(t, spread(1, 1));
  const refused = await page.tab.evaluate(() => {
    document.body.append(Object.assign(new Image(), { src: "absent.png" }));
    return new Promise((done) =>
      addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective)),
    );
  });
  assert.equal(refused, "img-src");
  const attempts = [
    "document.body.innerHTML = '<b>'",
    "trustedTypes.createPolicy('packs', {})",
    "trustedTypes.createPolicy('other', {})",
  ];
  for (const attempt of attempts) {
    assert.equal(await page.tab.evaluate(`(async () => ${attempt})().catch((error) => error.name)`), "TypeError");
  }
  await page.visit("");
  page.mishaps.length = 0;
});
