// Waits on the timeline, who ended them, and the critical path of the selection.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { duration } from "../../viewer/src/format";
import { BUILD, eventually, launchBrowser } from "./harness";
import { command, statsOf, Viewer } from "./scene";

const browser = await launchBrowser();
after(() => browser.close());

command("record", "--waits", "-o", "waits.ztk", "--", join(BUILD, "tests/waiting_marked"), "pipeline");

/** The middle of the zone of that name on that thread. */
function middleOf(name: string, thread: string): number {
  const statement = `SELECT begin_ns + duration_ns / 2 FROM zones WHERE name = '${name}' AND thread = '${thread}'`;
  return Number(command("sql", "waits.ztk", "--csv", statement).split("\n")[1]);
}

test("a wait says what it was on, who ended it, and where it was called", () =>
  Viewer.show(browser, ["waits.ztk"], "", async (v) => {
    await v.click("main", middleOf("(waiting in sem_wait)", "main"), 1);
    await v.says(".zone", /On 0x[0-9a-f]+ .*scene_pipeline .*Ended by stage 2/);
    await v.click("main", middleOf("result", "main"), 0);
    await v.press("Explain");
    await v.says(".explain .waits", /sem_wait 0x\S+ stage 2/);
    await v.press("Waits", "tab");
    await v.page.getByLabel("Group by").selectOption("stack");
    await v.says(".panel.waits", /be_a_stage .*Who ended the waits/);
  }));

test("the critical path of the selected zone is listed and drawn", () =>
  Viewer.show(browser, ["waits.ztk"], "panel=critical-path", async (v) => {
    await v.click("main", middleOf("result", "main"), 0);
    const [longest] = statsOf("critical-path", "waits.ztk", "--zone", "result").rows;
    await v.says(".critical-path", `selected result waited for`);
    await v.says(".critical-path", `${longest.thread ?? ""} ${longest.process ?? ""} ${duration(longest.total_ns)}`);
    const isOnPath = async (thread: string, time: number) => {
      const [x, y] = await v.point(thread, time, 0);
      const column = await Promise.all([-13, -12, -11, -10].map((up) => v.pixel([x, y + up])));
      return column.some(([red, green, , alpha]) => alpha === 255 && red > green + 80);
    };
    const time = middleOf("stage", "stage 1");
    await eventually(async () => assert.ok(await isOnPath("stage 1", time)));
    assert.ok(!(await isOnPath("stage 0", time)) && !(await isOnPath("decoy", time)));
  }));
