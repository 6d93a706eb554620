// Notes, and the page that needs no server.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { inflateSync } from "node:zlib";
import { count, duration } from "../../viewer/src/format";
import { eventually, launchBrowser, settled, ZONETICK } from "./harness";
import { command, FOLDER, MARKUP, MS, record, statsOf, view, Viewer, writeCase, writeFixture } from "./scene";

const browser = await launchBrowser();
after(() => browser.close());

const SLOW_FRAME = `view=${590 * MS},${660 * MS}`;
const HOSTILE = `</script>${MARKUP} "é"`;

function exported(...args: string[]): string {
  command("export", "--format", "html", "-f", "-o", "shared.html", ...args);
  return join(FOLDER, "shared.html");
}

function dataOf(path: string): string {
  const [, base64] = /id="shared"[^>]*>([^<]*)/.exec(readFileSync(path, "utf8")) ?? [];
  return inflateSync(Buffer.from(base64, "base64")).toString();
}

function open(path: string, hash: string, steps: (viewer: Viewer) => Promise<void>): Promise<void> {
  return Viewer.drive(browser, `${pathToFileURL(path).href}${hash && "#"}${hash}`, steps);
}

async function saveByButton(v: Viewer, withSource: boolean): Promise<string> {
  // The test takes the file as the browser would, from the link that the page clicks.
  await v.page.evaluate(() => {
    const create = URL.createObjectURL.bind(URL);
    URL.createObjectURL = (blob: Blob) => {
      Object.assign(window, { saved: blob.text() });
      return create(blob);
    };
  });
  await v.press("Share");
  await v.page.getByLabel("Include source").setChecked(withSource);
  await v.press("Save the page");
  await v.says("dialog [role=status]", /^Saved \w+\.html, /);
  await v.press("Close");
  const path = join(FOLDER, `saved${String(withSource)}.html`);
  writeFileSync(path, await v.page.evaluate(() => (window as unknown as { saved: Promise<string> }).saved));
  return path;
}

async function writeNote(v: Viewer, text: string): Promise<void> {
  await v.page.keyboard.press("n");
  await v.page.locator(".notes textarea:focus").fill(text);
  await v.press("Save");
  await v.says(".written-notes", text);
}

test("notes on a zone and a range are kept beside the trace, for its recording alone", async () => {
  const path = join(FOLDER, "noted.ztk");
  copyFileSync(writeFixture("scene"), path);
  chmodSync(path, 0o600);
  await Viewer.show(browser, [path], `${SLOW_FRAME}&range=${595 * MS},${599 * MS}`, async (v) => {
    await settled(v.page);
    await writeNote(v, "calm before");
    await v.click("main", 630 * MS, 1);
    await writeNote(v, HOSTILE);
    await v.hover("Notes", 630 * MS, 0, /<img src=x.* For 43\.0 ms On main/);
  });
  assert.equal(statSync(`${path}.notes.json`).mode & 0o077, 0);
  await Viewer.show(browser, [path], "panel=notes", async (v) => {
    await v.says(".written-notes tbody", `4.00 ms a range calm before 0.604000 s 43.0 ms main ${HOSTILE}`);
    await v.page.locator(".written-notes tbody tr").last().click();
    await v.page.keyboard.press("e");
    await v.says(".explain h2", /^render$/);
    await v.press("Notes", "tab");
    await v.page.getByText("calm before").click();
    await v.press("Remove");
    await v.says(".written-notes tbody", /^0\.604000 s/);
  });

  await open(exported(path), "panel=notes", (v) => v.says(".written-notes", HOSTILE));
  assert.ok(dataOf(exported(path, "--from", "590ms", "--thread", "main")).includes(JSON.stringify(HOSTILE)));
  for (const narrowing of [
    ["--to", "500ms"],
    ["--thread", "mill"],
  ])
    assert.ok(!dataOf(exported(path, ...narrowing)).includes("</script>"));
  const kept = readFileSync(`${path}.notes.json`, "utf8");
  writeFileSync(`${path}.notes.json`, kept.replace(/"recording": ?"\w+"/, '"recording": "another"'));
  assert.ok(!dataOf(exported(path)).includes("</script>"));

  writeFileSync(`${path}.notes.json`, kept.slice(0, -5));
  await Viewer.show(browser, [path], "range=0,9&panel=notes", async (v) => {
    await v.says(".notes", /The notes cannot be read/);
    await v.says(".banner", /noted\.ztk\.notes\.json is not a file of zonetick's notes/);
    await v.page.getByLabel("Note", { exact: true }).fill("more");
    await v.press("Save");
    await v.says(".notes [role=status]", /^Not saved: /);
  });
  assert.equal(readFileSync(`${path}.notes.json`, "utf8"), kept.slice(0, -5));
});

test("a note that is being typed outlives a reload, and stays with its recording", () => {
  const path = join(FOLDER, "typing.ztk");
  copyFileSync(writeFixture("scene"), path);
  return Viewer.show(browser, [path], "range=0,9&panel=notes", async (v) => {
    await v.page.getByLabel("Note", { exact: true }).fill("half a thought");
    await v.page.reload();
    await v.says(".written-notes", "half a thought");
    await v.page.getByLabel("Note", { exact: true }).fill("a whole one");
    record("typing.ztk", [], "ending", "0");
    await eventually(() => assert.match(readFileSync(`${path}.notes.json`, "utf8"), /a whole one/));
    assert.doesNotMatch(readFileSync(`${path}.notes.json`, "utf8"), /half/);
    assert.doesNotMatch(dataOf(exported(path)), /a whole one/);
  });
});

test("a part says that it is one", () =>
  open(exported(writeFixture("scene"), "--thread", "mill"), "panel=frames", async (v) => {
    await v.says(".banner", /^A shared page of part of a trace \(--thread mill\)\. /);
    await v.says(".frames", /only part of a trace/);
  }));

test("a report that was shared exact and filtered has the served figures, and its other rows", async () => {
  let [saved, served] = ["", ""];
  await Viewer.show(browser, [writeFixture("scene")], "stats.exact=true&stats.filter=update", async (v) => {
    await v.says(".rows tbody", /^update .* 100\.0% /);
    [served, saved] = [await v.textOf(".rows tbody"), await saveByButton(v, false)];
  });
  await open(saved, "", async (v) => {
    await v.page.getByLabel("Filter by name").fill("");
    await v.says(".rows td.name", /grain/);
    await v.page.getByLabel("Filter by name").fill("updat");
    await eventually(async () => assert.equal(await v.textOf(".rows tbody"), served));
  });
});

test("a small trace is shared whole, with the command's figures", () => {
  const path = writeFixture("scene");
  const named = (...args: string[]) =>
    new RegExp(
      `^${statsOf("zones", path, ...args)
        .rows.map(({ name }) => name)
        .join(" ")}$`,
    );
  return open(exported(path), "", async (v) => {
    await v.says("header", /scene\.ztk 1\.04 s · 200,400 zones .* 1,234 events lost/);
    await v.says(".banner", /whole timeline\. It holds no source/);
    await v.says(".rows td.name", named("--sort", "self_ns"));
    await v.press("Max");
    await v.says(".rows td.name", named("--sort", "max_ns"));
    await v.page.getByLabel("Filter by name").fill("IN");
    await v.says(".rows td.name", named("--sort", "max_ns", "--name", "IN"));
    await v.page.locator(".rows").getByText("grain").click();
    await v.says(".figures", /Count 199,999 /);
    await v.says(".instances", /Slowest 50 of 199,999 .* 1\.00 µs/);
    await v.press("Flame graph", "tab");
    await v.says(".boxes", /^All threads 1\.24 s tick 840 ms /);
    await v.press("Messages", "tab");
    await v.page.getByLabel("Filter messages").fill("cache");
    await v.says(".messages tbody", /^0\.620000 s main cache miss$/);
    await v.hover("mill", 500 * MS, 0, /zones Longest spike, 4\.00 µs/);
    await v.hover("trouble", 350 * MS, 0, /1,234 events lost Over 100 ms/);
    await v.hover("load", 630 * MS, 0, /load Value 60 /);
    await v.click("main", 630 * MS, 1);
    await v.says(
      ".zone",
      /Time 43\.0 ms Self 43\.0 ms .* bytes 18446744073709551615 Message cache miss .* holds no source/,
    );
  });
});

test("a shared page tells of any zone what the server tells", async (t) => {
  const path = writeFixture("across");
  const server = await view(path);
  t.after(() => server.stop());
  const told = (address: string) => async (v: Viewer) => {
    const texts = [];
    for (const [row, time, lane] of [
      ["alpha", 30, 0],
      ["beta", 85, 0],
      ["trip", 50, 1],
    ] as const) {
      await v.click(row, time * MS, lane);
      await v.says(".about", row === "trip" ? "trip" : `Thread ${row}`);
      texts.push((await v.textOf(".about .figures, .about .facts, [aria-label=Children]")).trim());
    }
    await v.hover("gate", 30 * MS, 2, /beta waits for gate Time 31\.0 ms/);
    await v.hover("heap", 50 * MS, 0, /heap Value 4\.00 KiB/);
    answers.set(address, texts);
  };
  const answers = new Map<string, string[]>();
  await Viewer.drive(browser, server.address, told("served"));
  await open(exported(path), "", told("shared"));
  assert.deepEqual(answers.get("shared"), answers.get("served"));
});

test("source, other times and other threads are in it only on request", () => {
  const path = writeFixture("scene");
  assert.doesNotMatch(dataOf(exported(path)), /void render/);
  assert.ok(!dataOf(exported(path)).includes(FOLDER));
  assert.match(dataOf(exported(path, "--source")), /void render/);
  assert.doesNotMatch(dataOf(exported(path, "--from", "700ms")), /cache miss|line 8|spike/);
  const ofMill = dataOf(exported(path, "--thread", "mill"));
  assert.match(ofMill, /spike/);
  assert.doesNotMatch(ofMill, /cache miss|render|trouble/);
  const refused = spawnSync(ZONETICK, ["export", path, "--format", "html", "--source-root", ".", "-o", "-"], {
    encoding: "utf8",
  });
  assert.deepEqual([refused.status, refused.stdout], [2, ""]);
  assert.match(refused.stderr, /--source-root goes with --source/);
});

test("the button shares the view that is on show, and nothing typed elsewhere", async () => {
  const saved: string[] = [];
  await Viewer.show(browser, [writeFixture("scene")], `${SLOW_FRAME}&sql.draft=secret`, async (v) => {
    await v.click("main", 630 * MS, 1);
    await v.says(".source .chosen", /ZTK_FUNCTION/);
    saved.push(await saveByButton(v, false), await saveByButton(v, true));
  });
  assert.doesNotMatch(dataOf(saved[0]), /ZTK_FUNCTION|secret/);
  await open(saved[1], "", async (v) => {
    await v.sees((from, to) => from === 590 * MS && to === 660 * MS);
    await v.says(".source .chosen", /^3 ZTK_FUNCTION\(\); \/\/ <img/);
    await v.press("Statistics", "tab");
    await v.page.getByLabel("Limit to the selected").check();
    await v.says(
      ".rows tbody",
      `grain ${count(statsOf("zones", "scene.ztk", "--name", "grain", "--from", "604000001ns", "--to", "647000001ns").rows[0].count)} `,
    );
    await v.press("Clear the selection");
    await v.click("main", 602 * MS, 1);
    await v.press("Statistics", "tab");
    await v.page.getByLabel("Limit to the selected").check();
    await v.says(".stats", /This shared page does not hold that/);
  });
});

test("a large trace fits in 10 MB, with full detail at the selection and the slowest call, and says what it lacks", async () => {
  const path = writeCase("long", "3000000");
  const zoneAt = (where: string) =>
    (
      JSON.parse(command("sql", "--json", path, `SELECT begin_ns, duration_ns FROM zones WHERE ${where} LIMIT 1`)) as {
        rows: { begin_ns: number; duration_ns: number }[];
      }
    ).rows[0];
  const chosen = zoneAt(`depth = 0 AND begin_ns > ${1000 * MS}`);
  const inside = zoneAt(`depth = 1 AND begin_ns > ${chosen.begin_ns + 100_000}`);
  const { rows } = statsOf("zones", path, "--sort", "self_ns");
  let saved = "";
  await Viewer.show(browser, [path], `zone=1,0,${chosen.begin_ns}&panel=zone`, async (v) => {
    await v.holds("zone", 1, 0, chosen.begin_ns, chosen.begin_ns + chosen.duration_ns);
    saved = await saveByButton(v, false);
  });
  rmSync(path);
  assert.ok(statSync(saved).size <= 10e6);
  await open(saved, `view=${inside.begin_ns - 5000},${inside.begin_ns + 10_000}`, async (v) => {
    await v.says(".banner", /leaves out the small zones, except in \d+ ranges/);
    await v.says(".rows tbody", `step ${count(rows[0].count)} ${duration(rows[0].total_ns)} `);
    await v.hover(
      "main",
      inside.begin_ns + inside.duration_ns / 2,
      1,
      new RegExp(`^step Time ${duration(inside.duration_ns)} `),
    );
    await v.page.locator(".rows").getByText("job").click();
    await v.press("Go to slowest");
    await v.press("Zone", "tab");
    await v.says(
      ".zone",
      new RegExp(
        `Time ${duration(rows.find(({ name }) => name === "job")?.max_ns ?? NaN)} .* number 22500 .* step ×99 `,
      ),
    );
    await v.page.getByLabel("Children").getByText("step").click();
    await v.says(".zone", /^step .* Parents job/);
    assert.equal(await v.textOf(".rows .note"), "");
    await v.page.evaluate((hash) => (location.hash = hash), `view=${3000 * MS},${3000 * MS + 20_000}`);
    await v.hover("saver", 3000 * MS + 2500, 1, /^write Time 1\.00 µs Begins 3\.000002000 s/);
    await v.page.evaluate((hash) => (location.hash = hash), `view=${100 * MS},${100 * MS + 20_000}`);
    await v.says(".rows .note", /Outside the ranges with full detail/);
    await v.press("What it leaves out");
    await eventually(async () => assert.ok((await v.page.locator(".detailed tbody tr").count()) >= 2));
  });
});

test("a shared page that was damaged on its way says so", () => {
  const path = exported(writeFixture("stalled"));
  writeFileSync(path, readFileSync(path, "utf8").replace(/(id="shared"[^>]*>.{100}).{100}/, "$1"));
  return open(path, "", (v) => v.says(".notice", /This page is damaged/));
});
