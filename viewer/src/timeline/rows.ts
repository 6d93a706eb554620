// Which rows the timeline has, and where.
import {
  isReplayed,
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
import { clamp, contains } from "../format";
import type { State } from "../store";
import { frameRow } from "./frameRow";
import { LANE_HEIGHT } from "./lanes";
import { noteRow } from "./noteRow";
import { plotRow } from "./plotRow";
import { replayedRows } from "./replayedRows";
import { sampleRow } from "./sampleRow";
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
  for (const row of replay?.rows ?? [])
    for (const lane of row.kind === Replayed.Samples ? row.lanes : []) {
      const strip = strips.get(lane.thread);
      if (strip) strip.samples = lane;
    }
  return strips;
}

/** Its top counts from the first of the pinned rows, or of the others. */
export interface PlacedRow extends Row {
  top: number;
  pinned: boolean;
}

export interface Layout {
  rows: PlacedRow[];
  pinnedHeight: number;
  /** Of the others. */
  height: number;
}

/** The pinned rows have the top of the screen. They and the others scroll apart. */
export interface Viewport extends Pick<State, "scroll" | "pinnedScroll"> {
  pinnedRoom: number;
  room: number;
}

type Choices = Pick<State, "replay" | "notes" | "folded" | "pinned" | "filter">;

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
            .flatMap((track) => {
              const strip = strips.get(track.id);
              const row = make(track, { trace, process, folded: folded.has(`t${track.id}`), strip });
              return row ? [row, ...(strip?.samples ? [sampleRow(strip.samples, folded)] : [])] : [];
            }),
        ),
        ...replayedRows(replay?.rows.filter((row) => row.process === id) ?? [], folded),
      ],
    };
  });
}

function groupsOf(trace: Trace, { replay, folded }: Choices) {
  const turned = new Set(folded);
  const groups = processGroups(trace, replay, turned);
  const headed = groups.length > 1;
  const plots = trace.plots.map((plot) => plotRow(plot, turned.has(`v${plot.site}`)));
  return [...groups, { heading: heading("plots", "Plots", "", turned), rows: plots }].map(({ heading, rows }) => ({
    heading: headed ? heading : null,
    rows,
  }));
}

function passes(row: Row, heading: Row | null, filter: string): boolean {
  return contains(
    `${heading?.title ?? ""} ${heading?.detail ?? ""} ${row.title} ${row.named ? row.detail : ""}`,
    filter,
  );
}

/** Under the last row and under a lane that is gone to, so that a banner does not push it out of sight. */
const FOOT_ROOM = 2 * LANE_HEIGHT;

export function layOut(trace: Trace, choices: Choices): Layout {
  const pinned = new Set(choices.pinned);
  const layout: Layout = { rows: [], pinnedHeight: 0, height: 0 };
  const place = (row: Row) => {
    const part = pinned.has(row.key) ? "pinnedHeight" : "height";
    layout.rows.push({ ...row, top: layout[part], pinned: pinned.has(row.key) });
    layout[part] += row.height;
  };
  if (choices.notes.length) place(noteRow(choices.notes));
  for (const { heading, rows } of groupsOf(trace, choices)) {
    const shown = rows.filter((row) => !pinned.has(row.key) && passes(row, heading, choices.filter));
    rows.filter((row) => pinned.has(row.key)).forEach(place);
    if (heading && shown.length) place(heading);
    if (!heading?.folded) shown.forEach(place);
  }
  if (layout.height) layout.height += FOOT_ROOM;
  return layout;
}

export function viewportOf(layout: Layout, height: number, wanted: Pick<State, "scroll" | "pinnedScroll">): Viewport {
  const pinnedRoom = Math.min(layout.pinnedHeight, Math.floor(Math.max(height / 2, height - layout.height)));
  const room = height - pinnedRoom;
  return {
    pinnedRoom,
    room,
    scroll: Math.round(clamp(wanted.scroll, 0, layout.height - room)),
    pinnedScroll: Math.round(clamp(wanted.pinnedScroll, 0, layout.pinnedHeight - pinnedRoom)),
  };
}

export function topOnScreen({ top, pinned }: PlacedRow, { pinnedRoom, scroll, pinnedScroll }: Viewport): number {
  return pinned ? top - pinnedScroll : pinnedRoom + top - scroll;
}

/** The rows in sight, each with its `top` on the screen. The pinned ones come last. */
export function rowsInSight(layout: Layout, viewport: Viewport): PlacedRow[] {
  const inSight = ({ top, height, pinned }: PlacedRow) => {
    const [scroll, room] = pinned ? [viewport.pinnedScroll, viewport.pinnedRoom] : [viewport.scroll, viewport.room];
    return top + height > scroll && top < scroll + room;
  };
  return layout.rows
    .filter(inSight)
    .sort((a, b) => Number(a.pinned) - Number(b.pinned))
    .map((row) => ({ ...row, top: topOnScreen(row, viewport) }));
}

export function toggled(keys: string[], key: string): string[] {
  return keys.includes(key) ? keys.filter((each) => each !== key) : [...keys, key];
}

/** The changes that bring a lane into sight: its row is let through the filter, expanded and scrolled to. */
export function toReveal(
  trace: Trace,
  state: State,
  { track, depth }: { track: number; depth: number },
  height: number,
) {
  const shows = (row: Row) => row.key === `t${track}` || row.owners?.includes(track);
  let { folded, filter } = state;
  for (const { heading, rows } of groupsOf(trace, state)) {
    const row = rows.find(shows);
    const isLoose = row && !state.pinned.includes(row.key);
    if (isLoose && !passes(row, heading, filter)) filter = "";
    if (isLoose && heading?.folded) folded = toggled(folded, heading.key);
    if (row?.folded && (depth > 0 || isReplayed(track))) folded = toggled(folded, row.key);
  }
  const layout = layOut(trace, { ...state, folded, filter });
  const viewport = viewportOf(layout, height, state);
  const row = layout.rows.find(shows);
  if (!row) return {};
  const [key, room] = row.pinned
    ? (["pinnedScroll", viewport.pinnedRoom] as const)
    : (["scroll", viewport.room] as const);
  // Of a row that is too tall to be seen whole, the lane is what counts.
  const lane = row.top + (row.topOf?.(track, depth) ?? 0);
  const [top, bottom] =
    row.height + FOOT_ROOM <= room
      ? [row.top, row.top + row.height]
      : [Math.max(lane - room / 2, row.top), lane + LANE_HEIGHT];
  return { folded, filter, [key]: Math.min(Math.max(viewport[key], bottom + FOOT_ROOM - room), top) };
}
