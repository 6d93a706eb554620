// Counters, tracepoints, the GPU, samples, scheduling, call stacks, SQL, explain and comparisons, at chosen times.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { busyThreads, eventually, launchBrowser } from "./harness";
import { checksOn, MARKUP, MS, near, view, Viewer, writeFixture } from "./scene";

const browser = await launchBrowser();
const reports = await view(writeFixture("reports"));
after(() => Promise.all([browser.close(), reports.stop()]));

const check = checksOn(browser, reports);

check("counters stand beside the timings, and tracepoints have their fields", "", async (v) => {
  await v.says(".counters tbody", /^fast_path 1,204 1 \S* ?slow_path never reached 0/);
  await v.hover("main", 60 * MS, -1, /1 tracepoint At 0\.060000000 s order id=1, customer=Ada/);
  await v.click("main", 30 * MS, 0);
  await v.says(".about", /draw_entry id=9, customer=Eve/);
  await v.press("Tracepoints", "tab");
  await v.says(".counts tbody", /^order shop 3 draw_entry shop 1$/);
  await v.says(".firings", /^At Thread id customer 0\.060000 s main 1 Ada 0\.070000 s main 2 <img .* main 3 Ada$/);
  await v.press("customer");
  await v.says(".values", new RegExp(`^customer Count Ada 2 ${MARKUP.replace(/[()]/g, "\\$&")} 1$`));
  await v.click("main", 80 * MS, -1);
  await v.says(".firings .chosen", /^0\.080000 s main 3 Ada$/);
});

check("a GPU zone is tied to the zone that submitted it", "", async (v) => {
  await v.says(".label", /graphics GPU/);
  await v.press("GPU");
  await v.says(".stats .rows tbody", /^shadows 1 20\.0 ms/);
  await v.click("graphics", 70 * MS, 0);
  await v.says(".submissions", /^Submitted in Thread Delay draw main 18\.0 ms$/);
  await eventually(async () => {
    const [x, y] = await v.point("graphics", 56 * MS, 0);
    assert.deepEqual(await v.pixel([x - 5, y]), [0x1b, 0x21, 0x30, 255]);
  });
  await v.page.locator(".submissions tbody tr").click();
  await v.sees((from, to) => near((from + to) / 2, 30 * MS, 1));
  await v.says(".submissions", /^Submitted to the GPU Time Delay shadows 20\.0 ms 18\.0 ms$/);
});

check("scheduling and samples lie under the thread, and in a zone's details", "", async (v) => {
  const hoverStrip = (time: number, down: number, expected: RegExp) =>
    v.hover("main", time, (12.5 + down) / 17, expected);
  await hoverStrip(10 * MS, 0, /Running Time 20\.0 ms .* Core 3/);
  await hoverStrip(25 * MS, 0, /Preempted Time 10\.0 ms/);
  await hoverStrip(33 * MS, 0, /Blocked Time 5\.00 ms/);
  await hoverStrip(62 * MS, 7, /1 sample .* app\+0x20/);
  const [red, green] = await v.pixel(await v.point("main", 25 * MS, 12.5 / 17));
  assert.ok(near(red, 0xe9, 1) && near(green, 0xa0, 1));
  await v.click("main", 30 * MS, 0);
  await v.says(".about", /running on core 3 25\.0 ms 62\.5% preempted ×1 10\.0 ms 25\.0% blocked ×1 5\.00 ms 12\.5%/);
  await v.says(".about", /Call stack app\+0x44 app app\+0x99 app$/);
  await v.says(".family", /Inside it: 5 samples app\+0x10 app 5 100\.0%/);
  await v.press("Samples", "tab");
  await v.says(
    ".rows tbody",
    /^10 58\.8% 50\.0 ms .* app\+0x20 7 41\.2% .* app\+0x10 0 0\.0% 0 ns 17 100\.0% app app\+0x99$/,
  );
  await v.press("Scheduling");
  await v.says(".rows tbody", /^main 101 101 100 ms 85\.0 ms 10\.0 ms 5\.00 ms 0 ns 1 1 0 5\.00 ms ?$/);
  await v.says(".cores tbody", /^main 101 3 85\.0 ms$/);
  await v.press("Flame graph", "tab");
  await v.press("Samples");
  await v.says(".boxes", /^All threads 85\.0 ms app\+0x99 85\.0 ms app\+0x20 50\.0 ms app\+0x10 35\.0 ms$/);
  await v.page.getByLabel("Only inside draw").check();
  await v.says(".boxes", /^All threads 25\.0 ms app\+0x99 25\.0 ms app\+0x10 25\.0 ms$/);
});

check("a message, an allocation and a crash have their call stacks", "panel=messages", async (v) => {
  await v.page.getByText("running low").click();
  await v.says(".stack", /^Call stack app\+0x55 app$/);
  await v.press("Memory", "tab");
  await v.page.locator(".by_stack summary").click();
  await v.says(".by_stack tbody", /^heap 1 0 512 B 1 512 B 512 B app\+0x77 app app\+0x99 app$/);
  await v.press("crashed: SIGSEGV");
  await v.says(".info", /GPU old card: no timer queries/);
  await v.says(".info", /main crashed at 0\.100000 s, by SIGSEGV at address 0x0 app\+0x66 app app\+0x99/);
});

check(
  "SQL answers exactly, leads to the timeline, says what is wrong, and can be cancelled",
  "panel=sql",
  async (v) => {
    const run = async (statement: string) => {
      await v.page.getByLabel("Statement").fill(statement);
      await v.page.keyboard.press("Control+Enter");
    };
    await v.says(".schema", /zones/);
    await v.press("Run");
    await v.says(".result tbody", /^draw 40000000 10000000 1 0/);
    await v.page.locator(".result tbody tr").first().click();
    await v.sees((from, to) => from === 6 * MS && to === 54 * MS);
    await run(`SELECT -9223372036854775807 - 1, 0.5, NULL, '${MARKUP}'`);
    await v.says(".result tbody", /^-9223372036854775808 0\.5 NULL <img src/);
    await run("SELECT * FROM nowhere");
    await v.says(".failure", /nowhere/);
    await run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n");
    await eventually(() => assert.ok(busyThreads(reports) > 0));
    await v.press("Cancel");
    await v.says("[role=status]", /^Cancelled$/);
    await eventually(() => assert.equal(busyThreads(reports), 0));
  },
);

test("one click explains a frame or a zone", async (t) => {
  const scene = await view(writeFixture("scene"));
  t.after(() => scene.stop());
  await Viewer.drive(browser, `${scene.address}#view=${590 * MS},${660 * MS}&panel=explain&thread=1`, async (v) => {
    await v.says(".explain", /^Up frame .* 100 calls: accounted for 840 ms of 1\.04 s \(80\.8%\), on main /);
    await v.click("main", 630 * MS, 0);
    await v.says(
      ".account tbody",
      /^render 100 340 ms 40\.5% 43\.0 ms 1 update 100 200 ms .* unexplained 300 ms 35\.7% 0$/,
    );
    await v.says(".verdict", /render/);
    await v.says(".excess tbody", /^tick 48\.0 ms 8\.00 ms \+40\.0 ms render 43\.0 ms 3\.00 ms \+40\.0 ms/);
    await v.page.getByLabel("Slow from").fill("60ms");
    await v.says(".explain", /0 slow calls, from 60\.0 ms up/);
    await v.page.getByLabel("Slow from").fill("");
    await v.says(".worst tbody", /^48\.0 ms 0\.600 s render/);
    await v.page.locator(".worst tbody tr").first().click();
    await v.sees((from, to) => near((from + to) / 2, 624 * MS, 1));
    await v.click("Frames", 630 * MS, 0);
    await v.says(".explain h2", /^frame$/);
  });
});

test("view --vs tests each change, overlays the histograms, and shows either side", async (t) => {
  const runs = (...us: number[]) => us.map((each) => writeFixture("run", String(each)));
  const compared = await view(...runs(1990, 2000, 2010), "--vs", ...runs(2985, 3000, 3015));
  t.after(() => compared.stop());
  await Viewer.drive(browser, compared.address, async (v) => {
    await v.says(
      ".changes tbody",
      /^render 2\.00 ms 3\.00 ms \+50\.0% \+4\d\.\d% to \+5\d\.\d% \+100 ms slower save .* median slower update .* within noise$/,
    );
    await v.says(".durations .key", /^Base 2\.00 ms New 3\.00 ms$/);
    await v.page.locator(".overlaid .new").first().waitFor();
    assert.ok((await v.box(".overlaid .base")).x + 100 < (await v.box(".overlaid .new")).x);
    await v.press("In all");
    await v.says(".changes tbody", /^\(all zones\) 477 ms 669 ms .* \(whole run\) 1\.17 s 1\.26 s /);
    await v.says("h1", /^run2985\.ztk$/);
    await v.page.getByRole("link", { name: "Base" }).click();
    await v.says("h1", /^run1990\.ztk$/);
    await v.press("Statistics", "tab");
    await v.says(".stats tbody", /^render 100 199 ms/);
  });
});
