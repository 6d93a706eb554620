// The command and its server, without a browser.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { busyThreads, eventually, type Running, serve, ZONETICK } from "./harness";
import { FOLDER, MS, OUTSIDE, view, writeFixture } from "./scene";

const scene = await view(writeFixture("scene"));
const { port, pathname: root } = new URL(scene.address);
after(() => stopCleanly(scene));

/** A sanitizer's finding shows in the exit status. */
async function stopCleanly(server: Running): Promise<void> {
  await eventually(() => assert.match(server.output(), /press Ctrl-C/));
  assert.equal(await server.stop("SIGINT"), 0, server.output());
}

function statusOf(path: string, headers: Record<string, string> = {}, method = "GET"): Promise<number | undefined> {
  return new Promise((resolve, reject) => {
    request({ host: "127.0.0.1", port, path, method, headers }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });
}

async function sourceOf(address: string, name: string): Promise<unknown> {
  const { sites } = (await (await fetch(`${address}api/trace?sites=0`)).json()) as {
    sites: { id: number; name: string }[];
  };
  return (await fetch(`${address}api/source?site=${sites.find((site) => site.name === name)?.id ?? -1}`)).json();
}

test("the first line is the address, whose page allows nothing from elsewhere", async () => {
  assert.equal(scene.output().split("\n")[0], scene.address);
  assert.match(
    (await fetch(scene.address)).headers.get("content-security-policy") ?? "",
    /^default-src 'none'; script-src 'self';/,
  );
});

test("it needs the token, its own host and its own origin", async () => {
  assert.equal(await statusOf(root, { Host: `localhost:${port}`, Origin: `http://localhost:${port}` }), 200);
  for (const path of ["/", "/api/trace?sites=0", `/${"0".repeat(32)}/`, root.slice(0, -2) + "/"])
    assert.equal(await statusOf(path), 403, path);
  for (const Host of ["other.test", "localhost.test", "127.0.0.1:1.test"])
    assert.equal(await statusOf(root, { Host }), 403, Host);
  for (const Origin of ["null", "http://other.test", "http://127.0.0.1:1"])
    assert.equal(await statusOf(root, { Origin }), 403, Origin);
  assert.equal(await statusOf(root, {}, "POST"), 405);
  const note = `${root}api/setNote?from=0&to=1&track=0&depth=0&text=x`;
  assert.equal(await statusOf(note), 405);
  assert.equal(await statusOf(note, { Origin: "http://other.test" }, "POST"), 403);
  assert.equal(await (await fetch(`${scene.address}api/notes`)).text(), "[]");
  for (const path of ["../render.c", "base/", "api/diff", "api/diffDurations?row=0"])
    assert.equal(await statusOf(root + path), 404, path);
});

test("malformed questions get 400", async () => {
  const questions = [
    "trace",
    "trace?sites=-1",
    "activity?parts=99999",
    "source?site=render.c",
    "zone?track=1&depth=99999&begin=0",
    "spans?from=0&to=10&grain=1",
    "spans?from=0&to=10&grain=0&tracks=1",
    "spans?from=0&to=99999999&grain=1&tracks=1",
    "spans?from=0&to=10&grain=1&tracks=1,,x",
    "marks?from=0&to=1e3&grain=1&plots=1",
    "stats?from=9&to=1",
    "stats?from=0&to=99999999999999999999",
    "durations?from&to&site",
    "tree?from=0&to=1&up=2",
    "slowest?from=0&to=1&site=1&least=0&most=1&limit=9999",
    "messages?from=0&to=1",
    "ties?track=1",
    "path?from=0&to=1",
    "stats?from=0&to=1&of=things",
    "stats?of=counters",
    "stats?from=0&to=1&sort=colour",
    "stats?from=0&to=1&of=locks&by=text",
    "stats?from=0&to=1&of=frames&tracks=1",
    "stats?of=tracepoints&from=0&to=1&site=-1",
    "firings?from=0&to=1&site=0&limit=9999",
    "stats?of=samples&from=0&to=1&self=1",
    "sampleTree?from=0&to=1&inside=0",
    "stats?of=scheduling&from=0&to=1&limit=x",
    "stack?track=1&site=1&time=x",
    "sql?statement=DROP+TABLE+zones",
    "sql",
    "explain?from=0&to=1&site=1",
    "code?from=0&to=1&function=f",
    "share?source=2&site=0",
    "share?source=0&site=0&from=1",
  ];
  for (const question of questions) assert.equal(await statusOf(`${root}api/${question}`), 400, question);
});

test("odd but sound questions get an answer", async () => {
  const far = "from=-4611686018427387904&to=4611686018427387904";
  const questions = [
    "zone?track=99&depth=0&begin=0",
    "source?site=4000000",
    `tree?${far}&up=1`,
    "tree?from=5&to=5&up=0",
    `spans?${far}&grain=4611686018427387904&tracks=0,1`,
    `marks?${far}&grain=4611686018427387904&plots=9`,
    `messages?${far}&last=1&limit=0`,
    `slowest?${far}&site=0&least=9&most=1&limit=1`,
    "activity?parts=0",
    "replay",
    `spans?${far}&grain=4611686018427387904&tracks=16777215&in=replay`,
    "trace?sites=0&in=replay",
    "ties?track=99&depth=0&begin=0",
    `path?${far}&viewFrom=9&viewTo=1`,
    `stats?of=requests&${far}`,
    `stats?of=counters&${far}`,
    `stats?of=tracepoints&${far}&site=4000000&by=value:x%00`,
    `firings?${far}&site=1&limit=0`,
    `stats?of=samples&${far}&inside=1&self=1&by=line&limit=0`,
    `sampleTree?${far}&inside=0&up=1`,
    `stats?of=scheduling&${far}&inside=0`,
    "stack?track=0&site=0&time=-5",
    "crashes",
    `code?${far}&inside=0`,
    `slowest?${far}&of=spans&site=0&least=0&most=1&limit=0`,
    `share?source=1&site=4000000&${far}&track=77&viewFrom=9&viewTo=1&questions=%0Ashare%0Azone%3F%25%3D%26%0A%3F%0Atree%3Fup`,
  ];
  for (const question of questions) assert.equal(await statusOf(`${root}api/${question}`), 200, question);
});

test("a range's locks are the same when read from the replay's hint as from the trace's start", async (t) => {
  const busy = await view(writeFixture("locks"));
  t.after(() => stopCleanly(busy));
  const ranges = [
    [0, 50],
    [300, 400],
    [450, 520],
    [505, 700],
  ].map(([from, to]) => `from=${from * MS + 500}&to=${to * MS}`);
  const answers = () =>
    Promise.all(ranges.map(async (range) => (await fetch(`${busy.address}api/stats?of=locks&${range}`)).text()));
  const fromStart = await answers();
  assert.match(fromStart[1], /"value":"gate",[^\]]*,0,0,0,1,99999500,/);
  await (await fetch(`${busy.address}api/replay`)).text();
  for (const [i, range] of ranges.entries())
    assert.equal(await (await fetch(`${busy.address}api/stats?of=locks&${range}`)).text(), fromStart[i]);
});

test("many questions at once about a growing file are all answered", async (t) => {
  const whole = readFileSync(writeFixture("reports"));
  const path = join(FOLDER, "growing.ztk");
  writeFileSync(path, whole.subarray(0, 32));
  const growing = await view(path);
  const all = "from=0&to=1000000000";
  const questions = [
    "trace?sites=0",
    "replay",
    "news",
    `stats?${all}`,
    `marks?${all}&grain=1000000&plots=1`,
    `stats?of=locks&${all}`,
    `stats?of=samples&${all}&limit=9`,
    "sql?statement=SELECT+count(*)+FROM+zones",
    `spans?${all}&grain=1000000&tracks=16777215&in=replay`,
  ];
  t.after(() => stopCleanly(growing));
  const answer = async (question: string) => {
    const response = await fetch(`${growing.address}api/${question}`);
    assert.equal(response.status, 200, question);
    return response.text();
  };
  await answer("replay");
  for (let at = 32; at < whole.length; at += 100) {
    appendFileSync(path, whole.subarray(at, at + 100));
    await Promise.all(questions.map(answer));
  }
  assert.match(await answer("trace?sites=0"), /"ended":true/);
});

test("Ctrl-C ends it in the middle of a query that would never end", async () => {
  const server = await view("scene.ztk");
  const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
  const asked = fetch(`${server.address}api/sql?statement=${encodeURIComponent(endless)}`).catch(() => null);
  await eventually(() => assert.ok(busyThreads(server) > 0));
  await stopCleanly(server);
  await asked;
});

test("every report is sound JSON, with what the trace holds", async (t) => {
  const servers = { reports: await view(writeFixture("reports")), across: await view(writeFixture("across")) };
  t.after(() => Promise.all(Object.values(servers).map(stopCleanly)));
  const all = `from=0&to=${1000 * MS}`;
  const draw = `track=1&depth=0&begin=${10 * MS}`;
  const cases: [keyof typeof servers, string, RegExp][] = [
    ["reports", `zone?${draw}`, /"fields":.{"name":"id","value":"9"},{"name":"customer","value":"Eve"}/],
    ["reports", `ties?${draw}`, /"delay":18000000/],
    ["reports", `stats?of=counters&${all}`, /"never reached"/],
    ["reports", `firings?${all}&site=0&limit=2`, /"more":true.*"Ada"/],
    ["reports", `sampleTree?${all}&inside=0&up=1`, /"total":85000000/],
    ["reports", `stats?of=scheduling&${all}&inside=0`, /,100000000,85000000,10000000,5000000,/],
    ["reports", `stats?of=memory&${all}`, /app\+0x77/],
    ["reports", "crashes", /app\+0x66/],
    ["across", "replay", /"name":"gate".*"count":2,"amount":31000000/],
    ["across", `stats?of=requests&${all}`, /\["42",[^\]]*,24000000,/],
    ["across", `ties?track=2&depth=0&begin=${80 * MS}`, /"id":"42".*"begin":66000000/],
  ];
  for (const [name, question, expected] of cases)
    assert.match(JSON.stringify(await (await fetch(`${servers[name].address}api/${question}`)).json()), expected);
});

test("without zones, a trace's activity comes from its samples", async (t) => {
  const sampled = await view(writeFixture("sampled"));
  t.after(() => stopCleanly(sampled));
  const { busy } = (await (await fetch(`${sampled.address}api/activity?parts=2`)).json()) as { busy: number[] };
  assert.deepEqual(busy, [0.7, 0.94]);
  const close = (await (await fetch(`${sampled.address}api/activity?parts=500`)).json()) as { busy: number[] };
  assert.equal(Math.max(...close.busy), 1);
});

test("explain and a comparison are answered from the side that is asked", async (t) => {
  const compared = await view(writeFixture("run", "2000"), "--vs", writeFixture("run", "3000"));
  t.after(() => stopCleanly(compared));
  const answer = async (path: string) => (await fetch(compared.address + path)).text();
  const explain = "api/explain?from=0&to=9999999999&site=2&slow=0";
  assert.match(await answer(explain), /"calls":100,"total":300000000,/);
  assert.match(await answer(`base/${explain}`), /"calls":100,"total":200000000,/);
  assert.match(await answer("base/api/diff"), /"noiseKnown":false.*"name":"render".*"verdict":"noise unknown"/);
  assert.match(await answer("api/diffDurations?row=0"), /^\[\[{"least":19\d+,.*"count":100}\],\[{"least":29\d+,/);
});

test("a file in Chrome's JSON is shown as it is", async (t) => {
  writeFileSync(join(FOLDER, "chrome.json"), '[{"name":"parse","ph":"X","ts":1,"dur":5,"pid":1,"tid":1}]');
  const imported = await view("chrome.json");
  t.after(() => stopCleanly(imported));
  const trace = await (await fetch(`${imported.address}api/trace?sites=0`)).text();
  assert.match(trace, /"name":"chrome\.json".*"live":false.*"zones":1,.*"name":"parse"/);
});

test("source comes only from under the working folder or the source root", async (t) => {
  assert.match(JSON.stringify(await sourceOf(scene.address, "render")), /void render/);
  assert.equal(await sourceOf(scene.address, "tick"), null);
  assert.equal(await sourceOf(scene.address, "update"), null);
  const wider = await view("scene.ztk", "--source-root", OUTSIDE);
  t.after(() => wider.stop());
  assert.notEqual(new URL(wider.address).pathname, root);
  assert.deepEqual(await sourceOf(wider.address, "tick"), { first: 1, newer: false, lines: ["one", "two", "three"] });
});

test("it opens the browser that BROWSER names", async (t) => {
  writeFileSync(join(FOLDER, "browser"), '#!/bin/sh\necho "$1" >opened\n', { mode: 0o755 });
  const opener = await serve(ZONETICK, ["view", "scene.ztk"], { cwd: FOLDER, env: { BROWSER: "./browser" } });
  t.after(() => opener.stop());
  const opened = () => readFileSync(join(FOLDER, "opened"), "utf8");
  await eventually(() => assert.match(opened(), /^http:.*\n$/));
  assert.ok(!opened().includes(new URL(opener.address).pathname), "the token is on a command line");
  assert.equal((await fetch(opened())).url, opener.address);
});

test("the browser's address is of no use to another user", { skip: process.getuid?.() !== 0 }, async (t) => {
  writeFileSync(join(FOLDER, "browser"), '#!/bin/sh\necho "$1" >seen\n', { mode: 0o755 });
  const opener = await serve(ZONETICK, ["view", "scene.ztk"], { cwd: FOLDER, env: { BROWSER: "./browser" } });
  t.after(() => opener.stop());
  const seen = () => readFileSync(join(FOLDER, "seen"), "utf8");
  await eventually(() => assert.match(seen(), /^http:.*\n$/));
  const script = "process.setuid(65533); fetch(process.argv[1]).then((response) => console.log(response.status))";
  const statusForAnother = (address: string) =>
    spawnSync(process.execPath, ["-e", script, address], { encoding: "utf8" }).stdout;
  assert.equal(statusForAnother(seen()), "403\n");
  assert.equal(statusForAnother(opener.address), "200\n");
});

test("bad input is refused with its cause", () => {
  const cases: [string[], number, RegExp][] = [
    [["view", "missing.ztk"], 3, /cannot open missing\.ztk/],
    [["view", "render.c"], 3, /not a zonetick trace/],
    [["view", "scene.ztk", "--port", port], 3, /cannot serve the viewer on port/],
    [["view", "scene.ztk", "--port", "70000"], 2, /--port "70000"/],
    [["view", "scene.ztk", "--source-root", "missing"], 3, /cannot use missing as the source root/],
    [["view", "scene.ztk", "scene.ztk"], 2, /put --vs between/],
    [["view", "scene.ztk", "--vs", "missing.ztk"], 3, /cannot open missing\.ztk/],
    [["view", "scene.ztk", "--vs", "scene.ztk"], 3, /cannot compare: .*lost/],
    [["record", "--port", "0", "--", "true"], 2, /need --view/],
    [["record", "--view", "--keep", "1M", "--", "true"], 2, /cannot go with --keep/],
    [["record", "--view", "--no-open", "--", "./missing"], 127, /cannot run/],
  ];
  for (const [args, status, message] of cases) {
    const result = spawnSync(ZONETICK, args, { cwd: FOLDER, encoding: "utf8" });
    assert.match(result.stderr, message);
    assert.equal(result.status, status);
  }
});

test("only the viewer needs libmicrohttpd", () => {
  mkdirSync(join(FOLDER, "broken"));
  writeFileSync(join(FOLDER, "broken", "libmicrohttpd.so.12"), "");
  const env = { ...process.env, LD_LIBRARY_PATH: join(FOLDER, "broken") };
  const run = (...args: string[]) => spawnSync(ZONETICK, args, { cwd: FOLDER, env, encoding: "utf8", timeout: 60_000 });
  assert.equal(run("info", "scene.ztk").status, 0);
  const viewed = run("view", "scene.ztk", "--no-open", "--port", "0");
  assert.match(viewed.stderr, /the viewer needs libmicrohttpd, which cannot be loaded: .*broken/);
  assert.equal(viewed.status, 3);
});
