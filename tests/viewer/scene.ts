// A folder with the fixture's traces, and a hand for the page that shows one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import type { Browser, Page } from "playwright-core";
import { BUILD, eventually, type Running, serve, settled, ZONETICK } from "./harness";

export const MS = 1e6;
export const MARKUP = "<img src=x onerror=alert(1)>";

export const OUTSIDE = mkdtempSync(join(tmpdir(), "zonetick-viewer-"));
export const FOLDER = join(OUTSIDE, "work");
process.on("exit", () => rmSync(OUTSIDE, { recursive: true }));
mkdirSync(FOLDER);
writeFileSync(join(FOLDER, "render.c"), `void render(void)\n{\n    ZTK_FUNCTION(); // ${MARKUP}\n}\n`);
writeFileSync(join(OUTSIDE, "outside.c"), "one\ntwo\nthree\n");
symlinkSync("../outside.c", join(FOLDER, "link.c"));

export function writeFixture(...words: string[]): string {
  const path = join(FOLDER, `${words.join("")}.ztk`);
  writeFileSync(path, execFileSync(join(BUILD, "viewer/fixture"), words));
  // Or the server would take it for one that may still grow, and change its mind in the middle of a test.
  utimesSync(path, 0, 0);
  return path;
}

export function view(...args: string[]): Promise<Running> {
  return serve(ZONETICK, ["view", "--no-open", ...args], { cwd: FOLDER });
}

export class Viewer {
  private readonly errors: string[] = [];

  private constructor(readonly page: Page) {
    page.on("pageerror", (error) => this.errors.push(error.message));
    page.on("dialog", () => this.errors.push("a trace's text ran as script"));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) this.errors.push(message.text());
    });
  }

  /** Also fails if the page throws, or asks any other server for anything. */
  static async drive(browser: Browser, address: string, steps: (viewer: Viewer) => Promise<void>): Promise<void> {
    const viewer = new Viewer(await browser.newPage({ viewport: { width: 1280, height: 800 } }));
    viewer.page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(address).origin) viewer.errors.push(request.url());
    });
    try {
      await viewer.page.goto(address);
      await steps(viewer);
      assert.deepEqual(viewer.errors, []);
    } finally {
      await viewer.page.close();
    }
  }

  field(name: string): string | null {
    return new URLSearchParams(new URL(this.page.url()).hash.slice(1)).get(name);
  }

  /** Waits until the address holds a view, or another pair of times, that passes the check. */
  async sees(check: (from: number, to: number) => boolean, name = "view"): Promise<[number, number]> {
    let [from, to] = [NaN, NaN];
    await eventually(() => {
      [from, to] = (this.field(name) ?? "").split(",").map(Number);
      assert.ok(check(from, to), `${name} is ${from} to ${to}`);
    });
    return [from, to];
  }

  private async textOf(selector: string): Promise<string> {
    const texts = await this.page.locator(selector).allInnerTexts();
    return texts
      .join(" ")
      .replace(/\u202f/g, "")
      .replace(/\s+/g, " ");
  }

  async says(selector: string, expected: RegExp): Promise<void> {
    await eventually(async () => assert.match(await this.textOf(selector), expected));
  }

  async box(selector: string) {
    const box = await this.page.locator(selector).first().boundingBox();
    assert.ok(box, selector);
    return box;
  }

  /** The point at a time, in a lane of a row. Lane -1 is that of its messages. */
  async point(row: string, time: number, lane: number): Promise<[number, number]> {
    await settled(this.page);
    const [from, to] = await this.sees((start, end) => start < end);
    const [tracks, label] = [await this.box(".tracks"), await this.box(`.label[title^="${row}"]`)];
    return [tracks.x + (tracks.width * (time - from)) / (to - from), label.y + (lane < 0 ? 4 : 16 + 17 * lane)];
  }

  async hover(row: string, time: number, lane: number, expected: RegExp): Promise<void> {
    await eventually(async () => {
      await this.page.mouse.move(...(await this.point(row, time, lane)));
      assert.match(await this.textOf(".tip"), expected);
    });
  }

  async pixel([x, y]: [number, number]): Promise<number[]> {
    return this.page.locator(".tracks").evaluate(
      (canvas: HTMLCanvasElement, at) => {
        const box = canvas.getBoundingClientRect();
        return [...(canvas.getContext("2d")?.getImageData(at.x - box.x, at.y - box.y, 1, 1).data ?? [])];
      },
      { x: Math.floor(x), y: Math.floor(y) },
    );
  }

  async drag(from: [number, number], to: [number, number]): Promise<void> {
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, { steps: 4 });
    await this.page.mouse.up();
  }

  async press(name: string, role: "button" | "tab" = "button"): Promise<void> {
    await this.page.getByRole(role, { name, exact: true }).click();
  }
}

export function near(value: number, expected: number, within: number): boolean {
  return Math.abs(value - expected) <= within;
}

/** Gives a function that declares a test of the served page, opened at a hash and fully drawn. */
export function checksOn(browser: Browser, server: Running) {
  return (name: string, hash: string, steps: (viewer: Viewer) => Promise<void>): void => {
    test(name, () =>
      Viewer.drive(browser, `${server.address}#${hash}`, async (viewer) => {
        await settled(viewer.page);
        await steps(viewer);
      }),
    );
  };
}
