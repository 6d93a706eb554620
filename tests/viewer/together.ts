// Locks, memory and fibers, as real programs record them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { BUILD, eventually, launchBrowser, ZONETICK } from "./harness";
import { FOLDER, view, Viewer } from "./scene";

const browser = await launchBrowser();
after(() => browser.close());

// ASan would move a fiber's locals to a stack that ends with the thread on which the fiber first ran.
const env = { ...process.env, ASAN_OPTIONS: "detect_stack_use_after_return=0" };

function check(name: string, scene: string, hash: string, steps: (viewer: Viewer) => Promise<void>): void {
  test(name, async () => {
    const path = join(FOLDER, `${scene}.ztk`);
    execFileSync(ZONETICK, ["record", "-f", "-o", path, "--", join(BUILD, "tests/subject"), scene], {
      stdio: "pipe",
      env,
    });
    const server = await view(path);
    try {
      await Viewer.drive(browser, `${server.address}#${hash}`, steps);
    } finally {
      await server.stop();
    }
  });
}

check("the locks panel tells who blocked whom", "c_locks", "panel=locks", async (v) => {
  await v.says(".totals tbody tr", /left 2 /);
  await v.says(".totals tbody tr", /table 3 /);
  await v.page.locator(".totals").getByText("left", { exact: true }).click();
  await v.says(".blocking tbody tr", /left subject holding waiter wanting \d/);
  await v.page.locator(".totals").getByText("our own", { exact: true }).click();
  await v.says(".panel p", /No wait is listed for this lock/);
  await v.press("Memory", "tab");
  await v.says(".empty", /ZTK_ALLOC/);
});

check("the locks panel names a deadlock's cycle", "deadlock", "panel=locks", async (v) => {
  await v.says(".deadlocks tbody tr", /backwards left forwards/);
  await v.says(".deadlocks tbody tr", /forwards right backwards/);
});

check("the memory panel gives peaks and leaks", "memory", "panel=memory", async (v) => {
  await v.says(".totals tbody tr", /^default 3 2 1\.46 KiB 300 B 1\.17 KiB .* arena 11 10 84 B 4 B 80 B /);
  await v.says(".blocks tbody tr", /^default \(no zone\) 1 300 B .* arena .* 1 4 B /);
  await v.press("Locks", "tab");
  await v.says(".empty", /ZTK_LOCKABLE/);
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
  await v.says("td.name", /^leg journey$/);
});
