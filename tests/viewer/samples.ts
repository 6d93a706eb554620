// Samples on the timeline, and a sampled function's source and instructions.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { count, duration } from "../../viewer/src/format";
import { eventually, launchBrowser } from "./harness";
import { command, FOLDER, MS, statsOf, SUBJECT, Viewer, writeFixture } from "./scene";

const SOURCE = process.argv[2];
const browser = await launchBrowser();
after(() => browser.close());

test("a program with no zones has a flame chart, which breaks where the thread did not run", () => {
  const path = writeFixture("sampled");
  const late = statsOf("samples", path).rows.find(({ name }) => name === "app+0x20");
  return Viewer.show(browser, [path], "", async (v) => {
    await v.hover(
      "main samples",
      70 * MS,
      0.7,
      new RegExp(`^app\\+0x20 Sampled for ≈ ${duration(late?.self_ns ?? NaN)} `),
    );
    await v.hover("main samples", 70 * MS, -0.3, /^app\+0x99 Sampled for ≈ 65\.0 ms /);
    await v.hover("main samples", 10 * MS, 0.7, /^app\+0x10 Sampled for ≈ 17\.0 ms /);
    assert.equal((await v.pixel(await v.point("main samples", 25 * MS, 0.7)))[3], 0);
    await v.click("main samples", 70 * MS, 0.7);
    await v.says(".code", /app\+0x20 10 samples of its own .* has no line numbers .* No disassembly: /);
  });
});

test("a function's lines and instructions have the samples that the command gives it", async () => {
  const program = join(FOLDER, "kitchen");
  copyFileSync(SUBJECT, program);
  command("record", "--sample", "--unwind", "-o", "hot.ztk", "--", program, "hot_loop");
  const { rows, lines } = statsOf("samples", "hot.ztk");
  const [stir, hottest] = [rows[0], lines[0]];
  assert.deepEqual([stir.name, hottest.name], ["stir", "stir"]);
  command("export", "hot.ztk", "--format", "html", "--source", "--source-root", SOURCE, "-o", "hot.html");
  await Viewer.drive(browser, `${pathToFileURL(join(FOLDER, "hot.html")).href}#panel=code`, async (v) => {
    await v.says(".lines", /stirred = /);
    assert.doesNotMatch(await v.textOf(".code"), /was modified/);
  });
  const edited = join(FOLDER, "edited", basename(hottest.file ?? ""));
  mkdirSync(dirname(edited));
  writeFileSync(edited, "\n");
  utimesSync(edited, new Date(), new Date(Date.now() + 60_000));
  await Viewer.show(browser, ["hot.ztk", "--source-root", dirname(edited)], "panel=code", (v) =>
    v.says(".code", `${basename(edited)} was modified after the recording`),
  );
  await Viewer.show(browser, ["hot.ztk", "--source-root", SOURCE], "", async (v) => {
    const sum = async (selector: string) =>
      (await v.page.locator(selector).allInnerTexts()).reduce(
        (all, words) => all + Number(words.replaceAll(",", "")),
        0,
      );
    await v.page.locator(".rows").getByText("stir", { exact: true }).click();
    await v.says(
      ".lines .chosen",
      new RegExp(
        `^${count(hottest.self_samples)} ${count(hottest.total_samples)} ${hottest.line ?? 0} .*(stirred|for \\()`,
      ),
    );
    await v.says(".instructions .chosen", `${basename(hottest.file ?? "")}:${hottest.line ?? 0}`);
    await v.says(".instructions", /\bret\b/);
    assert.equal(await sum(".lines tbody .share:first-child"), stir.self_samples);
    assert.equal(await sum(".instructions tbody .share:first-child"), stir.self_samples);

    await v.page.locator(".functions").getByText("cook", { exact: true }).click();
    const cook = rows.find(({ name }) => name === "cook");
    await v.says(".instructions", /(call|bl) \S+ ; stir/);
    await eventually(async () =>
      assert.equal(await sum(".instructions tbody .share:nth-child(2)"), cook?.total_samples),
    );

    rmSync(program);
    copyFileSync(join(SUBJECT, "../host_off"), program);
    await v.page.locator(".functions").getByText("stir", { exact: true }).click();
    await v.says(".code", /stirred = .* No disassembly: .*kitchen is not the build that ran/);
  });
});
