// Locks, memory, spans, requests and fibers: at chosen times, and as real programs record them.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { eventually, launchBrowser } from "./harness";
import { checksOn, MS, near, record, view, Viewer, writeFixture } from "./scene";

const browser = await launchBrowser();
const across = await view(writeFixture("across"));
after(() => Promise.all([browser.close(), across.stop()]));

const checkAcross = checksOn(browser, across);
const [RED, AMBER, GREEN, INK] = [
  [0xe5, 0x48, 0x4d, 255],
  [0xe9, 0xa0, 0x20, 255],
  [0x35, 0xa8, 0x78, 255],
  [0x1b, 0x21, 0x30, 255],
];

checkAcross("a lock's row shows who holds it, who waits, and for whom", "", async (v) => {
  await v.hover("gate", 30 * MS, 1, /alpha holds gate Time 40\.0 ms .* In zone holding Blocks beta, in wanting/);
  await v.hover("gate", 30 * MS, 2, /beta waits for gate Time 31\.0 ms Begins 0\.020000000 s .* alpha, in holding/);
  assert.deepEqual(await v.pixel(await v.point("gate", 48 * MS, 1)), AMBER);
  assert.deepEqual(await v.pixel(await v.point("gate", 48 * MS, 2)), RED);
  assert.deepEqual(await v.pixel(await v.point("gate", 59 * MS, 2)), GREEN);
  await v.press("gate lock");
  await v.says('.label[title^="gate"]', /^gate lock$/);
  await v.hover("gate", 30 * MS, 0, /beta waits for gate/);
  await v.click("gate", 30 * MS, 0);
  await v.sees((from, to) => from === 20 * MS && to === 51 * MS, "range");
  await v.says(
    ".blocking tbody",
    /^gate alpha holding \S* ?beta wanting 1 30\.0 ms gate \(nobody: being handed over\) .* 1\.00 ms$/,
  );
});

checkAcross(
  "a lock that was only waited for never ran, as the command says",
  `panel=locks&thread=2&limit=1&range=0,${30 * MS}`,
  async (v) => {
    await v.says(".rows tbody", /^gate 0 0 0 1 10\.0 ms 10\.0 ms never ran never ran/);
    await v.says(".omissions", /^Only the chosen range counts\. +Only the chosen threads count\./);
  },
);

checkAcross("a report that has no panel of its own gets a plain one", "", async (v) => {
  await v.press("Plots", "tab");
  await v.says(".rows tbody", /^ramp 2 50\.0% .* stairs 2 3\.00 KiB /);
  await v.press("Plot");
  await v.page.locator("th[aria-sort] button").click();
  await v.says(".rows tbody", /^stairs .* ramp /);
});

checkAcross("spans lie in lanes, or collapse to a count, and memory is a plot", "", async (v) => {
  await v.hover("heap", 20 * MS, 0, /heap Value 1\.00 KiB/);
  await v.hover("heap", 50 * MS, 0, /heap Value 4\.00 KiB At 0\.030000000 s/);
  await v.hover("heap", 80 * MS, 0, /heap Value 3\.00 KiB/);
  await v.hover("trip", 30 * MS, 0, /trip Time 30\.0 ms/);
  await v.press("Spans");
  await v.says(".stats tbody", /^trip 2 70\.0 ms/);
  await v.click("trip", 50 * MS, 1);
  await v.says(".about", /trip .* Time 40\.0 ms Begins 0\.020000000 s Span 8$/);
  await v.press("trip spans");
  await v.hover("trip", 30 * MS, 0, /Open at once 2$/);
  await v.hover("trip", 50 * MS, 0, /Open at once 1$/);
});

checkAcross("a selected request has arrows from zone to zone", "panel=requests", async (v) => {
  await v.says(".rows tbody", /^end to end 1 24\.0 ms .* in phases 1 14\.0 ms .* between phases 1 10\.0 ms/);
  const head = async () => {
    const [x, y] = await v.point("beta", 80 * MS, 0);
    return v.pixel([x - 5, y]);
  };
  assert.notDeepEqual(await head(), INK);
  await v.page.locator(".slowest tbody tr").click();
  await v.sees((from, to) => near((from + to) / 2, 78 * MS, 1));
  await eventually(async () => assert.deepEqual(await head(), INK));
  await v.press("Zone", "tab");
  await v.says(".family", /Request 42: 24\.0 ms from end to end accept alpha 4\.00 ms answer beta 10\.0 ms/);
});

checkAcross("plots have their unit, colour and steps, and messages their severity", "panel=messages", async (v) => {
  await v.says(".label", /stairs 2\.00 KiB – 4\.00 KiB ramp 0% – 100%/);
  await v.hover("stairs", 90 * MS, 0, /Value 2\.00 KiB/);
  assert.equal((await v.pixel(await v.point("stairs", 95 * MS, 0)))[3], 0);
  assert.ok((await v.pixel(await v.point("ramp", 95 * MS, 0)))[3] > 0);
  const [x, y] = await v.point("stairs", 95 * MS, 0);
  const [red, green, blue] = await v.pixel([x, y + 25]);
  assert.ok(red === 0 && near(green, 0x80, 4) && blue === 0);
  assert.deepEqual(await v.pixel(await v.point("alpha", 60 * MS, -1)), RED);
  await v.says(".words", /^error ?disk full$/);
});

function check(name: string, scene: string, hash: string, steps: (viewer: Viewer) => Promise<void>): void {
  test(name, () => Viewer.show(browser, [record(`${scene}.ztk`, [], scene)], hash, steps));
}

check("the locks panel tells who blocked whom", "c_locks", "panel=locks", async (v) => {
  await v.says(".rows tbody tr", /left 2 /);
  await v.says(".rows tbody tr", /table 3 /);
  await v.page.locator(".rows").getByText("left", { exact: true }).click();
  await v.says(".blocking tbody tr", /left subject holding \S+ waiter wanting \d/);
  await v.page.locator(".rows").getByText("our own", { exact: true }).click();
  await v.says(".of-blocking", /^Who blocked whom None\.$/);
  await v.says("[role=tab]", /Messages Locks (?!Memory)/);
});

check("the locks panel names a deadlock's cycle", "deadlock", "panel=locks", async (v) => {
  await v.says(".deadlocks tbody tr", /backwards .* left forwards/);
  await v.says(".deadlocks tbody tr", /forwards .* right backwards/);
  await v.says('.label[title^="left"]', /backwards forwards left lock/);
});

check("the memory panel gives peaks and leaks", "memory", "panel=memory", async (v) => {
  await v.says(".rows tbody tr", /^default 3 2 \d \d 1\.46 KiB 1 300 B 1\.17 KiB .* arena 11 10 0 0 84 B 1 4 B 80 B /);
  await v.says(".live tbody tr", /^default \(no zone\) 1 300 B .* arena .* 1 4 B /);
  await v.says(".label", /Memory memory ≤ 1\.17 KiB arena memory ≤ 80 B/);
});

check("a fiber has a row of its own", "ucontext", "", async (v) => {
  await v.says('.label[title^="walker"]', /walker fiber/);
  const [tracks, label] = [await v.box(".tracks"), await v.box('.label[title^="walker"]')];
  let step = 0;
  await eventually(async () => {
    await v.page.mouse.move(tracks.x + (tracks.width * ((step += 7) % 100)) / 100, label.y + 16 + 17 * 2);
    assert.match((await v.page.locator(".tip").allInnerTexts()).join(), /\(suspended\)/);
  });
  assert.doesNotMatch((await v.page.locator(".tip").allInnerTexts()).join(), /not properly/);
  await v.page.getByLabel("Thread").selectOption("walker");
  await v.says(".rows td.name", /^leg journey$/);
});
