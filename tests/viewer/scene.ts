// A folder with the fixture's traces, and a hand for the page that shows one.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import type { Browser, Page } from "playwright-core";
import type { Omission, ReportRows } from "../../viewer/src/api";
import { BUILD, DENSITY, eventually, IN_FIREFOX, type Running, serve, settled, ZONETICK } from "./harness";

export const MS = 1e6;
export const MARKUP = "<img src=x onerror=alert(1)>";

export const OUTSIDE = mkdtempSync(join(tmpdir(), "zonetick-viewer-"));
export const FOLDER = join(OUTSIDE, "work");
process.on("exit", () => rmSync(OUTSIDE, { recursive: true }));
mkdirSync(FOLDER);
writeFileSync(join(FOLDER, "render.c"), `void render(void)\n{\n    ZTK_FUNCTION(); // ${MARKUP}\n}\n`);
writeFileSync(join(OUTSIDE, "outside.c"), "one\ntwo\nthree\n");
symlinkSync("../outside.c", join(FOLDER, "link.c"));

function writeWith(program: string, words: string[]): string {
  const path = join(FOLDER, `${words.join("")}.ztk`);
  writeFileSync(path, execFileSync(join(BUILD, "viewer", program), words, { maxBuffer: 64 << 20 }));
  // Or the server would take it for one that may still grow, and change its mind in the middle of a test.
  utimesSync(path, 0, 0);
  return path;
}

export function writeFixture(...words: string[]): string {
  return writeWith("fixture", words);
}

export function writeCase(...words: string[]): string {
  return writeWith("cases", words);
}

export const SUBJECT = join(BUILD, "tests/subject");

/** Whatever becomes of the program. Gives the trace's path. */
export function record(name: string, options: string[], ...scene: string[]): string {
  const path = join(FOLDER, name);
  // ASan would move a fiber's locals to a stack that ends with the thread on which the fiber first ran.
  const env = { ...process.env, ASAN_OPTIONS: "detect_stack_use_after_return=0" };
  const { stderr } = spawnSync(ZONETICK, ["record", "-f", "-o", path, ...options, "--", SUBJECT, ...scene], {
    env,
    encoding: "utf8",
  });
  assert.match(stderr, /zonetick: recorded /);
  return path;
}

export function command(...args: string[]): string {
  return execFileSync(ZONETICK, args, { cwd: FOLDER, stdio: "pipe", encoding: "utf8", maxBuffer: 64 << 20 });
}

/** The rows of `zonetick stats`, or of another of its tables. */
export function statsOf<Name extends keyof ReportRows>(of: Name, ...args: string[]) {
  type Tables = { [Key in keyof ReportRows[Name]]: ReportRows[Name][Key][] };
  return JSON.parse(command("stats", "--json", "--of", of, ...args)) as Tables & { omissions: Omission[] };
}

/** It matches just these words. */
export function literally(words: string): string {
  return words.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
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
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, deviceScaleFactor: DENSITY });
    const viewer = new Viewer(await context.newPage());
    viewer.page.on("request", (request) => {
      const { protocol, origin } = new URL(request.url());
      if (protocol.startsWith("http") && origin !== new URL(address).origin) viewer.errors.push(request.url());
    });
    try {
      await viewer.page.goto(address);
      await steps(viewer);
      assert.deepEqual(viewer.errors, []);
    } finally {
      await context.close();
    }
  }

  /** The same, of a server of its own that is given these arguments. */
  static async show(
    browser: Browser,
    args: string[],
    hash: string,
    steps: (viewer: Viewer, server: Running) => Promise<void>,
  ): Promise<void> {
    const server = await view(...args);
    try {
      await Viewer.drive(browser, `${server.address}#${hash}`, (viewer) => steps(viewer, server));
    } finally {
      await server.stop();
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

  async textOf(selector: string): Promise<string> {
    const texts = await this.page.locator(selector).allInnerTexts();
    return texts
      .join(" ")
      .replace(/\u202f/g, "")
      .replace(/\s+/g, " ");
  }

  async says(selector: string, expected: RegExp | string): Promise<void> {
    const pattern = typeof expected === "string" ? new RegExp(literally(expected)) : expected;
    await eventually(async () => assert.match(await this.textOf(selector), pattern));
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

  async click(row: string, time: number, lane: number): Promise<void> {
    await this.page.mouse.click(...(await this.point(row, time, lane)));
  }

  async doubleClick(row: string, time: number, lane: number): Promise<void> {
    const [clientX, clientY] = await this.point(row, time, lane);
    await this.page.mouse.dblclick(clientX, clientY);
    // Its driver gives Firefox two single clicks.
    if (IN_FIREFOX)
      await this.page
        .locator(".tracks")
        .evaluate((canvas, at) => canvas.dispatchEvent(new MouseEvent("dblclick", at)), { clientX, clientY });
  }

  /** Waits until that field of the address starts with these numbers. */
  async holds(name: string, ...numbers: number[]): Promise<void> {
    await eventually(() =>
      assert.deepEqual(this.field(name)?.split(",").slice(0, numbers.length).map(Number), numbers),
    );
  }

  async pixel([x, y]: [number, number]): Promise<number[]> {
    return this.page.locator(".tracks").evaluate(
      (canvas: HTMLCanvasElement, at) => {
        const box = canvas.getBoundingClientRect();
        const [x, y] = [at.x - box.x, at.y - box.y].map((each) => each * devicePixelRatio);
        return [...(canvas.getContext("2d")?.getImageData(x, y, 1, 1).data ?? [])];
      },
      { x: Math.floor(x), y: Math.floor(y) },
    );
  }

  /** An emulated density scales the wheel's pixels down. */
  async wheel(pixels: number): Promise<void> {
    await this.page.mouse.wheel(0, pixels * DENSITY);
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
