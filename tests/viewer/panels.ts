import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser, settled } from "./harness";
import { checksOn, MARKUP, MS, near, view, Viewer, writeFixture } from "./scene";

const browser = await launchBrowser();
const scene = await view(writeFixture("scene"));
after(() => Promise.all([browser.close(), scene.stop()]));

const check = checksOn(browser, scene);

check("statistics sort, filter and keep to a range", `range=${600 * MS},${650 * MS}`, async (v) => {
  await v.says(".rows tbody tr", /^render 100 340 ms 340 ms .* tick 100 840 ms 300 ms /);
  await v.says(
    ".caveat",
    /^1,234 lost events\. +1 unfinished zone\. .*Threads waited 100 ms for the recorder in 1 stall/,
  );
  await v.says(".left_out tbody", /^stuck 1 0 /);
  await v.press("Count");
  await v.says(".rows tbody tr", /^grain 199,999 200 ms/);
  await v.page.getByLabel("Thread").selectOption("mill");
  await v.says(".rows td.name", /^grain spike$/);
  await v.page.getByLabel("Thread").selectOption("All threads");
  await v.page.getByLabel("Filter by name").fill("tic");
  await v.page.getByLabel("selected").check();
  await v.says(".rows tbody tr", /^tick 1 48\.0 ms 3\.00 ms 48\.0 ms 0 ns (48\.0 ms ){5}100\.0% outside\.c:3$/);
});

test("a stall has a column, and does not decide which zone comes first", async (t) => {
  const stalled = await view(writeFixture("stalled"));
  t.after(() => stalled.stop());
  await Viewer.drive(browser, stalled.address, async (v) => {
    await v.press("Total");
    await v.says(".rows thead", / Max Stalled Self% /);
    await v.says(".rows tbody", /^busy 1 20\.0 ms .* 0 ns 66\.7% held_up 1 50\.0 ms 10\.0 ms .* 40\.0 ms 33\.3%/);
    await v.says("th[aria-sort]", /^Total$/);
  });
});

check("a zone shows its notes, family and source, as text", `view=${590 * MS},${660 * MS}`, async (v) => {
  await v.click("main", 630 * MS, 1);
  await v.says(".about", /Time 43\.0 ms Self 43\.0 ms .* Thread main .* bytes 18446744073709551615 Message cache miss/);
  assert.equal(await v.page.locator(".about .words").first().innerText(), MARKUP);
  await v.says(".family", /tiny ×1 40 ns .* Parents tick 48\.0 ms/);
  await v.says(".source .chosen", /^3 ZTK_FUNCTION\(\); \/\/ <img/);
  assert.equal(await v.page.locator("img").count(), 1);
  await v.page.getByLabel("Parents").getByText("tick").click();
  await v.says(".family", /render ×1 43\.0 ms 89\.6% update ×1 2\.00 ms 4\.2% itself 3\.00 ms 6\.3%/);
  await v.says(".zone", /outside\.c is not under .* --source-root/);
});

check("find searches as you type, lists a band and goes to the slowest", "", async (v) => {
  await v.page.keyboard.press("/");
  await v.page.locator(".find input:focus").waitFor();
  await v.page.keyboard.type("rend");
  await v.says(
    ".figures",
    /Zone render Count 100 Total 340 ms Mean 3\.40 ms Median ≈ 3\.0\d ms p99 ≈ 3\.0\d ms Max 43\.0 ms/,
  );
  await v.says(".marker", /median mean p99/);
  await v.press("Go to slowest");
  await v.sees((from, to) => near((from + to) / 2, 625.5 * MS, 1) && to - from < 60 * MS);
  const { x, y, width } = await v.box(".bars");
  await v.drag([x + 2, y + 60], [x + width / 2, y + 60]);
  await v.says(".instances", /Slowest 50 of 99 from .* Thread 3\.00 ms 3\.00 ms/);
  await v.press("Clear the band");
  await v.says(".instances tbody", /^43\.0 ms 43\.0 ms 0\.604000 s main/);
});

check("the flame graph goes down and up, and focuses", "panel=flame", async (v) => {
  await v.says(".boxes", /^All threads 1\.24 s tick 840 ms stuck 200 ms grain 200 ms render 340 ms update 200 ms$/);
  await v.press("tick 840 ms");
  await v.says(".boxes", /^All threads 1\.24 s tick 840 ms render 340 ms update 200 ms$/);
  await v.press("Bottom-up");
  await v.says(".boxes", /^All threads 1\.24 s render 340 ms tick 300 ms .* tick 340 ms tick 200 ms$/);
});

check("frames list the slowest, which leads to it", "panel=frames", async (v) => {
  await v.says(".figures", /Count 100 Mean rate 96\.2 fps Mean 10\.4 ms .* Max 50\.0 ms/);
  await v.page.locator(".instances tbody tr").first().click();
  await v.sees((from, to) => from === 595 * MS && to === 655 * MS);
});

check("messages page, filter, and lead to the timeline and back", `panel=messages&view=0,${10 * MS}`, async (v) => {
  await v.says(".words", /^line 0 .* line 6 <img src=x onerror=alert\(1\)> line 8 .* line 199$/);
  await v.press("Later");
  await v.says(".words", /^line 199 .* line 398$/);
  await v.page.getByLabel("Filter messages").fill("CACHE");
  await v.says("tbody", /^0\.620000 s main cache miss$/);
  await v.page.getByText("cache miss").click();
  await v.sees((from, to) => from === 615 * MS && to === 625 * MS);
  await v.page.keyboard.press("Escape");
  await v.press("Statistics", "tab");
  await v.click("main", 620 * MS, -1);
  await v.says(".chosen", /cache miss/);
});

check("the trace's panel lists its problems", "", async (v) => {
  await v.press("1 problem");
  await v.says(".info", /State ended cleanly .* Unfinished 1 .* Messages 451 Lost events 1,234 Stalls 100 ms/);
  await v.says(".info", /1× ended_twice render render\.c:3 ZTK_END ran twice .* scripted 101 exited with 0 2 ns 20 ns/);
});

test("an empty trace and a stopped server say what to do", async (t) => {
  const [empty, brief] = [await view(writeFixture("empty")), await view("scene.ztk")];
  t.after(() => Promise.all([empty.stop(), brief.stop()]));
  await Viewer.drive(browser, empty.address, (v) => v.says(".notice", /holds no events .* ZTK_ZONE/));
  await Viewer.drive(browser, brief.address, async (v) => {
    await settled(v.page);
    assert.equal(await brief.stop("SIGINT"), 0);
    await v.says(".banner", /Disconnected\. .* Run zonetick view again/);
  });
});
