import { useState } from "preact/hooks";
import type { Parameters } from "../api";
import { count, counted, duration, percent } from "../format";
import { useQuery, useScope } from "../query";
import { siteOf, state, trackName } from "../store";
import { SplitBar, whereIs } from "./code";
import { Choice, Empty, InsideChoice, Pending, Share, Table, useInside } from "./parts";

const LISTED = 300;

function Code({ scope, lines }: { scope: Parameters; lines: boolean }) {
  const query = useQuery("samples", { ...scope, lines: Number(lines), limit: LISTED });
  if (!query.answer) return <Pending query={query} />;
  const { rows, rowCount, samples, time, lost, nameless } = query.answer;
  if (!samples)
    return <Empty>No sample falls here. Select a wider range, or record with a higher --sample rate.</Empty>;
  return (
    <div class="scroll" aria-busy={query.stale}>
      <Table
        class="code"
        columns={[
          "Function",
          "#Own samples",
          "#Own time",
          "#With callees",
          "#Total time",
          lines ? "Line" : "Hottest line",
        ]}
      >
        {rows.map((row) => (
          <tr title={`${row.name}\n${row.file}`}>
            <td class="name">{row.name}</td>
            <Share part={row.self} whole={rows[0].self}>
              {count(row.self)} <span class="percent">{percent(row.self, samples)}</span>
            </Share>
            <td class="number">{duration(row.selfTime)}</td>
            <Share part={row.total} whole={samples}>
              {count(row.total)} <span class="percent">{percent(row.total, samples)}</span>
            </Share>
            <td class="number">{duration(row.totalTime)}</td>
            <td class="faint">{whereIs(row)}</td>
          </tr>
        ))}
      </Table>
      <p class="detail">
        {counted(samples, "sample")}, for {duration(time)} of processor time.
        {rowCount > rows.length && ` These are the first ${rows.length} of ${counted(rowCount, "row")}.`}
        {lost > 0 && <span class="caveat"> Not counted: {counted(lost, "lost sample")}</span>}
      </p>
      {nameless.map(({ module, reason }) => (
        <p class="caveat">
          {siteOf(module).file || siteOf(module).name} {reason}
        </p>
      ))}
    </div>
  );
}

function Threads({ scope }: { scope: Parameters }) {
  const query = useQuery("schedule", scope);
  if (!query.answer) return <Pending query={query} />;
  const { threads, rowCount, lost } = query.answer;
  if (!threads.length) return <Empty>No thread is known to be here. Select a wider range.</Empty>;
  return (
    <div class="scroll" aria-busy={query.stale}>
      <Table
        class="threads"
        columns={[
          "Thread",
          "#Running",
          "#Preempted",
          "#Blocked",
          "#Unknown",
          "#Preemptions",
          "#Migrations",
          "Cores",
          "",
        ]}
      >
        {threads.map((row) => (
          <tr key={row.track}>
            <td>{trackName(row.track)}</td>
            {[row.running, row.preempted, row.blocked, row.unknown].map((ns) => (
              <td class="number">{duration(ns)}</td>
            ))}
            <td class="number">{count(row.preemptions)}</td>
            <td class="number">{count(row.migrations)}</td>
            <td class="faint">{row.cores.join(", ")}</td>
            <td class="fill">
              <SplitBar split={row} />
            </td>
          </tr>
        ))}
      </Table>
      {rowCount > threads.length && <p class="detail">These are the busiest of {counted(rowCount, "thread")}.</p>}
      {lost > 0 && <p class="caveat">Not counted: {counted(lost, "lost record")}</p>}
    </div>
  );
}

export function SamplesPanel() {
  const views: [string, string][] = state.trace?.has.samples
    ? [
        ["functions", "Functions"],
        ["lines", "Lines"],
      ]
    : [];
  if (state.trace?.has.schedule) views.push(["threads", "Scheduling"]);
  const [shown, setShown] = useState(views[0][0]);
  const inside = useInside();
  const scope = { ...useScope(), ...inside.scope };
  return (
    <>
      <div class="tools">
        <Choice options={views} value={shown} set={setShown} />
        <InsideChoice inside={inside} />
      </div>
      {shown === "threads" ? <Threads scope={scope} /> : <Code scope={scope} lines={shown === "lines"} />}
    </>
  );
}
