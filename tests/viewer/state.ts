// One selection, and one state that the address holds.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { duration } from "../../viewer/src/format";
import { eventually, launchBrowser, settled } from "./harness";
import { checksOn, MS, near, statsOf, view, Viewer, writeCase, writeFixture } from "./scene";

const browser = await launchBrowser();
const [scene, deep] = [await view(writeFixture("scene")), await view(writeCase("deep"))];
after(() => Promise.all([browser.close(), scene.stop(), deep.stop()]));

const [check, checkDeep] = [checksOn(browser, scene), checksOn(browser, deep)];
const SLOW_FRAME = `view=${590 * MS},${660 * MS}`;

check("E and F act on what was last selected, however it was reached", SLOW_FRAME, async (v) => {
  await v.click("main", 602 * MS, 1);
  await v.says(".about h2", /^update$/);
  await v.page.getByLabel("Parents").getByText("tick").click();
  await v.page.keyboard.press("e");
  await v.says(".explain h2", /^tick$/);
  await v.page.keyboard.press("0");
  await v.page.mouse.click((await v.point("main", 625 * MS, 0))[0], (await v.box(".overview")).y + 20);
  await v.says(".explain h2", /^frame$/);
  await v.page.keyboard.press("0");
  await v.sees((from, to) => to - from > 1000 * MS);
  await v.page.keyboard.press("f");
  await v.sees((from, to) => from === 595 * MS && to === 655 * MS);
  await v.click("main", 620 * MS, -1);
  await v.holds("message", 1, 620 * MS);
  assert.deepEqual([v.field("zone"), v.field("frame")], [null, null]);
});

test("Only inside follows a zone that a panel led to", () =>
  Viewer.show(browser, [writeFixture("reports")], "panel=find&find.words=draw", async (v) => {
    await v.page.locator(".instances tbody tr").click();
    await v.press("Samples", "tab");
    await v.page.getByLabel("Only inside draw").check();
    await v.says(
      ".rows tbody",
      new RegExp(`^${statsOf("samples", "reports.ztk", "--zone", "draw").rows[0].self_samples} 100\\.0% `),
    );
  }));

check(
  "a limit stays while its list is gone through",
  `range=${500 * MS},${700 * MS}&limit=1&panel=find&find.words=render`,
  async (v) => {
    const [{ count }] = statsOf("zones", "scene.ztk", "--name", "render", "--from", "500ms", "--to", "700ms").rows;
    await v.says(".figures", `Count ${count} `);
    await v.press("Go to slowest");
    await v.holds("zone", 1, 1, 604 * MS);
    await v.says(".dock nav", /Limit to the 200 ms from 0\.500000 s/);
    await v.says(".figures", `Count ${count} `);
  },
);

const ALL_ROWS = Array.from({ length: 40 }, (_, i) => `t${i + 1}`);
const HIDINGS = {
  "scrolled away": "",
  collapsed: "fold=t40",
  "in a collapsed process": "fold=p2",
  "filtered out": "filter=worker+1",
  "under pinned rows": `pin=${ALL_ROWS.slice(0, 20).join()}`,
  "one of many pinned rows": `pin=${ALL_ROWS.slice(10).join()}`,
};
for (const [how, hash] of Object.entries(HIDINGS))
  checkDeep(`going to a zone shows it, though its row is ${how}`, `${hash}&panel=find&find.words=leaf`, async (v) => {
    await v.press("Go to slowest");
    await v.hover("worker 39", 25 * MS, 2, /leaf Time 47\.0 ms/);
    const [[, y], tracks] = [await v.point("worker 39", 25 * MS, 2), await v.box(".tracks")];
    assert.ok(y + 34 < tracks.y + tracks.height);
  });

checkDeep("a row keeps its name in sight as it scrolls away", "filter=worker&scroll=45", async (v) => {
  await settled(v.page);
  const [labels, row] = [await v.box(".labels"), await v.box('.label[title^="worker 0"]')];
  assert.ok(row.y < labels.y && (await v.box('.label[title^="worker 0"] .name')).y >= labels.y);
});

checkDeep("pinned rows scroll, and leave room for the others", `pin=${ALL_ROWS.slice(0, 20).join()}`, async (v) => {
  await v.says(".label:not(.pinned) .name", /worker 20/);
  await v.page.mouse.move(80, (await v.box(".tracks")).y + 30);
  await eventually(async () => {
    await v.wheel(2000);
    assert.match(await v.textOf(".label.pinned .name"), /worker 19$/);
  });
  await v.hover("worker 19", 15 * MS, 2, /leaf Time 27\.0 ms/);
  await v.says(".label:not(.pinned) .name", /worker 20/);
});

check("a row of SQL leads to its zone without its duration", "panel=sql", async (v) => {
  await v.page
    .getByLabel("Statement")
    .fill("SELECT begin_ns, track_id, depth FROM zones WHERE name = 'render' AND duration_ns > 1e7");
  await v.press("Run");
  await v.page.locator(".result tbody tr").click();
  await v.holds("zone", 1, 1, 604 * MS, 647 * MS);
  await v.sees((from, to) => near((from + to) / 2, 625.5 * MS, 1) && to - from < 60 * MS);
});

checkDeep("reload, a second tab and a change of tab lose nothing", "", async (v) => {
  await v.press("Count");
  await v.page.getByLabel("Filter by name").fill("e");
  await v.press("SQL", "tab");
  await v.page.getByLabel("Statement").fill("SELECT 6 * 7 -- a, b & c=d");
  await v.press("Run");
  await v.says(".result tbody", /^42$/);
  await v.page.mouse.move(80, 300);
  await v.wheel(500);
  await eventually(() => assert.ok(Number(v.field("scroll")) > 200));
  const row = (await v.textOf(".label .name")).split(" worker ")[2];
  await v.click(`worker ${row}`, 30 * MS, 1);
  await v.holds("zone", Number(row) + 1, 1, MS);
  const rows = await v.textOf(".label .name");
  const isAsItWas = async (w: Viewer) => {
    await w.says(".about", `Thread worker ${row}`);
    await w.says(".label .name", new RegExp(`^${rows}$`));
    await w.press("Statistics", "tab");
    await w.says("th[aria-sort]", /^Count$/);
    await w.says(".rows td.name", /^(step leaf|leaf step)$/);
    await w.press("SQL", "tab");
    await w.says(".result tbody", /^42$/);
    assert.equal(await w.page.getByLabel("Statement").inputValue(), "SELECT 6 * 7 -- a, b & c=d");
    await w.press("Zone", "tab");
    await eventually(() => assert.equal(w.field("panel"), "zone"));
  };
  await isAsItWas(v);
  await Viewer.drive(browser, v.page.url(), isAsItWas);
  await v.page.reload();
  await isAsItWas(v);
});

check("Back steps between panels, and Explain has a way up", SLOW_FRAME, async (v) => {
  await v.click("main", 630 * MS, 0);
  await v.page.keyboard.press("e");
  await v.page.locator(".account").getByText("render").click();
  await v.says(".explain h2", /^render$/);
  await v.press("Up");
  await v.says(".explain h2", /^tick$/);
  const back = () => v.page.evaluate(() => history.back());
  await back();
  await v.says(".explain h2", /^render$/);
  await back();
  await v.says(".explain h2", /^tick$/);
  await back();
  await v.says("[role=tab][aria-selected=true]", /^Zone$/);
  await v.click("main", 630 * MS, 1);
  await v.page.keyboard.press("e");
  await v.press("Up");
  await v.says(
    ".explain",
    new RegExp(`tick .* of ${duration(statsOf("zones", "scene.ztk", "--name", "tick").rows[0].total_ns)}`),
  );
  await v.holds("zone", 1, 0, 600 * MS);
});

check("Back keeps what was typed", "", async (v) => {
  await v.press("SQL", "tab");
  await v.page.getByLabel("Statement").fill("SELECT 7");
  await v.page.evaluate(() => history.back());
  await v.says("[role=tab][aria-selected=true]", /^Statistics$/);
  await v.press("SQL", "tab");
  await eventually(async () => assert.equal(await v.page.getByLabel("Statement").inputValue(), "SELECT 7"));
});

check("the theme and the layout last into another run", "", async (v) => {
  await v.press("Switch between light and dark");
  const [names, dock] = [await v.box(".labels"), await v.box(".dock")];
  await v.drag([names.width - 2, 300], [400, 300]);
  await v.drag([700, dock.y + 3], [700, 400]);
  await v.page.goto("about:blank");
  const next = await view("scene.ztk");
  const other = await v.page.context().newPage();
  try {
    await other.goto(next.address);
    await settled(other);
    assert.equal(await other.locator("html").getAttribute("data-theme"), "dark");
    assert.equal((await other.locator(".labels").boundingBox())?.width, 400);
    assert.equal((await other.locator(".dock").boundingBox())?.y, 400);
  } finally {
    await next.stop();
  }
});

check("shortcuts work while a list has the focus, and a tip follows a zoom by the keyboard", SLOW_FRAME, async (v) => {
  await v.page.getByLabel("Thread").focus();
  await v.page.getByLabel("Thread").selectOption("main");
  await v.hover("mill", 630 * MS + 500, 0, /zones Longest grain/);
  await v.page.keyboard.down("w");
  await v.sees((from, to) => to - from < 100_000);
  await v.page.keyboard.up("w");
  await v.says(".tip", /^(grain Time 1\.00 µs .*)?$/);
  await v.page.keyboard.press("0");
  await v.says(".tip", /zones Longest grain/);
  assert.equal(v.field("thread"), "1");
});
