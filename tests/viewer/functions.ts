// Functions that were culled.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launchBrowser } from "./harness";
import { command, FOLDER, Viewer } from "./scene";

const browser = await launchBrowser();
after(() => browser.close());

writeFileSync(join(FOLDER, "hot.c"), "void hot(void) {} int main(void) { for (int i = 0; i < 2000000; i++) hot(); }");
command("cc", "gcc", "hot.c", "-o", "hot");
command("record", "--functions", "-o", "hot.ztk", "--", "./hot");

test("a culled function is marked wherever it has a row", () =>
  Viewer.show(browser, ["hot.ztk"], "panel=stats", async (v) => {
    await v.says(".panel", /culled ?hot/);
    assert.doesNotMatch(await v.page.locator(".panel").innerText(), /culled\s*main/);
    const middle = command(
      "sql",
      "hot.ztk",
      "--csv",
      "SELECT begin_ns + duration_ns / 2 FROM zones WHERE name = 'main'",
    );
    await v.click("hot", Number(middle.split("\n")[1]), 0);
    await v.press("Explain", "tab");
    await v.says(".explain", /culled ?hot/);
  }));
