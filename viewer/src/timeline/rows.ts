// Which rows the timeline has, and where.
import {
  type Process,
  type Replay,
  Replayed,
  omitted,
  TRACK_GPU,
  TRACK_LANE,
  TRACK_SYSTEM,
  type Trace,
  type Track,
  TRACK_FIBER,
  TRACK_FRAMES,
  TRACK_PROCESS,
  TRACK_THREAD,
} from "../api";
import { contains } from "../format";
import type { State } from "../store";
import { frameRow } from "./frameRow";
import { plotRow } from "./plotRow";
import { replayedRows } from "./replayedRows";
import type { Row } from "./scene";
import type { Strip } from "./systemStrip";
import { threadRow } from "./threadRow";

interface Context {
  trace: Trace;
  process: Process | undefined;
  folded: boolean;
  strip: Strip | undefined;
}

function plainRow(track: Track, { process, folded, strip }: Context): Row {
  return threadRow(track, process, folded, strip);
}

/** Each kind of track, in the order in which a process shows them. One of a kind that is not here goes as a thread. */
const TRACK_KINDS = new Map<number, (track: Track, context: Context) => Row | null>([
  [TRACK_FRAMES, frameRow],
  // A lane holds the imported zones that cross its thread's own.
  [
    TRACK_THREAD,
    (track, context) => ({ ...plainRow(track, context), ...(track.kind === TRACK_LANE && { detail: "overlapping" }) }),
  ],
  [TRACK_FIBER, (track, context) => ({ ...plainRow(track, context), detail: "fiber" })],
  // Neither the profiler's cost nor the timer's resolution is the GPU's.
  [TRACK_GPU, (track, { folded }) => ({ ...threadRow(track, undefined, folded), detail: "GPU" })],
  [TRACK_SYSTEM, (track, context) => (track.own ? null : plainRow(track, context))],
  // It holds the losses that belong to no thread.
  [
    TRACK_PROCESS,
    (track, context) =>
      omitted(context.trace, "lost_events") ? { ...plainRow(track, context), title: "Other threads" } : null,
  ],
]);

/** By the track whose row shows them. */
function stripsOf(trace: Trace, replay: Replay | null): Map<number, Strip> {
  const strips = new Map<number, Strip>();
  for (const { id, kind, own } of trace.tracks)
    if (kind === TRACK_SYSTEM) strips.set(own || id, { track: id, thread: own || id, lanes: [] });
  for (const row of replay?.rows ?? [])
    if (row.kind === Replayed.Schedule) for (const lane of row.lanes) strips.get(lane.thread)?.lanes.push(lane);
  return strips;
}

export interface PlacedRow extends Row {
  top: number;
  pinned: boolean;
}

export interface Layout {
  rows: PlacedRow[];
  /** The pinned rows come first, and do not scroll. */
  pinnedHeight: number;
  height: number;
}

const byName = new Intl.Collator("en", { numeric: true });

function heading(key: string, title: string, detail: string, folded: Set<string>): Row {
  return { key, title, detail, height: 24, heading: true, folded: folded.has(key) };
}

function processGroups(trace: Trace, replay: Replay | null, folded: Set<string>): { heading: Row; rows: Row[] }[] {
  const tracksOf = new Map<number, Track[]>();
  for (const track of trace.tracks) if (!tracksOf.get(track.process)?.push(track)) tracksOf.set(track.process, [track]);
  const processes = new Map(trace.processes.map((process) => [process.id, process]));
  const strips = stripsOf(trace, replay);
  const kindOf = (track: Track) => (TRACK_KINDS.has(track.kind) ? track.kind : TRACK_THREAD);
  return [...tracksOf].map(([id, tracks]) => {
    const process = processes.get(id);
    const isMain = (track: Track) => Number(track.systemId === process?.pid);
    tracks.sort(
      (a, b) => isMain(b) - isMain(a) || byName.compare(a.name, b.name) || a.systemId - b.systemId || a.id - b.id,
    );
    return {
      heading: heading(`p${id}`, process?.name ?? "(unknown)", process?.pid ? String(process.pid) : "", folded),
      rows: [
        ...[...TRACK_KINDS].flatMap(([kind, make]) =>
          tracks
            .filter((track) => kindOf(track) === kind)
            .flatMap(
              (track) =>
                make(track, { trace, process, folded: folded.has(`t${track.id}`), strip: strips.get(track.id) }) ?? [],
            ),
        ),
        ...replayedRows(replay?.rows.filter((row) => row.process === id) ?? [], folded),
      ],
    };
  });
}

export function layOut(trace: Trace, choices: Pick<State, "replay" | "folded" | "pinned" | "filter">): Layout {
  const [folded, pinned] = [new Set(choices.folded), new Set(choices.pinned)];
  const groups = processGroups(trace, choices.replay, folded);
  const headed = groups.length > 1;
  groups.push({
    heading: heading("plots", "Plots", "", folded),
    rows: trace.plots.map((plot) => plotRow(plot, folded.has(`v${plot.site}`))),
  });
  const layout: Layout = { rows: [], pinnedHeight: 0, height: 0 };
  const place = (row: Row) => {
    layout.rows.push({ ...row, top: layout.height, pinned: pinned.has(row.key) });
    layout.height += row.height;
  };
  for (const { rows } of groups) rows.filter((row) => pinned.has(row.key)).forEach(place);
  layout.pinnedHeight = layout.height;
  for (const { heading, rows } of groups) {
    const shown = rows.filter(
      (row) =>
        !pinned.has(row.key) &&
        contains(`${headed ? heading.title : ""} ${row.title} ${row.named ? row.detail : ""}`, choices.filter),
    );
    if (headed && shown.length) place(heading);
    if (!headed || !folded.has(heading.key)) shown.forEach(place);
  }
  return layout;
}

/** The rows in sight, each with its `top` on the screen. The pinned ones come last, since they cover the others. */
export function rowsInSight(layout: Layout, scroll: number, height: number): PlacedRow[] {
  const moving = layout.rows.filter(
    (row) => !row.pinned && row.top + row.height - scroll > layout.pinnedHeight && row.top - scroll < height,
  );
  return [...moving.map((row) => ({ ...row, top: row.top - scroll })), ...layout.rows.filter((row) => row.pinned)];
}
