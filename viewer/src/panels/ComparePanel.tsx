// view BASE --vs NEW: the figures of zonetick diff, and both sides' durations in one histogram.
import { useState } from "preact/hooks";
import type { Bucket } from "../api";
import { contains, count, counted, duration, percent, signedDuration } from "../format";
import { useQuery } from "../query";
import type { Diff, DiffRow } from "../reports";
import { placeOf, state, update } from "../store";
import { Axis, axisOf } from "./Histogram";
import { Choice, choosable, Empty, Omissions, Pending, Search, Table } from "./parts";

const MOST_BINS = 32;
const SIDES = ["Base", "New"];

function signedPercent(value: number): string {
  return `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}%`;
}

function timeOf({ runs, unsound, time }: DiffRow["sides"][number]): string {
  if (!runs) return unsound ? "never finished" : "never ran";
  return time === null ? "n/a" : duration(time);
}

function Verdict({ row: { verdict, median } }: { row: DiffRow }) {
  const way = !median ? verdict : median > 0 ? "slower" : "faster";
  return (
    <span
      class="severity"
      data-verdict={way}
      title={median ? "The mean is too noisy to tell, but the median changed" : undefined}
    >
      {median ? `median ${signedPercent(median)}` : verdict}
    </span>
  );
}

/** Each side's bars are shares of its own calls, so that their numbers need not be equal. */
function Overlaid({ sides }: { sides: Bucket[][] }) {
  const axis = axisOf(
    sides.flat().sort((a, b) => a.least - b.least),
    MOST_BINS,
  );
  const counts = sides.map((buckets) =>
    axis.group(buckets).map((bin) => bin.reduce((sum, each) => sum + each.count, 0)),
  );
  const totals = counts.map((bins) => bins.reduce((sum, each) => sum + each, 0));
  const shares = counts.map((bins, side) => bins.map((each) => (each ? each / totals[side] : 0)));
  const tallest = Math.max(...shares.flat());
  return (
    <figure class="histogram">
      <div class="bars overlaid" role="img" aria-label="Histograms of both sides' durations">
        {counts[0].map((_, i) => (
          <div
            key={i}
            title={SIDES.map(
              (name, side) => `${name}: ${counted(counts[side][i], "call")}, ${percent(counts[side][i], totals[side])}`,
            ).join("\n")}
          >
            {shares.map(
              (bins, side) =>
                bins[i] > 0 && (
                  <i class={SIDES[side].toLowerCase()} style={{ height: `${100 * Math.sqrt(bins[i] / tallest)}%` }} />
                ),
            )}
          </div>
        ))}
      </div>
      <Axis axis={axis} />
    </figure>
  );
}

function Durations({ row, place }: { row: DiffRow; place: number }) {
  const query = useQuery("diffDurations", { row: place }, false);
  const site = [...state.sites.values()].find((each) => each.name === row.name && each.file === row.file);
  return (
    <div class="column durations" aria-busy={query.stale}>
      <div class="tools">
        <h2>{row.name}</h2>
        <span class="spring" />
        {row.sides.map((side, i) => (
          <span class="key">
            <i class={`swatch ${SIDES[i].toLowerCase()}`} />
            {SIDES[i]} {timeOf(side)}
          </span>
        ))}
        {site && <button onClick={() => update({ explained: site.id, panel: "explain" })}>Explain</button>}
      </div>
      {query.answer?.flat().length ? <Overlaid sides={query.answer} /> : <Pending query={query} />}
    </div>
  );
}

function Rows({
  title,
  rows,
  chosen,
  choose,
}: {
  title: string;
  rows: DiffRow[];
  chosen?: DiffRow;
  choose?: (row: DiffRow) => void;
}) {
  return (
    <Table class="changes" columns={[title, "#Base", "#New", "#Change", "#Interval", "#In a run", "Verdict"]}>
      {rows.map((row) => (
        <tr title={`${row.name}\n${placeOf(row)}`} {...(choose && choosable(() => choose(row), row === chosen))}>
          <td class="name">
            {row.name} {choose && row.kind !== "zone" && <span class="detail">{row.kind}</span>}
          </td>
          {row.sides.map((side) => (
            <td class={side.runs ? "number" : "number faint"}>{timeOf(side)}</td>
          ))}
          <td class="number">{row.change === null ? "n/a" : signedPercent(row.change)}</td>
          <td class="number faint">
            {row.low === null || row.high === null ? "n/a" : `${signedPercent(row.low)} to ${signedPercent(row.high)}`}
          </td>
          <td class="number">{row.impact === null ? "n/a" : signedDuration(row.impact)}</td>
          <td>
            <Verdict row={row} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Counters({ counters }: { counters: Diff["counters"] }) {
  const spell = ({ runs, least, most, short }: Diff["counters"][number]["sides"][number]) => {
    if (!runs) return "not declared";
    if (!most) return short ? "not seen" : "never reached";
    return `${short ? "at least " : ""}${count(least)}${most > least ? ` to ${count(most)}` : ""}`;
  };
  return (
    <Table class="changes" columns={["Counter", "#Base", "#New", "Change"]}>
      {counters.map(({ name, sides, change }) => (
        <tr key={name}>
          <td class="name">{name}</td>
          {sides.map((side) => (
            <td class="number">{spell(side)}</td>
          ))}
          <td>
            {change && (
              <span class="severity" data-verdict={change}>
                {change}
              </span>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function ComparePanel() {
  const query = useQuery("diff", {}, false);
  const [shown, setShown] = useState("zones");
  const [filter, setFilter] = useState("");
  const [place, setPlace] = useState(0);
  if (!query.answer) return <Pending query={query} />;
  const { rows, rowCount, paths, counters, runs, noiseKnown, confidence } = query.answer;
  if (!rows.length && !counters.length) return <Empty>Neither side has a finished zone to compare.</Empty>;
  const views: [string, string][] = [
    ["zones", "Zones"],
    ["paths", "Call paths"],
  ];
  if (counters.length) views.push(["counters", "Counters"]);
  const matching = <T extends { name: string }>(all: T[]) => all.filter((row) => contains(row.name, filter));
  const chosen = rows.at(place);
  return (
    <div class="columns">
      <div class="column wide">
        <div class="tools">
          <Choice options={views} value={shown} set={setShown} />
          <Search label="Filter" value={filter} set={setFilter} />
          <span class={noiseKnown ? "detail" : "caveat"}>
            {noiseKnown
              ? `Means of ${runs[0]} and ${runs[1]} runs, with ${confidence}% intervals.`
              : "Noise is unknown: give several runs a side."}
            {rowCount > rows.length && ` The first ${count(rows.length)} of ${counted(rowCount, "row")}.`}
          </span>
        </div>
        <div class="scroll">
          {shown === "zones" && (
            <Rows title="Zone" rows={matching(rows)} chosen={chosen} choose={(row) => setPlace(rows.indexOf(row))} />
          )}
          {shown === "paths" && <Rows title="Self time of the path" rows={matching(paths)} />}
          {shown === "paths" && !paths.length && <p class="detail">No path's self time changed beyond its noise.</p>}
          {shown === "counters" && <Counters counters={matching(counters)} />}
        </div>
        <Omissions of={query.answer.omissions} />
      </div>
      {chosen && shown === "zones" && <Durations row={chosen} place={place} />}
    </div>
  );
}
