// Long names, many sites, spans, and a small window.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { duration } from "../../viewer/src/format";
import { eventually, launchBrowser, settled } from "./harness";
import { FOLDER, MS, statsOf, Viewer, writeCase, writeFixture } from "./scene";

const browser = await launchBrowser();
after(() => browser.close());

/** Of each element, the characters that are not cut off. */
function inSight(v: Viewer, selector: string): Promise<string[]> {
  return v.page.locator(selector).evaluateAll((elements) =>
    elements.map((element) => {
      let seen = "";
      const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      for (let node = texts.nextNode(); node; node = texts.nextNode()) {
        const right = Math.min(
          element.getBoundingClientRect().right,
          node.parentElement?.getBoundingClientRect().right ?? 0,
        );
        const range = document.createRange();
        for (const [i, character] of (node.textContent ?? "").split("").entries()) {
          range.setStart(node, i);
          range.setEnd(node, i + 1);
          if (range.getBoundingClientRect().right <= right + 0.5) seen += character;
        }
        seen += " ";
      }
      return seen.trim();
    }),
  );
}

test("long names keep the part that differs, and show whole on hover", () => {
  const path = writeCase("names");
  const names = statsOf("zones", path).rows.map(({ name }) => name);
  return Viewer.show(browser, [path], "", async (v) => {
    await settled(v.page);
    const drawn = await v.page.evaluate(async () => {
      const texts = new Set<string>();
      CanvasRenderingContext2D.prototype.fillText = (text) => void texts.add(text);
      dispatchEvent(new KeyboardEvent("keydown", { key: "0" }));
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      return [...texts];
    });
    await v.says(".rows td.name", /insert/);
    for (const shown of [drawn, await inSight(v, ".rows td.name")])
      for (const method of ["insert", "evict", "lookup"])
        for (const key of ["int", "Handle"])
          assert.equal(
            shown.filter((text) => new RegExp(`${method}.*\\b${key}`).test(text.replace(/pair<.*/, ""))).length,
            1,
            shown.join("\n"),
          );
    assert.deepEqual(
      (await inSight(v, ".label .name")).map((text) => text.slice(-9)),
      ["thread #0", "thread #1", "thread #2"],
    );
    assert.deepEqual(
      (
        await v.page.locator(".rows td.name").evaluateAll((cells) => cells.map((cell) => cell.getAttribute("title")))
      ).sort(),
      [...names].sort(),
    );
    await v.hover(
      "engine",
      5 * MS,
      0,
      /^void engine::render::detail::ResourceCache<K, V>::insert\(\) \[with K = int; V = float\] Time/,
    );
  });
});

test("names that differ in the last digit of a number keep it in a narrow window", () => {
  const name = (number: number) =>
    `boost::asio::service<std::allocator<Handler${number}>>::async_receive_complete(int)`;
  const events = [15763, 15764].map((each) => ({ name: name(each), ph: "X", ts: each, dur: 1, pid: 1, tid: 1 }));
  writeFileSync(join(FOLDER, "numbered.json"), JSON.stringify(events));
  return Viewer.show(browser, ["numbered.json"], "", async (v) => {
    await v.page.setViewportSize({ width: 900, height: 800 });
    await eventually(async () => assert.match((await inSight(v, ".rows td.name")).join(), /15763>.*15764>/));
  });
});

test("the slowest header is two clicks away, and leads to its span", () => {
  const path = writeCase("headers");
  const [slowest] = statsOf("spans", path, "--by", "text", "--sort", "max_ns").rows as unknown as {
    text: string;
    max_ns: number;
  }[];
  return Viewer.show(browser, [path], "", async (v) => {
    await v.press("Spans");
    await v.page.locator(".rows").getByText("Source").click();
    await v.says(".figures", /Span Source Count 300 /);
    await v.says(".instances tbody", new RegExp(`^${duration(slowest.max_ns)} 2\\.000000 s clang ${slowest.text} `));
    await v.press("Go to slowest");
    await v.press("Zone", "tab");
    await v.says(".about", new RegExp(`Time ${duration(slowest.max_ns)} .* Text ${slowest.text}`));
    await v.press("Find zone", "tab");
    await v.page.getByLabel("Find a zone").fill("back");
    await v.says(".instances tbody", /^100 ms 100 ms .* main\.cpp$/);
  });
});

test("a table of 20,000 sites scrolls to its end with few rows on the page, keeps its place, and is filtered by the server", () => {
  const path = writeCase("sites");
  const { rows } = statsOf("zones", path, "--sort", "self_ns");
  return Viewer.show(browser, [path], "", async (v) => {
    await v.says(".rows tbody", new RegExp(`^${rows[0].name} `));
    await eventually(async () => {
      await v.page.locator(".main.scroll").evaluate((list) => list.scrollTo(0, list.scrollHeight));
      assert.match(await v.textOf(".rows td.name"), new RegExp(`${rows[19999].name}$`));
    });
    assert.ok((await v.page.locator(".rows tr").count()) < 100);
    await v.press("Zone", "tab");
    await v.press("Statistics", "tab");
    await v.says(".rows td.name", new RegExp(`${rows[19999].name}$`));
    await v.page.getByLabel("Filter by name").fill("task 7.");
    await v.says(".rows tbody", /^task 7\. 1 1\.01 µs [^k]*$/);
    await v.press("Find zone", "tab");
    await v.says(".matches", /and 19,800 more/);
    await v.page.getByLabel("Find a zone").fill("task 3.");
    await v.says(".figures", /Zone task 3\. Count 1 /);
  });
});

test("the worst frame is the tallest, however far over the target others are", () =>
  Viewer.show(browser, [writeCase("fiber")], "", async (v) => {
    const heights = [];
    for (const time of [5, 460, 60, 250]) {
      const [x] = await v.point("main", time * MS, 0);
      heights.push(
        await v.page.locator(".overview canvas").evaluate((canvas: HTMLCanvasElement, at) => {
          const column =
            canvas.getContext("2d")?.getImageData(at - canvas.getBoundingClientRect().x, 0, 1, 42).data ?? [];
          return [...column].filter((alpha, i) => i % 4 === 3 && alpha > 150).length;
        }, x),
      );
    }
    assert.ok(
      heights.every((height, i, all) => height > (i ? all[i - 1] : 0)),
      heights.join(),
    );
  }));

test("nothing is cut off at 900 pixels", () =>
  Viewer.show(browser, [writeFixture("reports")], `zone=1,0,${10 * MS}`, async (v) => {
    await v.page.setViewportSize({ width: 900, height: 700 });
    await settled(v.page);
    const tabs = await v.page.getByRole("tab").allInnerTexts();
    assert.ok(tabs.length >= 14);
    for (const tab of tabs) {
      await v.press(tab, "tab");
      await v.says(".panel", /^(?!.*Loading…).+/);
      await settled(v.page);
      // What lies in something that scrolls can be reached, if that can.
      const cut = await v.page
        .locator(":is(header, .dock) :is(button, input, select, label, h1, h2, .column, .scroll)")
        .evaluateAll((all) =>
          all.flatMap((each) => {
            const [box, room] = [each, each.parentElement?.closest(".column, nav, header") ?? document.body].map(
              (one) => one.getBoundingClientRect(),
            );
            const scrolls = each.parentElement?.closest(".scroll table, .boxes");
            return !scrolls && (box.right > Math.min(room.right, innerWidth) + 1 || box.left < -1)
              ? [each.textContent]
              : [];
          }),
        );
      assert.deepEqual(cut, [], tab);
    }
  }));
