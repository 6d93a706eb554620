// The rows of locks, spans and memory, which come from the server's replay of them.
import { Doing, Replayed, type ReplayedRow } from "../api";
import { paintOf } from "../colors";
import { count, duration, moment, real, size } from "../format";
import { trackName } from "../names";
import { rangeSelected, select } from "../navigate";
import { siteOf, state } from "../store";
import { drawLanes, drawLockSummary, LANE_HEIGHT, longestIn, spanAt } from "./lanes";
import { seriesRow } from "./plotRow";
import type { Hit, Row, Scene } from "./scene";
import { hitZone } from "./threadRow";
import { eachItem, REPLAYED_MARKS, Span, UNFINISHED } from "./tiles";

const HEAD_HEIGHT = 23;
const CROWD_HEIGHT = 44;
/** A row with more starts collapsed. */
const USUAL_LANES = 12;

function party(track: number, zone: number): string {
  return zone ? `${trackName(track)}, in ${siteOf(zone).name}` : trackName(track);
}

function hitLock(row: ReplayedRow, thread: number, span: Float64Array): Hit | null {
  const meaning = state.meanings.get(span[Span.Site]);
  if (!meaning || (Number.isNaN(span[Span.Count]) && !span[Span.Longest])) return null;
  const waits = meaning.state === Doing.Waiting;
  const verb = waits ? "waits for" : meaning.state === Doing.Shared ? "shares" : "holds";
  const extent = longestIn(span);
  const facts: Hit["facts"] = [
    [span[Span.Flaws] & UNFINISHED ? "So far" : "Time", duration(span[Span.Longest])],
    ["Begins", moment(extent.from)],
  ];
  if (meaning.zone) facts.push(["In zone", siteOf(meaning.zone).name]);
  if (meaning.other) facts.push([waits ? "Longest for" : "Blocks", party(meaning.other, meaning.otherZone)]);
  if (span[Span.Count] !== 1) facts.push(["Note", `the longest of ${count(span[Span.Count])} holds and waits`]);
  return {
    title: `${trackName(thread)} ${verb} ${row.name}`,
    color: paintOf(meaning.site).fill,
    facts,
    extent,
    click: () => select(rangeSelected(extent), { limit: extent, panel: "locks" }),
  };
}

/** In the head of a lock's row, the longest hold or wait nearby. */
function hitSummary(scene: Scene, row: ReplayedRow, x: number, waits: boolean): Hit | null {
  const rank = (span: Float64Array) => Number((state.meanings.get(span[Span.Site])?.state === Doing.Waiting) === waits);
  const best = row.lanes
    .flatMap(({ track, thread }) => {
      const span = spanAt(scene, track, 0, x);
      return span ? [{ span, thread }] : [];
    })
    .sort((a, b) => rank(b.span) - rank(a.span) || b.span[Span.Longest] - a.span[Span.Longest])
    .at(0);
  return best ? hitLock(row, best.thread, best.span) : null;
}

function leftOut(row: ReplayedRow): string {
  return row.leftOut ? `, ${count(row.leftOut)} not drawn` : "";
}

const byName = new Intl.Collator("en", { numeric: true });

function lockRow(row: ReplayedRow, key: string, turned: boolean): Row {
  const folded = (row.amount === 0 || row.lanes.length > USUAL_LANES) !== turned;
  const all = [...row.lanes].sort((a, b) => byName.compare(trackName(a.thread), trackName(b.thread)));
  const lanes = folded ? [] : all;
  const tracks = all.map((lane) => lane.track);
  return {
    key,
    title: row.name,
    detail: `lock${leftOut(row)}`,
    named: true,
    height: HEAD_HEIGHT + lanes.length * LANE_HEIGHT + (folded ? 0 : 4),
    folded,
    owners: tracks,
    lanes: lanes.map((lane, i) => ({ name: trackName(lane.thread), top: HEAD_HEIGHT + i * LANE_HEIGHT })),
    draw(pen, scene, top) {
      drawLockSummary(pen, scene, top + 4, tracks);
      drawLanes(pen, scene, top + HEAD_HEIGHT, lanes.length, (i) => ({ track: tracks[i], depth: 0 }));
    },
    hit(scene, x, y) {
      if (y < HEAD_HEIGHT) return hitSummary(scene, row, x, y > 13);
      const lane = lanes.at(Math.floor((y - HEAD_HEIGHT) / LANE_HEIGHT));
      const span = lane && spanAt(scene, lane.track, 0, x);
      return span ? hitLock(row, lane.thread, span) : null;
    },
  };
}

/** For each pixel across, how many spans were open on average. */
function crowdOf(scene: Scene, tracks: number[]): Float32Array {
  const crowd = new Float32Array(Math.ceil(scene.width));
  for (const track of tracks)
    eachItem(scene.pieces(track), 0, Span.Size, scene.view, (values, at) => {
      const [left, right] = [scene.x(values[at]), scene.x(values[at + Span.End])];
      const share = values[at + Span.Busy] / Math.max(values[at + Span.End] - values[at], 1);
      for (let x = Math.max(Math.floor(left), 0); x < Math.min(right, crowd.length); x++)
        crowd[x] += share * (Math.min(right, x + 1) - Math.max(left, x));
    });
  return crowd;
}

/** Collapsed, a row of spans shows how many were open at once. */
function crowdRow(row: ReplayedRow, tracks: number[]): Pick<Row, "detail" | "height" | "draw" | "hit"> {
  return {
    detail: `spans, ≤ ${tracks.length} at once${leftOut(row)}`,
    height: CROWD_HEIGHT,
    draw(pen, scene, top) {
      pen.fillStyle = paintOf(row.site).fill;
      pen.beginPath();
      crowdOf(scene, tracks).forEach((open, x) => {
        const height = Math.max(((CROWD_HEIGHT - 6) * open) / tracks.length, 1);
        if (open > 0) pen.rect(x, top + CROWD_HEIGHT - 1 - height, 1, height);
      });
      pen.fill();
    },
    hit(scene, x) {
      const open = crowdOf(scene, tracks).at(Math.floor(x)) ?? 0;
      return {
        title: row.name,
        color: paintOf(row.site).fill,
        facts: [["Open at once", real(Number(open.toFixed(2)))]],
      };
    },
  };
}

function spansRow(row: ReplayedRow, key: string, turned: boolean): Row {
  const folded = row.lanes.length > 1 ? row.lanes.length > USUAL_LANES !== turned : undefined;
  const tracks = row.lanes.map((lane) => lane.track);
  const common = { key, title: row.name, named: true, folded, owners: tracks };
  if (folded) return { ...common, ...crowdRow(row, tracks) };
  return {
    ...common,
    detail: `spans${leftOut(row)}`,
    height: tracks.length * LANE_HEIGHT + 8,
    topOf: (track) => (tracks.includes(track) ? 4 + tracks.indexOf(track) * LANE_HEIGHT : null),
    draw: (pen, scene, top) => drawLanes(pen, scene, top + 4, tracks.length, (i) => ({ track: tracks[i], depth: 0 })),
    hit(scene, x, y) {
      const track = y >= 4 && tracks.at(Math.floor((y - 4) / LANE_HEIGHT));
      return track ? hitZone(scene, track, 0, x, "spans") : null;
    },
  };
}

function memoryRow(row: ReplayedRow, key: string, folded: boolean): Row {
  return seriesRow(
    {
      key,
      title: row.name === "default" ? "Memory" : row.name,
      detail: `memory ≤ ${size(row.amount)}`,
      named: true,
    },
    {
      owner: REPLAYED_MARKS,
      site: row.plot,
      min: 0,
      max: row.amount,
      steps: true,
      spell: size,
      color: (theme) => theme.shared,
    },
    folded,
  );
}

/** Spans, then locks by how long they were waited for, then pools by their peaks. */
export function replayedRows(rows: ReplayedRow[], turned: Set<string>): Row[] {
  const makers = [
    [Replayed.Spans, spansRow],
    [Replayed.Lock, lockRow],
    [Replayed.Memory, memoryRow],
  ] as const;
  return makers.flatMap(([kind, make]) =>
    rows
      .filter((row) => row.kind === kind && row.lanes.length > 0)
      // In a live trace, rows must not change places under the pointer.
      .sort((a, b) => (state.trace?.live ? 0 : b.amount - a.amount))
      .map((row) => {
        const key = `r${kind}.${row.process}.${row.site}`;
        return make(row, key, turned.has(key));
      }),
  );
}
