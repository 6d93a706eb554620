// What the page says of crashed, live, replaced and awkward traces is what the command line says.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { constants } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Omission } from "../../viewer/src/api";
import { duration, parseDuration, real } from "../../viewer/src/format";
import { BUILD, eventually, freePort, launchBrowser, run, serve, settled, ZONETICK } from "./harness";
import {
  command,
  FOLDER,
  literally,
  MS,
  record,
  statsOf,
  SUBJECT,
  view,
  Viewer,
  writeCase,
  writeFixture,
} from "./scene";

const browser = await launchBrowser();
after(() => browser.close());

const RED = [0xe5, 0x48, 0x4d, 255];

function endOf(path: string): number {
  return (JSON.parse(command("info", "--json", path)) as { duration_ns: number }).duration_ns;
}

for (const signal of ["SIGSEGV", "SIGABRT"] as const)
  test(`a crash by ${signal} has a badge, a mark on its thread, and a place among the problems`, () => {
    const path = record(`${signal}.ztk`, [], "ending", String(constants.signals[signal]));
    assert.match(command("info", path), new RegExp(signal));
    command("trim", path, "--to", `${endOf(path) - 1}ns`, "-f", "-o", "before.ztk");
    assert.doesNotMatch(command("info", "before.ztk"), /killed by|died of/);
    return Viewer.show(browser, [path], "", async (v) => {
      await v.hover("main", endOf(path), -1, new RegExp(`The process crashed: ${signal}`));
      assert.deepEqual(await v.pixel(await v.point("main", endOf(path), -1)), RED);
      await v.press(`crashed: ${signal}`);
      await v.says(".info", new RegExp(`State crashed: ${signal} .* Problems 1× crashed: ${signal} subject`));
    });
  });

test("a frame that a trim leaves open is no unfinished zone", () => {
  command("trim", writeFixture("scene"), "--to", "630ms", "-o", "open.ztk");
  const { left_out, omissions } = JSON.parse(command("stats", "--json", "open.ztk")) as {
    left_out: { unfinished: number }[];
    omissions: Omission[];
  };
  assert.equal(
    omissions.find(({ kind }) => kind === "unfinished_zones")?.count,
    left_out.reduce((sum, row) => sum + row.unfinished, 0),
  );
});

test("a large number has no zeros in place of digits", () => {
  assert.deepEqual([2 ** 53 + 2, 1234567.8, 0.1234567].map(real), ["9.0072e+15", "1,234,568", "0.123457"]);
});

test("a program that failed did not end cleanly", () =>
  Viewer.show(browser, [record("failed.ztk", [], "ending", "0")], "panel=info", (v) =>
    v.says(".info", /State exited with 3 /),
  ));

test("when a captured program is killed, the page says what the terminal says, and which file to open", async (t) => {
  const port = await freePort();
  const program = run(SUBJECT, ["prompt"], { env: { ZONETICK_LISTEN: port } });
  t.after(() => program.stop());
  await Viewer.show(browser, [port, "-o", "killed.ztk", "--timeout", "120"], "panel=info", async (v, server) => {
    await eventually(async () => {
      program.child.stdin.write("\n");
      assert.match(await v.textOf("header"), /[1-9][\d,]+ zones .* Live/);
    });
    await program.stop("SIGKILL");
    await eventually(() => assert.match(server.output(), /press Ctrl-C/));
    await v.says(".banner", /zonetick: (the connection ended.*)/.exec(server.output())?.[1] ?? "nothing was said");
    await v.says(".banner", "zonetick view killed.ztk");
    assert.doesNotMatch(await v.textOf("header"), /Live/);
    await v.says(".info", /State cut short .* cut_short see what the terminal says/);
  });
});

test("the clock runs while a program hangs; a paused page learns of its end, and keeps its place", async (t) => {
  const recorder = await serve(ZONETICK, ["record", "--view", "--no-open", "-o", "idle.ztk", "--", SUBJECT, "prompt"], {
    cwd: FOLDER,
  });
  t.after(() => recorder.stop());
  await Viewer.drive(browser, `${recorder.address}#panel=flame`, async (v) => {
    const times = async () => {
      const [, clock] = /^(\S+ \S+) /.exec(await v.textOf(".summary")) ?? [];
      const [, open] = /wait_for_input (\S+ \S+)/.exec(await v.textOf(".boxes")) ?? [];
      return [clock, open].map((words) => parseDuration(words) ?? NaN);
    };
    await v.says(".boxes", /wait_for_input/);
    const before = await times();
    await eventually(async () => assert.ok((await times()).every((ns, i) => ns > before[i] + 500 * MS)));

    await v.press("Trace", "tab");
    await v.page.mouse.move(300, 200);
    await v.wheel(-960);
    await v.page.keyboard.press("a");
    await v.says("header", /Paused/);
    await v.says(".info", /State being recorded/);
    await settled(v.page);
    const place = await v.sees((from, to) => to - from < 200 * MS);
    recorder.child.stdin.end();
    await v.says("header", /Ended/);
    await v.says(".info", `State ended cleanly Duration ${duration(endOf("idle.ztk"))}`);
    await v.sees((from, to) => from < place[1] && to > place[0] && to - from < 200 * MS);
  });
});

test("a full disk ends the live view at once, with the reason, while the program runs on", async (t) => {
  const recorder = await serve(ZONETICK, ["record", "--view", "--no-open", "-o", "full.ztk", "--", SUBJECT, "prompt"], {
    cwd: FOLDER,
  });
  t.after(() => recorder.stop());
  await Viewer.drive(browser, recorder.address, async (v) => {
    await v.says("header", /Live/);
    // A limit on the file's size fails a write as a full disk does, and needs no privilege.
    execFileSync("prlimit", ["--pid", String(recorder.child.pid), "--fsize=300000"]);
    await eventually(() => {
      recorder.child.stdin.write("\n");
      assert.match(recorder.output(), /cannot write/);
    });
    await v.says(".banner", /zonetick: (cannot write.*)/.exec(recorder.output())?.[1] ?? "");
    await v.says("header", /cut short .*Ended/);
    assert.doesNotMatch(recorder.output(), /press Ctrl-C/);
    recorder.child.stdin.end();
  });
});

test("a file that is rewritten with another program's is loaded again", async () => {
  const [first, second] = [writeFixture("stalled"), writeCase("deep")];
  copyFileSync(first, join(FOLDER, "rewritten.ztk"));
  await Viewer.show(browser, ["rewritten.ztk"], "", async (v) => {
    await v.says(".rows td.name", /^busy held_up$/);
    writeFileSync(join(FOLDER, "rewritten.ztk"), readFileSync(second));
    await v.says(
      ".rows td.name",
      new RegExp(
        `^${statsOf("zones", second, "--sort", "self_ns")
          .rows.map(({ name }) => name)
          .join(" ")}$`,
      ),
    );
  });
  const json = (name: string) => `[{"name":"${name}","ph":"X","ts":1,"dur":5,"pid":1,"tid":1}]`;
  writeFileSync(join(FOLDER, "rewritten.json"), json("parse"));
  await Viewer.show(browser, ["rewritten.json"], "", async (v) => {
    await v.says(".rows td.name", /^parse$/);
    writeFileSync(join(FOLDER, "rewritten.json"), json("print"));
    await v.says(".rows td.name", /^print$/);
  });
});

test("a comparison follows its runs, and shows the medians where they are the verdict", async () => {
  const runs = (...us: number[]) => us.map((each) => writeFixture("run", String(each)));
  const args = [...runs(1990, 2000, 2010), "--vs", ...runs(2985, 3000, 3015)];
  const figures = (name: string, ...options: string[]) => {
    const { rows } = JSON.parse(command("diff", "--json", ...options, ...args)) as {
      rows: { name: string; base_ns: number; new_ns: number }[];
    };
    const row = rows.find((each) => each.name === name);
    return `${name} ${duration(row?.base_ns ?? NaN)} ${duration(row?.new_ns ?? NaN)} `;
  };
  await Viewer.show(browser, args, "", async (v) => {
    const before = figures("render");
    await v.says(".changes tbody", before);
    await v.says(
      ".changes tbody",
      new RegExp(`${literally(figures("save", "--stat", "p50"))}[^a-z]*to[^a-z]*ms median slower`),
    );
    copyFileSync(writeFixture("scene"), args[6]);
    await v.says(".compare", /cannot be compared .* cannot compare: .*lost/);
    copyFileSync(writeFixture("run", "6000"), args[6]);
    assert.notEqual(figures("render"), before);
    await v.says(".changes tbody", figures("render"));
  });
});

test("a file that was cut before its first event says so", () => {
  const path = join(FOLDER, "cut.ztk");
  writeFileSync(path, readFileSync(writeFixture("stalled")).subarray(0, 40));
  utimesSync(path, 0, 0);
  assert.match(command("info", path), /cut_short/);
  return Viewer.show(browser, [path], "", (v) => v.says(".notice", /cut short before its first event .* record again/));
});

test("with nothing listening, the page says how to start the program, and then why nothing came", async () => {
  const port = await freePort();
  await Viewer.show(browser, [port, "--timeout", "120"], "", async (v, server) => {
    await v.says(".notice", `ZONETICK_LISTEN=${port}`);
    assert.equal(await server.stop("SIGINT"), 3);
    await v.says(".notice", /^Nothing was recorded/);
    await v.says(".notice", /zonetick: (interrupted.*)/.exec(server.output())?.[1] ?? "nothing was said");
  });
});

test("a program's own history says when it has moved on, and when the program has ended", async (t) => {
  const program = await serve(join(BUILD, "viewer/bounded"), []);
  t.after(() => program.stop());
  program.child.stdin.write("\n");
  await Viewer.drive(browser, program.address, async (v) => {
    await v.says("header", /Live/);
    await v.press("Pause");
    const [, until] = await v.sees((from, to) => from < to);
    // As another page would, that follows.
    await eventually(async () => {
      program.child.stdin.write("\n");
      assert.ok(((await (await fetch(`${program.address}api/trace?sites=0`)).json()) as { from: number }).from > until);
    });
    await v.says(".banner", /has left the program's history, which now begins at .* Press Resume/);
    await v.press("Resume");
    await v.says(".banner", /^$/);
    program.child.stdin.end();
    await v.says(".banner", /The program has ended.* zonetick record/);
  });
});

test("a connection that drops is said to have, and the page goes on when it is back", async (t) => {
  const server = await view(writeFixture("stalled"));
  const { port, pathname } = new URL(server.address);
  const sockets = new Set<Socket>();
  let down = false;
  const tunnel = createServer((near) => {
    const far = connect(Number(port), "127.0.0.1");
    for (const socket of [near, far])
      sockets.add(socket.on("error", () => undefined).on("close", () => [near, far].map((each) => each.destroy())));
    if (down) near.destroy();
    else near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(tunnel, "listening");
  t.after(() => {
    tunnel.close();
    return server.stop();
  });
  await Viewer.drive(browser, `http://127.0.0.1:${(tunnel.address() as AddressInfo).port}${pathname}`, async (v) => {
    await settled(v.page);
    down = true;
    for (const socket of sockets) socket.destroy();
    await v.says(".banner", /Disconnected\. .* keeps trying/);
    await v.press("Flame graph", "tab");
    down = false;
    await v.says(".boxes", /busy 20\.0 ms/);
    await v.says(".banner", /^$/);
  });
});

test("an empty panel names the choice that emptied it, and offers to undo it", () =>
  Viewer.show(browser, [writeFixture("scene")], "thread=3&panel=messages", async (v) => {
    await v.says(".messages", /There is no message on mill\./);
    await v.press("Find zone", "tab");
    await v.page.getByLabel("Find a zone").fill("render");
    await v.says(".find", /There is no finished zone with “render” in it on mill\./);
    await v.press("Show all threads");
    await v.says(".figures", /Zone render Count 100 /);
  }));

test("the flame graph keeps the heaviest path, however many came before it", () => {
  const path = writeCase("paths");
  const save = statsOf("zones", path, "--name", "save").rows[0];
  return Viewer.show(browser, [path], "panel=flame", async (v) => {
    await v.page.locator(".boxes button", { hasText: "save" }).hover();
    await v.says(".tip", `save Time ${duration(save.total_ns)}, 96.0%`);
  });
});

test("a wait names the thread that held the lock longest in all, and threads of one name have their ids", () => {
  const path = writeCase("holders");
  const [worst] = statsOf("locks", path).blocking;
  assert.deepEqual([worst.waiter, worst.holder], ["victim", "hog"]);
  assert.match(command("stats", path, "--of", "locks"), /pool \(104\).*pool \(105\)/);
  return Viewer.show(browser, [path], "panel=locks", async (v) => {
    await v.hover("db", 30 * MS, 5, /victim waits for db .* Longest for hog/);
    await v.hover("db", 85 * MS, 4, /pool \(105\) waits for db .* Longest for pool \(104\), in query/);
    await v.says(".blocking tbody", /db pool \(104\) query \S* ?pool \(105\) query/);
    await v.says(".label .name", /pool \(104\) pool \(105\)/);
    await v.says("[aria-label=Thread] option", /pool \(104\) pool \(105\)/);
  });
});

test("a frame that is clicked is the one that panels are limited to, and a running fiber makes its thread busy", () => {
  const path = writeCase("fiber");
  const [frame] = statsOf("frames", path, "--from", "11ms", "--to", "111ms").rows;
  return Viewer.show(browser, [path], "panel=frames", async (v) => {
    const strip = (await v.box(".overview")).y;
    for (const [time, busy] of [
      [60, "1.00"],
      [250, "0.00"],
      [460, "1.00"],
    ] as const) {
      await v.page.mouse.move((await v.point("main", time * MS, 0))[0], strip + 55);
      await v.says(".tip", `Busy threads On average ${busy}`);
    }
    await v.page.mouse.click((await v.point("main", 60 * MS, 0))[0], strip + 35);
    await v.page.getByLabel("Limit to the selected").check();
    await v.says(".figures", new RegExp(`Count 1 .* Max ${duration(frame.max_ns)}`));
    await v.page.keyboard.press("e");
    await v.says(".explain", `of ${duration(frame.total_ns)}`);
    await v.page.keyboard.press("0");
    await v.click("Frames", 250 * MS, 0);
    await v.says(".explain", /1 call: .* of 300 ms/);
  });
});

test("statistics warn of stalls as the command does", () => {
  const path = writeFixture("stalled");
  const stalls = statsOf("zones", path).omissions.find(({ kind }: Omission) => kind === "stalls");
  return Viewer.show(browser, [path], "", (v) => v.says(".omissions", stalls?.message ?? "the command has no warning"));
});

test("percentiles are marked until they are exact, and a long statement runs whole or is refused", () => {
  const path = writeCase("long", "20000");
  const [about, exact] = [[], ["--exact"]].map((flag) => statsOf("zones", path, "--name", "step", ...flag).rows[0]);
  assert.notEqual(duration(about.p50_ns), duration(exact.p50_ns));
  return Viewer.show(browser, [path], "panel=find&find.words=step", async (v) => {
    await v.says(".figures", `Median ≈ ${duration(about.p50_ns)} p99 ≈ ${duration(about.p99_ns)}`);
    await v.page.getByLabel("Exact percentiles").check();
    await v.says(".figures", `Median ${duration(exact.p50_ns)} p99 ${duration(exact.p99_ns)}`);

    const statement = (spaces: number) => `SELECT count(*) AS n FROM zones${" ".repeat(spaces)}WHERE name = 'job'`;
    const { rows } = JSON.parse(command("sql", "--json", path, statement(9000))) as { rows: { n: number }[] };
    await v.press("SQL", "tab");
    await v.page.getByLabel("Statement").fill(statement(9000));
    await v.press("Run");
    await v.says(".result tbody", new RegExp(`^${rows[0].n}$`));
    await v.page.getByLabel("Statement").fill(statement(250_000));
    await v.press("Run");
    await v.says(".failure", /too long/);
  });
});
