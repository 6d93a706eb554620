// Measures the viewer, and prints a line of a name and a number for each figure. bench/parts/viewer.sh runs it.
//
//   node BUILD/viewer/bench.mjs page TRACE      the first picture and drawing, in Chromium at 1920 × 1080
//   node BUILD/viewer/bench.mjs answers TRACE   the server alone
//   node BUILD/viewer/bench.mjs live            the delay under record --view
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import { BUILD, launchBrowser, type Running, serve, settled, ZONETICK } from "../tests/viewer/harness";

const WIDTH = 1732;
const SAMPLES = 100;
const OPENINGS = 5;

interface Outline {
  from: number;
  to: number;
  has: { locks: boolean; memory: boolean };
  plots: unknown[];
  tracks: { id: number }[];
}

let seed = 1;

function chance(): number {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

function report(name: string, ms: number[]): void {
  ms.sort((a, b) => a - b);
  for (const [figure, share] of Object.entries({ median: 0.5, p95: 0.95, most: 1 }))
    console.log(`${name}.${figure} ${ms[Math.ceil(ms.length * share) - 1].toFixed(2)}`);
}

async function stop(server: Running): Promise<void> {
  const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.child.pid ?? 0}/status`, "utf8"))?.[1];
  console.log(`memory ${(Number(peak) / 1024).toFixed(1)}`);
  await server.stop();
}

async function timed(address: string, questions: string[]): Promise<number> {
  const start = performance.now();
  await Promise.all(
    questions.map(async (question) => {
      const response = await fetch(`${address}api/${question}`);
      if (!response.ok) throw new Error(await response.text());
      await response.arrayBuffer();
    }),
  );
  return performance.now() - start;
}

/** The rest of each question that the page asks for one tile, with all rows in sight. */
async function tileQuestions(address: string, trace: Outline): Promise<string[]> {
  const list = (ids: number[]) => ids.slice(0, 64).join();
  const questions = [
    `spans?tracks=${list(trace.tracks.map((track) => track.id))}`,
    `marks?plots=${trace.plots.length}`,
  ];
  if (!trace.has.locks && !trace.has.memory) return questions;
  console.log(`replay ${(await timed(address, ["replay"])).toFixed(0)}`);
  const { rows } = (await (await fetch(`${address}api/replay`)).json()) as { rows: { lanes: { track: number }[] }[] };
  const lanes = rows.flatMap((row) => row.lanes.map((lane) => lane.track));
  return [
    ...questions,
    trace.has.locks ? `spans?in=replay&tracks=${list(lanes)}` : `marks?in=replay&plots=${rows.length}`,
  ];
}

/** At widths spread evenly on a log scale, with nothing cached. */
async function measureAnswers(path: string): Promise<void> {
  const server = await serve(ZONETICK, ["view", "--no-open", path]);
  const { address } = server;
  const trace = (await (await fetch(`${address}api/trace?sites=0`)).json()) as Outline;
  const forTile = await tileQuestions(address, trace);
  const [viewports, statistics]: number[][] = [[], []];
  for (let i = 0; i < SAMPLES; i++) {
    const width = 100 * ((trace.to - trace.from) / 100) ** (i / (SAMPLES - 1));
    const from = trace.from + chance() * (trace.to - trace.from - width);
    const grain = 2 ** Math.max(0, Math.ceil(Math.log2(width / WIDTH)));
    const questions = [];
    for (let at = Math.floor(from / (512 * grain)) * 512 * grain; at <= from + width; at += 512 * grain) {
      const tile = `from=${at}&to=${at + 512 * grain}&grain=${grain}`;
      questions.push(...forTile.map((question) => `${question}&${tile}`));
    }
    viewports.push(await timed(address, questions));
    const ends = [chance(), chance()].sort((a, b) => a - b).map((share) => Math.round(trace.to * share));
    statistics.push(await timed(address, [`stats?from=${ends[0]}&to=${ends[1]}&limit=500`]));
  }
  report("viewport", viewports);
  report("statistics", statistics);
  await stop(server);
}

/** From Chromium's own trace, which tells the time that script ran from the time that it waited for a core. */
async function measureDrawing(browser: Browser, page: Page): Promise<void> {
  await browser.startTracing(page, { categories: ["devtools.timeline"] });
  for (const key of ["w", "d", "w", "a", "w", "d", "s"]) await page.keyboard.press(key, { delay: 1200 });
  const { traceEvents } = JSON.parse((await browser.stopTracing()).toString()) as {
    traceEvents: { name: string; ts: number; dur?: number; tdur?: number }[];
  };
  const frames = [{ wall: 0, processor: 0 }];
  for (const { name, dur = 0, tdur = 0 } of traceEvents.sort((a, b) => a.ts - b.ts)) {
    const frame = frames[frames.length - 1];
    if (name === "FireAnimationFrame") [frame.wall, frame.processor] = [frame.wall + dur, frame.processor + tdur];
    else if (name === "PrePaint" && frame.wall) frames.push({ wall: 0, processor: 0 });
  }
  frames.pop();
  report(
    "frame",
    frames.map((frame) => frame.processor / 1000),
  );
  report(
    "elapsed",
    frames.map((frame) => frame.wall / 1000),
  );
}

/** The time that the page takes, layout included, to follow each step of a scroll through the statistics. */
async function measureScrolling(page: Page): Promise<void> {
  const steps = await page.locator(".main.scroll").evaluate(async (list) => {
    const ms = [];
    for (let step = 1; step <= 200; step++) {
      await new Promise(requestAnimationFrame);
      const start = performance.now();
      list.scrollBy(0, 220);
      list.dispatchEvent(new Event("scroll"));
      await new Promise((resolve) => queueMicrotask(() => resolve(list.scrollHeight)));
      ms.push(performance.now() - start);
    }
    return ms;
  });
  report("scroll", steps);
}

async function measurePage(path: string): Promise<void> {
  const browser = await launchBrowser();
  const openings = [];
  for (let i = 1; i <= OPENINGS; i++) {
    const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
    // A new tab's own start is no part of the viewer's.
    await page.setContent("<p>zonetick</p>");
    await sleep(1000);
    const start = performance.now();
    const server = await serve(ZONETICK, ["view", "--no-open", path]);
    await page.goto(server.address);
    await settled(page);
    openings.push(performance.now() - start);
    if (i === OPENINGS) {
      await page.mouse.move(900, 300);
      await measureDrawing(browser, page);
      await measureScrolling(page);
    }
    await page.close();
    await server.stop();
  }
  report("picture", openings);
  await browser.close();
}

/** From giving the game a line to log, until the server answers with the message. */
async function measureDelay(): Promise<void> {
  const path = join(tmpdir(), `zonetick-bench-${process.pid}.ztk`);
  const recorder = await serve(ZONETICK, [
    "record",
    "--view",
    "--no-open",
    "-o",
    path,
    "--",
    join(BUILD, "viewer/game"),
  ]);
  const delays = [];
  for (let i = 0, known = ""; i < 30; i++) {
    await sleep(50 + 50 * chance());
    const start = performance.now();
    recorder.child.stdin.write(`probe ${i}.\n`);
    for (let seen = false; !seen;) {
      const news = (await (await fetch(`${recorder.address}api/news?known=${known}`)).json()) as { digest: string };
      known = news.digest;
      await (await fetch(`${recorder.address}api/trace?sites=0`)).text();
      const found = await fetch(
        `${recorder.address}api/messages?from=0&to=${2 ** 53}&last=1&limit=1&filter=probe ${i}.`,
      );
      seen = (await found.text()).includes("probe");
    }
    delays.push(performance.now() - start);
  }
  report("delay", delays);
  await recorder.stop();
  rmSync(path);
}

const [mode, path] = process.argv.slice(2);
await (mode === "page" ? measurePage(path) : mode === "answers" ? measureAnswers(path) : measureDelay());
