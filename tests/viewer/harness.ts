// Runs the real programs, and drives the page in the Chromium that is on PATH or named by CHROMIUM.
import assert from "node:assert/strict";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";

/** The bundled script lies in the build folder's viewer/. */
export const BUILD = join(dirname(fileURLToPath(import.meta.url)), "..");
export const ZONETICK = join(BUILD, "zonetick");

/** Only so that a broken test ends. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

export interface Running {
  address: string;
  child: ChildProcessWithoutNullStreams;
  output: () => string;
  /** Gives the exit status. */
  stop: (signal?: NodeJS.Signals) => Promise<number | null>;
}

const running = new Set<ChildProcessWithoutNullStreams>();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

export function run(
  program: string,
  args: string[],
  options: { cwd?: string; env?: Record<string, string> } = {},
): Running {
  const child = spawn(program, args, { cwd: options.cwd, env: { ...process.env, ...options.env } });
  const exited = once(child, "exit").then(() => running.delete(child));
  running.add(child);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data: Buffer) => (output += data.toString()));
  return {
    get address() {
      return /http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\//.exec(output)?.[0] ?? "";
    },
    child,
    output: () => output,
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      await exited;
      return child.exitCode;
    },
  };
}

/** Tries until the check throws no more. */
export async function eventually(check: () => unknown): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; ;) {
    try {
      await check();
      return;
    } catch (cause) {
      if (Date.now() > deadline) throw cause;
      await sleep(10);
    }
  }
}

export async function serve(...given: Parameters<typeof run>): Promise<Running> {
  const server = run(...given);
  await eventually(() => assert.ok(server.address, server.output()));
  return server;
}

/** A thread that is answering runs or waits for a core, and all others sleep but for moments. */
export function busyThreads({ child }: Running): number {
  const tasks = `/proc/${child.pid ?? 0}/task`;
  return readdirSync(tasks).filter((id) => readFileSync(`${tasks}/${id}/stat`, "utf8").includes(") R ")).length;
}

export function launchBrowser(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  assert.ok(executablePath, "Chromium is not on PATH; install it, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Until the page has drawn all that it asked for. */
export async function settled(page: Page): Promise<void> {
  await page.waitForFunction(
    () => document.querySelector(".tracks[aria-busy]") && !document.querySelector('[aria-busy="true"]'),
    null,
    { timeout: PATIENCE_MS },
  );
}
