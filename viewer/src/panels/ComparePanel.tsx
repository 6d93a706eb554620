// view BASE --vs NEW: the figures of zonetick diff, and both sides' durations in one histogram.
import type { Bucket } from "../api";
import { contains, count, counted, duration, percent, signedDuration } from "../format";
import { Name } from "../Name";
import { explain } from "../navigate";
import { useQuery } from "../query";
import type { Diff, DiffRow } from "../reports";
import { placeOf, state, useChoice, useStore } from "../store";
import { Axis, axisOf } from "./Histogram";
import { Choice, choosable, Empty, Omissions, Pending, Said, Search, Table } from "./parts";
import { LongBody, Scroll } from "./scrolling";

const MOST_BINS = 32;
const SIDES = ["Base", "New"];

function signedPercent(value: number): string {
  return `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}%`;
}

function timeOf({ runs, unsound, time }: DiffRow["sides"][number]): string {
  if (!runs) return unsound ? "never finished" : "never ran";
  return time === null ? "n/a" : duration(time);
}

function Verdict({ row: { verdict, finding, closer } }: { row: DiffRow }) {
  return (
    <span
      class="severity"
      data-verdict={verdict}
      title={closer ? "The means are too noisy to tell, so this row has the figures of a closer look" : undefined}
    >
      {finding}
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

function Durations({ row, edition }: { row: DiffRow; edition: string }) {
  const query = useQuery("diffDurations", { row: row.place, edition }, false);
  const site = [...state.sites.values()].find((each) => each.name === row.name && each.file === row.file);
  return (
    <div class="column durations" aria-busy={query.stale}>
      <div class="tools">
        <h2>
          <Name>{row.name}</Name>
        </h2>
        <span class="spring" />
        {row.sides.map((side, i) => (
          <span class="key">
            <i class={`swatch ${SIDES[i].toLowerCase()}`} />
            {SIDES[i]} {row.statistic === "p50" && "median "}
            {timeOf(side)}
          </span>
        ))}
        {site && <button onClick={() => explain(site.id)}>Explain</button>}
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
    <Table
      class="changes"
      columns={[title, "#Base", "#New", "#Change", "#Interval", "#In a run", "Verdict"]}
      body={
        <LongBody
          items={rows}
          row={(row, place) => (
            <tr
              key={place}
              title={`${row.name}\n${placeOf(row)}`}
              {...(choose && choosable(() => choose(row), row === chosen))}
            >
              <td class="name">
                <Name>{row.name}</Name> {choose && row.kind !== "zone" && <span class="detail">{row.kind}</span>}
              </td>
              {row.sides.map((side) => (
                <td class={side.runs ? "number" : "number faint"}>{timeOf(side)}</td>
              ))}
              <td class="number">{row.change === null ? "n/a" : signedPercent(row.change)}</td>
              <td class="number faint">
                {row.low === null || row.high === null
                  ? "n/a"
                  : `${signedPercent(row.low)} to ${signedPercent(row.high)}`}
              </td>
              <td class="number">{row.impact === null ? "n/a" : signedDuration(row.impact)}</td>
              <td>
                <Verdict row={row} />
              </td>
            </tr>
          )}
        />
      }
    />
  );
}

function Counters({ counters }: { counters: Diff["counters"] }) {
  const spell = ({ runs, least, most, short }: Diff["counters"][number]["sides"][number]) => {
    if (!runs) return "not declared";
    if (!most) return short ? "not seen" : "never reached";
    return `${short ? "at least " : ""}${count(least)}${most > least ? ` to ${count(most)}` : ""}`;
  };
  return (
    <Table class="changes" columns={["Counter or value", "#Base", "#New", "Change"]}>
      {counters.map(({ name, zone, sides, change }) => (
        <tr key={`${zone}/${name}`}>
          <td class="name">{zone ? `${zone}/${name}` : name}</td>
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
  const edition = useStore("news").news?.comparison ?? "";
  const [shown, setShown] = useChoice("compare.of", "zones", "compare.top");
  const [filter, setFilter] = useChoice("compare.filter", "", "compare.top");
  const [place, setPlace] = useChoice("compare", 0);
  const query = useQuery("diff", { name: filter.trim(), edition }, false);
  if (!query.answer)
    return (
      <>
        <Pending query={query} />
        {query.error && <Said />}
      </>
    );
  const { rows, rowCount, paths, pathsChanged, wholes, counters, runs, noiseKnown, confidence } = query.answer;
  if (!rows.length && !counters.length && !filter && !query.stale)
    return <Empty>Neither side has a finished zone to compare.</Empty>;
  const views: [string, string][] = [
    ["zones", "Zones"],
    ["paths", "Call paths"],
  ];
  if (wholes.length || shown === "wholes") views.push(["wholes", "In all"]);
  if (counters.length) views.push(["counters", "Counters and values"]);
  const chosen = rows.find((row) => row.place === place) ?? rows.at(0);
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
            {shown === "paths" &&
              !filter &&
              pathsChanged > paths.length &&
              ` The first ${count(paths.length)} of ${counted(pathsChanged, "path")}.`}
          </span>
        </div>
        <Scroll id="compare.top" busy={query.stale}>
          {shown === "zones" && <Rows title="Zone" rows={rows} chosen={chosen} choose={(row) => setPlace(row.place)} />}
          {shown === "paths" && <Rows title="Self time of the path" rows={paths} />}
          {shown === "paths" && !paths.length && !filter && (
            <p class="detail">No path's self time changed beyond its noise.</p>
          )}
          {shown === "wholes" && <Rows title="Time" rows={wholes} />}
          {shown === "counters" && (
            <Counters counters={counters.filter(({ name, zone }) => contains(`${zone}/${name}`, filter))} />
          )}
        </Scroll>
        <Omissions of={query.answer.omissions} />
      </div>
      {chosen && shown === "zones" && <Durations row={chosen} edition={edition} />}
    </div>
  );
}
