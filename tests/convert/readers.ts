// Gives an export to the program that it is for, in the Chromium that is on PATH or named by CHROMIUM, and prints what
// that program made of it. It is bundled and run in the folder where package.json was installed.
//
//   readers.mjs speedscope FILE    the profiles, as speedscope saves them again
//   readers.mjs devtools FILE      each thread's tree of slices, from the trace engine of Chrome's DevTools
import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, type Page } from "playwright-core";

const HERE = dirname(fileURLToPath(import.meta.url));

/** Only so that a broken test ends. */
const PATIENCE_MS = 120_000;

async function speedscope(page: Page, file: string): Promise<string> {
  const refusal = new Promise<never>((_, reject) => page.on("dialog", (dialog) => reject(new Error(dialog.message()))));
  await page.goto(pathToFileURL(join(HERE, "node_modules/speedscope/dist/release/index.html")).href);
  await page.locator("input[type=file]").first().setInputFiles(file);
  const [download] = await Promise.race([
    refusal,
    Promise.all([page.waitForEvent("download"), page.getByText("Export").click()]),
  ]);
  return readFileSync(await download.path(), "utf8");
}

interface TreeNode {
  entry: { name: string; dur?: number };
  selfTime?: number;
  children: TreeNode[];
}

interface Thread {
  name: string | null;
  tree?: { roots: Set<TreeNode> };
}

interface Model {
  parse: (events: unknown[]) => Promise<void>;
  parsedTrace: () => { data: { Renderer: { processes: Map<number, { threads: Map<number, Thread> }> } } };
}

declare const engine: { TraceModel: { Model: { createWithAllHandlers: () => Model } } };

async function devtools(page: Page, file: string): Promise<string> {
  await page.addScriptTag({ path: join(HERE, "engine.js") });
  return page.evaluate(
    async (json) => {
      const model = engine.TraceModel.Model.createWithAllHandlers();
      await model.parse((JSON.parse(json) as { traceEvents: unknown[] }).traceEvents);
      const rows: unknown[] = [];
      const walk = (node: TreeNode, thread: string | null, parent: string | null) => {
        rows.push({ thread, parent, name: node.entry.name, ns: Math.round((node.entry.dur ?? 0) * 1000) });
        for (const child of node.children) walk(child, thread, node.entry.name);
      };
      for (const process of model.parsedTrace().data.Renderer.processes.values()) {
        for (const thread of process.threads.values())
          thread.tree?.roots.forEach((root) => walk(root, thread.name, null));
      }
      return JSON.stringify({ rows });
    },
    readFileSync(file, "utf8"),
  );
}

const [reader, file] = process.argv.slice(2);
const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader", "--disable-quic"] });
try {
  const page = await browser.newPage({ offline: true, viewport: { width: 800, height: 300 } });
  page.setDefaultTimeout(PATIENCE_MS);
  console.log(await (reader === "speedscope" ? speedscope : devtools)(page, resolve(file)));
} finally {
  await browser.close();
}
