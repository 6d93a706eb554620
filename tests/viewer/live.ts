import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Trace } from "../../viewer/src/api";
import { BUILD, eventually, freePort, launchBrowser, run, serve, ZONETICK } from "./harness";
import { FOLDER, view, Viewer, writeFixture } from "./scene";

const GAME = join(BUILD, "viewer/game");
const browser = await launchBrowser();
after(() => browser.close());

function infoOf(file: string): { complete: boolean; zones: number } {
  return JSON.parse(execFileSync(ZONETICK, ["info", "--json", join(FOLDER, file)]).toString()) as ReturnType<
    typeof infoOf
  >;
}

test("record --view follows, pauses, searches, and shows the whole once the program ends", async (t) => {
  const recorder = await serve(ZONETICK, ["record", "--view", "--no-open", "-o", "game.ztk", "--", GAME], {
    cwd: FOLDER,
  });
  t.after(() => recorder.stop());
  await Viewer.drive(browser, `${recorder.address}#panel=messages`, async (v) => {
    await v.says("header", /Live/);
    recorder.child.stdin.write("before the pause\n");
    await v.says(".words", /before the pause/);
    await v.page.getByLabel("Filter tracks").fill("memory");
    await v.says(".label", /^commands memory ≤ \d+ KiB$/);
    await v.press("Pause");
    await v.says("header", /Paused/);
    const summary = await v.page.locator(".summary").innerText();
    recorder.child.stdin.write("during the pause\n");
    await eventually(() =>
      assert.match(
        execFileSync(ZONETICK, ["messages", join(FOLDER, "game.ztk")], { stdio: "pipe" }).toString(),
        /during the pause/,
      ),
    );
    assert.equal(await v.page.locator(".summary").innerText(), summary);
    await v.press("Resume");
    await v.says(".words", /during the pause/);

    await v.press("Find zone", "tab");
    await v.page.getByLabel("Find a zone").fill("physics");
    const count = async () => Number((await v.page.locator(".figures dd").nth(1).innerText()).replace(/,/g, ""));
    const before = await count();
    await eventually(async () => assert.ok((await count()) > before));

    recorder.child.stdin.end();
    await eventually(() => assert.match(recorder.output(), /press Ctrl-C to stop/));
    await v.says("header", new RegExp(` ${infoOf("game.ztk").zones.toLocaleString("en-US")} zones .* frames (?!Live)`));
  });
  assert.equal(await recorder.stop("SIGINT"), 0);
});

test("view PORT waits for a program, follows it, and leaves a whole trace", async (t) => {
  const port = await freePort();
  const viewer = await view(`127.0.0.1:${port}`, "--timeout", "120");
  t.after(() => viewer.stop());
  await Viewer.drive(browser, viewer.address, async (v) => {
    await v.says(".notice", /Waiting for the program/);
    const game = run(GAME, [], { env: { ZONETICK_LISTEN: port } });
    t.after(() => game.stop());
    await v.says("header", /live\.ztk .* Live/);
    await v.says(".stats tbody", /solve_island/);
    assert.equal(await viewer.stop("SIGTERM"), 0);
  });
  assert.ok(infoOf("live.ztk").complete);
});

test("view FILE follows a file that grows", async (t) => {
  const whole = readFileSync(writeFixture("scene"));
  const path = join(FOLDER, "growing.ztk");
  writeFileSync(path, whole.subarray(0, whole.length >> 1));
  const viewer = await view(path);
  t.after(() => viewer.stop());
  await Viewer.drive(browser, viewer.address, async (v) => {
    await v.says("header", /cut short/);
    appendFileSync(path, whole.subarray(whole.length >> 1));
    await v.says("header", /200,400 zones · 3 threads · 100 frames 1,234 events lost/);
    await v.says(".stats tbody", /grain 199,999/);
  });
});

test("a program serves its own history", async (t) => {
  const program = await serve(join(BUILD, "examples/embedded"), []);
  t.after(() => program.stop());
  await Viewer.drive(browser, program.address, async (v) => {
    await v.says("header", /embedded .* Live/);
    await v.says(".label .name", /service/);
    await v.says(".stats tbody", /longest_chain [\d,]+ /);
  });
});

test("that history is bounded, and the program ends by itself", async (t) => {
  const program = await serve(join(BUILD, "viewer/bounded"), []);
  t.after(() => program.stop());
  await eventually(async () => {
    program.child.stdin.write("\n");
    const trace = (await (await fetch(`${program.address}api/trace?sites=0`)).json()) as Trace;
    assert.ok(trace.from > 0 && trace.zones > 0 && trace.bytes < 512 << 10, JSON.stringify(trace));
  });
  program.child.stdin.end();
  await eventually(() => assert.equal(program.child.exitCode, 0));
});
