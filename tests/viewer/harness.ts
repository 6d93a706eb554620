// Runs the real programs, and drives the page in the Chromium that is on PATH or named by CHROMIUM.
// BROWSER_KIND=firefox takes Firefox, or FIREFOX, instead; and BROWSER_KIND=dense doubles the density of pixels.
import assert from "node:assert/strict";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Browser, chromium, firefox, type Page } from "playwright-core";

/** The bundled script lies in the build folder's viewer/. */
export const BUILD = join(dirname(fileURLToPath(import.meta.url)), "..");
export const ZONETICK = join(BUILD, "zonetick");

export const IN_FIREFOX = process.env.BROWSER_KIND === "firefox";
export const DENSITY = process.env.BROWSER_KIND === "dense" ? 2 : 1;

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

export async function freePort(): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return String(port);
}

/** A thread that is answering runs or waits for a core, and all others sleep but for moments. */
export function busyThreads({ child }: Running): number {
  const tasks = `/proc/${child.pid ?? 0}/task`;
  return readdirSync(tasks).filter((id) => readFileSync(`${tasks}/${id}/stat`, "utf8").includes(") R ")).length;
}

function findBrowser(variable: string, ...names: string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env[variable] ?? candidates.find((path) => existsSync(path));
  assert.ok(found, `${names[0]} is not on PATH; install it, or set ${variable} to its path`);
  return found;
}

export function launchBrowser(): Promise<Browser> {
  // That channel speaks WebDriver BiDi, and so needs no build of Playwright's own.
  if (IN_FIREFOX)
    return firefox.launch({ channel: "moz-firefox", executablePath: findBrowser("FIREFOX", "firefox-esr", "firefox") });
  const executablePath = findBrowser("CHROMIUM", "chromium", "chromium-browser", "google-chrome");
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
