import assert from "node:assert/strict";
import { after, test } from "node:test";
import { eventually, IN_FIREFOX, launchBrowser } from "./harness";
import { checksOn, MS, near, view, Viewer, writeFixture } from "./scene";

const browser = await launchBrowser();
const scene = await view(writeFixture("scene"));
after(() => Promise.all([browser.close(), scene.stop()]));

const check = checksOn(browser, scene);

const SLOW_FRAME = `view=${590 * MS},${660 * MS}`;

check("it opens on the whole trace, and tells what that holds", "", async (v) => {
  await v.says("header", /scene\.ztk 1\.04 s · 200,400 zones · 3 threads · 100 frames 1,234 events lost 1 problem/);
  await v.sees((from, to) => from < 0 && to > 1040 * MS);
  await v.says(".label .name", /^Frames main mill trouble .* load$/);
});

check("zones, frames, plots and messages have tips, and a zone the user's colour", SLOW_FRAME, async (v) => {
  await v.hover("main", 630 * MS, 1, /render Time 43\.0 ms Begins 0\.604000000 s Source render\.c:3/);
  await v.hover("Frames", 630 * MS, 0, /Frame Time 50\.0 ms Rate 20\.0 fps/);
  await v.hover("load", 630 * MS, 0, /load Value 60 At 0\.600000000 s/);
  await v.hover("main", 620 * MS, -1, /1 message At 0\.620000000 s cache miss/);
  const [x, y] = await v.point("main", 602.8 * MS, 1);
  assert.deepEqual(await v.pixel([x, y + 6]), [0x33, 0x66, 0x99, 255]);
});

check("a plot holds its value far from any point", `view=${640 * MS},${640 * MS + 1000}`, async (v) => {
  await v.hover("load", 640 * MS + 500, 0, /Value 60/);
  await v.hover("main", 640 * MS + 500, 0, /tick Time 48\.0 ms/);
});

check("a lone spike stands out among 200,000 zones", "", async (v) => {
  await v.hover("mill", 500 * MS, 0, /zones Longest spike, 4\.00 µs/);
  const [x, y] = await v.point("mill", 500 * MS, 0);
  assert.deepEqual(await v.pixel([Math.round(x), y - 7]), [0x1b, 0x21, 0x30, 255]);
  assert.equal((await v.pixel([x + 20, y - 7]))[3], 0);
});

check("stalls, gaps and unfinished zones say what they are", "", async (v) => {
  await v.hover("trouble", 150 * MS, 0, /Waiting for the recorder Stalled 100 ms/);
  await v.hover("trouble", 350 * MS, 0, /1,234 events lost Over 100 ms/);
  await v.hover("trouble", 900 * MS, 0, /stuck So far 200 ms .* unfinished/);
});

check("a gap shows however far in the view is", `view=${350 * MS},${350 * MS + 1000}`, async (v) => {
  await v.hover("trouble", 350 * MS + 500, 0, /1,234 events lost/);
});

check("up close, the profiler's cost is red", `view=${5 * MS - 10},${5 * MS + 50}`, async (v) => {
  const [x, y] = await v.point("main", 5 * MS + 10, 2);
  const [later] = await v.point("main", 5 * MS + 30, 2);
  assert.deepEqual(await v.pixel([x, y + 6]), [0xe5, 0x48, 0x4d, 255]);
  assert.notDeepEqual(await v.pixel([later, y + 6]), [0xe5, 0x48, 0x4d, 255]);
});

check("the wheel zooms at the pointer, and a drag pans", SLOW_FRAME, async (v) => {
  await v.page.mouse.move(...(await v.point("mill", 604 * MS, 0)));
  await v.wheel(-240);
  await v.sees((from, to) => near(from, 597 * MS, MS / 10) && near(to, 632 * MS, MS / 10));
  await v.drag(await v.point("mill", 620 * MS, 0), await v.point("mill", 610 * MS, 0));
  await v.sees((from, to) => near(from, 607 * MS, MS / 5) && near(to, 642 * MS, MS / 5));
});

// Only Chromium can be given two fingers.
if (!IN_FIREFOX)
  check("a pinch zooms", SLOW_FRAME, async (v) => {
    const touch = await v.page.context().newCDPSession(v.page);
    for (const [type, x] of [
      ["touchStart", 700],
      ["touchMove", 750],
      ["touchMove", 800],
    ] as const)
      await touch.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: [
          { x: 600, y: 300, id: 1 },
          { x, y: 300, id: 2 },
        ],
      });
    await v.sees((from, to) => near(to - from, 35 * MS, MS));
  });

const MOVES: Record<string, (from: number, to: number) => boolean> = {
  w: (from, to) => from > 590 * MS && to < 660 * MS,
  a: (from, to) => from < 590 * MS && near(to - from, 70 * MS, 1),
  s: (from, to) => from < 590 * MS && to > 660 * MS,
  d: (from, to) => from > 590 * MS && near(to - from, 70 * MS, 1),
};
for (const [key, moved] of Object.entries(MOVES))
  check(`${key} moves the view`, SLOW_FRAME, async (v) => {
    await v.page.keyboard.press(key);
    await v.sees(moved);
  });

check("0 shows all, and ? lists the keys", SLOW_FRAME, async (v) => {
  await v.page.keyboard.press("0");
  await v.sees((from, to) => to - from > 1040 * MS);
  await v.page.keyboard.press("?");
  await v.says("dialog", /W S Zoom in, zoom out/);
  await v.page.locator("dialog[open]").waitFor();
  await v.page.keyboard.press("Escape");
  await v.says("dialog", /^$/);
});

check("the strip leads to a frame, a double click to a zone, and Back and reload return", "", async (v) => {
  const [x] = await v.point("main", 625 * MS, 0);
  await v.page.mouse.click(x, (await v.box(".overview")).y + 20);
  await v.sees((from, to) => from === 595 * MS && to === 655 * MS);
  await v.doubleClick("main", 602 * MS, 1);
  await v.sees((from, to) => from === 600.8 * MS && to === 603.2 * MS);
  await v.page.reload();
  await v.says(".about", /update .* Time 2\.00 ms/);
  await v.hover("main", 600.9 * MS, 0, /tick Time 48\.0 ms/);
  await v.page.goBack();
  await v.sees((from, to) => from === 595 * MS && to === 655 * MS);
  await v.hover("main", 630 * MS, 1, /render/);
});

check("a drag on the overview chooses the view, and one on the ruler a range", "", async (v) => {
  const [[left], [right]] = [await v.point("main", 200 * MS, 0), await v.point("main", 400 * MS, 0)];
  const [ruler, overview] = [(await v.box(".ruler")).y + 10, (await v.box(".overview")).y + 50];
  const chosen = (from: number, to: number) => near(from, 200 * MS, 2 * MS) && near(to, 400 * MS, 2 * MS);
  await v.drag([left, ruler], [right, ruler]);
  await v.sees(chosen, "range");
  await v.drag([left, overview], [right, overview]);
  await v.sees(chosen);
});

check("a drag with Shift measures, and F zooms to it", SLOW_FRAME, async (v) => {
  await v.page.keyboard.down("Shift");
  await v.drag(await v.point("mill", 600 * MS, 0), await v.point("mill", 650 * MS, 0));
  await v.page.keyboard.up("Shift");
  await v.sees((from, to) => near(from, 600 * MS, MS / 10) && near(to, 650 * MS, MS / 10), "range");
  await v.says(".dock nav", /selected (49\.9|50\.[01]) ms/);
  await v.page.keyboard.press("f");
  await v.sees((from, to) => near(from, 595 * MS, MS / 5) && near(to, 655 * MS, MS / 5));
});

check("it draws from its cache while the server is silent", SLOW_FRAME, async (v) => {
  await v.page.route("**/api/spans*", () => undefined);
  const [x, y] = await v.point("main", 602.5 * MS, 1);
  await v.page.mouse.move(x, y);
  await v.wheel(-960);
  await eventually(async () => assert.deepEqual(await v.pixel([x - 100, y + 6]), [0x33, 0x66, 0x99, 255]));
});

check("tracks collapse, pin and filter", "", async (v) => {
  const height = (await v.box('.label[title^="main"]')).height;
  await v.press("main 101");
  await eventually(async () => assert.equal((await v.box('.label[title^="main"]')).height, height - 2 * 17));
  await v.press("Pin load");
  await v.says(".label.pinned .name", /^load$/);
  assert.equal((await v.box(".label.pinned")).y, (await v.box(".tracks")).y);
  await v.page.getByLabel("Filter tracks").fill("MIL");
  await v.says(".label .name", /^mill load$/);
});

test("a thousand threads scroll, by process, with few on the page at once", async (t) => {
  const crowd = await view(writeFixture("crowd"));
  t.after(() => crowd.stop());
  await Viewer.drive(browser, crowd.address, async (v) => {
    await v.says(".label .name", /^scripted worker 0 worker 1 worker 2 /);
    assert.ok((await v.page.locator(".label").count()) < 30);
    await v.page.mouse.move(80, 300);
    await v.wheel(100000);
    await v.says(".label .name", /worker 998 worker 999$/);
    await v.hover("worker 999", MS, 0, /job Time 2\.00 ms/);
    await v.page.mouse.move(80, 300);
    await v.wheel(-100000);
    await v.press("scripted 101");
    await v.says(".label .name", /^scripted second worker 500 /);
  });
});
