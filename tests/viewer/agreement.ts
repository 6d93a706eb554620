// The command, the server and SQL give one answer, and the page's types are true of what the server sends.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import typescript from "typescript";
import type { Omission, Trace } from "../../viewer/src/api";
import { CellKind, TRACK_FRAMES, TRACK_PROCESS } from "../../viewer/src/declared";
import type { SentTable } from "../../viewer/src/tables";
import { BUILD, ZONETICK } from "./harness";
import { FOLDER, MS, record, view, writeFixture } from "./scene";

const SOURCE = process.argv[2];
const ROUNDS = Number(process.env.ROUNDS ?? 4);
const GROUPS = ["thread", "parent", "text", "stack", "line", "address"];

type Members = Record<string, unknown>;
type Printed = Members & { rows: Members[]; omissions: Omission[] };

let seed = Number(process.env.SEED ?? 1);

function below(limit: number): number {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return Math.floor((seed / 2 ** 32) * limit);
}

function anyOf<T>(list: T[]): T {
  return list[below(list.length)];
}

/** Null if the command refuses. */
function command(...args: string[]): Printed | null {
  const { status, stdout, stderr } = spawnSync(ZONETICK, [...args, "--json"], { encoding: "utf8" });
  assert.ok(status === 0 || status === 2, stderr);
  return status === 0 ? (JSON.parse(stdout) as Printed) : null;
}

/** The server's rows as the command would print them, with the columns that the command's row has. */
function asPrinted({ columns, rows }: SentTable, trace: Trace, keys: string[]): Members[] {
  return rows.map((row) => {
    const values: Members = {};
    columns.forEach(({ key, kind }, i) => {
      const sent = row[i];
      const cell = sent !== null && typeof sent === "object" ? sent : { value: sent };
      values[`${key}_id`] ??= trace.tracks.find(({ id }) => id === cell.track)?.systemId ?? null;
      values[key] = cell.value;
      if (kind !== CellKind.Stack) return;
      values.stack_id = cell.value === 0 ? null : cell.value;
      values.stack = cell.value === 0 ? null : cell.frames?.map(({ name }) => name).join(" <- ");
    });
    return Object.fromEntries(keys.map((key) => [key, values[key]]));
  });
}

async function compareServer(address: string, trace: Trace, asked: Members, printed: Printed | null): Promise<void> {
  const response = await fetch(
    `${address}api/stats?${new URLSearchParams(asked as Record<string, string>).toString()}`,
  );
  assert.equal(response.status, printed ? 200 : 400);
  if (!printed) return;
  const sent = (await response.json()) as Members;
  // The page has the frames in its cells, and the modules that lack names in its notes.
  for (const [key, value] of Object.entries(printed).filter(([key]) => key !== "stack_frames" && key !== "unnamed")) {
    const [, name, part] = /^(.*?)(?:_(not_shown|remainder))?$/.exec(key) ?? [];
    const table = sent[name] as SentTable;
    if (part) assert.deepEqual(part === "remainder" ? table.remainder : table.notShown, value, key);
    else if (!Array.isArray(value) || key === "omissions") assert.deepEqual(sent[key], value, key);
    else assert.deepEqual(asPrinted(table, trace, Object.keys((value as Members[]).at(0) ?? {})), value, key);
  }
}

function compareSql(path: string, of: string, given: string, printed: Printed | null): void {
  const statement = `SELECT * FROM stats_${of.replaceAll("-", "_")}(${given})`;
  if (!printed) {
    assert.equal(spawnSync(ZONETICK, ["sql", path, statement]).status, 3);
    return;
  }
  const answer = command("sql", path, statement);
  const asNumber = (value: unknown) => (typeof value === "boolean" ? Number(value) : value);
  const inSql = (rows: object[]) =>
    rows.map((row) => Object.entries(row).map(([key, value]) => [key, asNumber(value)]));
  assert.deepEqual(inSql(answer?.rows ?? [{}]), inSql(printed.rows));
  // SQL has no further tables, which is where rows are cut, and where memory has its stacks.
  const ofFurther = ["rows_not_shown", ...(of === "memory" ? ["unnamed_addresses"] : [])];
  for (const { kind, count } of printed.omissions.filter((each) => !ofFurther.includes(each.kind)))
    assert.ok(
      answer?.omissions.some((each) => each.kind === kind && each.count >= count),
      kind,
    );
  // This one adds nothing to the account of its range.
  if (of === "locks")
    assert.deepEqual(
      inSql(command("sql", path, `SELECT * FROM omissions(${given})`)?.rows ?? [{}]),
      inSql(printed.omissions),
    );
}

/** The first round is of the whole trace. Gives the main table's number of rows. */
async function compare(path: string, address: string, trace: Trace, of: string, round: number): Promise<number> {
  const moments = [0, 1].map(() => trace.from + below(trace.to - trace.from + 1)).sort((a, b) => a - b);
  const [from, to] = round ? [moments[0], moments[1] + 1] : [0, trace.to + 1];
  const threads = trace.tracks.filter(({ kind, name }) => name && kind !== TRACK_FRAMES && kind !== TRACK_PROCESS);
  const thread = round && below(2) ? anyOf(threads).name : "";
  const exact = below(2) ? 1 : "";
  const tracks = threads.flatMap(({ id, name }) => (name === thread ? [id] : [])).join();
  const ask = async (options: Members) => {
    const flags = Object.entries({ of, from: `${from}ns`, to: `${to}ns`, thread, exact, ...options });
    const words = flags.flatMap(([name, value]) =>
      value === "" ? [] : value === 1 ? [`--${name}`] : [`--${name}`, value],
    );
    try {
      const printed = command("stats", path, ...words.map(String));
      await compareServer(address, trace, { of, from, to, tracks, exact, ...options }, printed);
      if (!Object.keys(options).length)
        compareSql(path, of, `${from}, ${to}, ${thread ? `'${thread}'` : "NULL"}, ${Number(exact)}`, printed);
      return printed;
    } catch (cause) {
      throw new Error(`stats ${path} ${words.join(" ")}: ${String(cause)}`, { cause });
    }
  };
  const rows = (await ask({}))?.rows ?? [];
  const sort = anyOf(Object.keys(rows.at(0) ?? { "": 0 }));
  await ask({ sort, reverse: below(2) ? 1 : "", limit: String(below(3)), name: anyOf(["", "", "a", "E"]) });
  await ask({ by: anyOf(GROUPS), limit: "50" });
  return rows.length;
}

test(`every report is the same from the command, the server and SQL, with seed ${seed}`, async (t) => {
  const rowsSeen = new Map<string, number>();
  const stored = join(SOURCE, "tests/formats/v1-kinds.ztk");
  for (const path of [
    ...["scene", "across", "reports"].map((name) => writeFixture(name)),
    stored,
    record("locks.ztk", [], "c_locks"),
  ]) {
    const server = await view(path);
    t.after(() => server.stop());
    const trace = (await (await fetch(`${server.address}api/trace?sites=0`)).json()) as Trace;
    for (const { name } of trace.reports) {
      for (let round = 0; round < (trace.has[name] ? ROUNDS : 1); round++)
        rowsSeen.set(name, (rowsSeen.get(name) ?? 0) + (await compare(path, server.address, trace, name, round)));
    }
  }
  assert.ok(rowsSeen.size >= 12);
  for (const [name, rows] of rowsSeen) assert.ok(rows > 0, `none of the traces has a row of ${name}`);
});

test("the page's constants and tables are those that C declares", () => {
  assert.equal(
    readFileSync(join(SOURCE, "viewer/src/declared.ts"), "utf8"),
    execFileSync(join(BUILD, "viewer/declarations"), { encoding: "utf8" }),
  );
});

test("each of the server's other answers has the type that the page gives it", async (t) => {
  const servers = {
    scene: await view(writeFixture("scene")),
    across: await view(writeFixture("across")),
    reports: await view(writeFixture("reports")),
    compared: await view(writeFixture("run", "2000"), "--vs", writeFixture("run", "3000")),
  };
  t.after(() => Promise.all(Object.values(servers).map((server) => server.stop())));
  const all = `from=0&to=${2000 * MS}`;
  const draw = `track=1&depth=0&begin=${10 * MS}`;
  const scene = (await (await fetch(`${servers.scene.address}api/trace?sites=0`)).json()) as Trace;
  const site = (name: string) => `site=${scene.sites.find((each) => each.name === name)?.id ?? -1}`;
  const questions = {
    scene: [
      "activity?parts=2",
      "check",
      "news",
      `source?${site("render")}`,
      `durations?${all}&${site("render")}`,
      `slowest?${all}&${site("render")}&least=0&most=${MS * MS}&limit=1`,
      `tree?${all}&up=0`,
      `messages?${all}&last=0&limit=1`,
      `explain?${all}&${site("tick")}&slow=0`,
      "zone?track=1&depth=0&begin=0",
      "sql?statement=SELECT+1,0.5,NULL,'a'",
    ],
    across: ["trace?sites=0", "replay", `ties?track=2&depth=0&begin=${80 * MS}`],
    reports: [
      `zone?${draw}`,
      `ties?${draw}`,
      `firings?${all}&site=0&limit=1`,
      `sampleTree?${all}&inside=0&up=0`,
      "crashes",
      "replay",
      `code?${all}&inside=0&function=app%2B0x10&module=app`,
    ],
    compared: ["diff", "diffDurations?row=0"],
  };
  const lines = [`import type { Answers } from ${JSON.stringify(join(SOURCE, "viewer/src/api"))};`];
  for (const name of Object.keys(servers) as (keyof typeof servers)[]) {
    for (const question of questions[name]) {
      const answer = await (await fetch(`${servers[name].address}api/${question}`)).text();
      assert.ok(answer.length > 20, question);
      lines.push(`(${answer}) satisfies Answers["${question.split("?")[0]}"];`);
    }
  }
  const path = join(FOLDER, "answers.ts");
  writeFileSync(path, lines.join("\n"));
  const program = typescript.createProgram([path], { strict: true, lib: ["lib.es5.d.ts"], types: [] });
  assert.deepEqual(
    typescript
      .getPreEmitDiagnostics(program, program.getSourceFile(path))
      .map(({ messageText }) => typescript.flattenDiagnosticMessageText(messageText, "\n")),
    [],
  );
});
