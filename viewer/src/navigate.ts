// The ways to move the view, and to select.
import { type Interval, isReplayed, type Placed, TRACK_FRAMES } from "./api";
import { clamp } from "./format";
import { choice, choose, isFollowing, type Selection, type State, state, update } from "./store";

const NARROWEST_NS = 10;
const FIRST_LIVE_WIDTH_NS = 2e9;

export function wholeTrace(): Interval {
  const { from, to } = state.trace ?? { from: 0, to: 0 };
  const margin = Math.max((to - from) / 100, NARROWEST_NS);
  return { from: from - margin, to: to + margin };
}

export function liveEdge(width = FIRST_LIVE_WIDTH_NS): Interval {
  const { from, to } = state.trace ?? { from: 0, to: 0 };
  const start = Math.max(from, to - width);
  return { from: start, to: start + width };
}

function allowedWidth(width: number): number {
  const whole = wholeTrace();
  return clamp(width, NARROWEST_NS, Math.max(whole.to - whole.from, state.trace?.live ? FIRST_LIVE_WIDTH_NS : 0));
}

export function withinTrace(view: Interval): Interval {
  const whole = wholeTrace();
  const width = allowedWidth(view.to - view.from);
  const from = clamp(view.from, whole.from, whole.to - width);
  return { from, to: from + width };
}

/** Going anywhere in a live trace pauses it, or the view would be snatched away again. */
export function moveTo(view: Interval): void {
  update({ view: withinTrace(view), paused: state.trace?.live === true });
}

export function pan(ns: number): void {
  moveTo({ from: state.view.from + ns, to: state.view.to + ns });
}

/** `anchor` is the place that stays put, from 0 at the left to 1 at the right. */
export function zoom(factor: number, anchor: number): void {
  const before = state.view.to - state.view.from;
  const width = allowedWidth(before * factor);
  const from = state.view.from + (before - width) * anchor;
  if (isFollowing()) update({ view: liveEdge(width) });
  else moveTo({ from, to: from + width });
}

export function jumpTo({ from, to }: Interval, margin = 0.1): void {
  const width = Math.max((to - from) * (1 + 2 * margin), NARROWEST_NS);
  state.jumps++;
  moveTo({ from: (from + to - width) / 2, to: (from + to + width) / 2 });
}

export function showAll(): void {
  jumpTo(wholeTrace(), 0);
}

export const nothingSelected: Selection = { kind: "range", from: 0, to: 0, track: 0, depth: 0, site: 0 };

export function rangeSelected({ from, to }: Interval): Selection {
  return { ...nothingSelected, from, to };
}

/** Or a frame, if that is what its track holds. */
export function zoneSelected({ track, depth, begin, end, site }: Placed): Selection {
  const kind = state.tracks.get(track)?.kind === TRACK_FRAMES ? "frame" : "zone";
  return { kind, track, depth, site, from: begin, to: end };
}

export function momentSelected(time: number, track = 0, site = 0): Selection {
  return { kind: "message", from: time, to: time, track, depth: 0, site };
}

/** Whether it is a zone or a frame. */
export function isTimed(selection: Selection | null): selection is Selection & { kind: "zone" | "frame" } {
  return selection?.kind === "zone" || selection?.kind === "frame";
}

export function isSelected({ track, depth, begin }: Pick<Placed, "track" | "depth" | "begin">): boolean {
  const { selection } = state;
  return isTimed(selection) && selection.track === track && selection.depth === depth && selection.from === begin;
}

/** The site of the selected zone or frame, unless it is a span; or 0. */
export function selectedSite(): number {
  return isTimed(state.selection) && !isReplayed(state.selection.track) ? state.selection.site : 0;
}

/** The range that holds it. A zone counts where it ends, so this takes in its end and leaves out its neighbour's. */
export function scopeOf(selection: Selection | null): Interval | null {
  if (!selection || selection.kind === "message") return null;
  const shift = selection.kind === "range" ? 0 : 1;
  return { from: selection.from + shift, to: selection.to + shift };
}

/** The sites that Explain was led through, from the outermost. Empty while it follows the selection. */
export function explainedPath(): number[] {
  return choice("explain", "").split(",").filter(Boolean).map(Number).filter(Number.isSafeInteger);
}

export function explain(...path: number[]): void {
  choose({ explain: path.length ? path.join() : null }, { panel: "explain" });
}

export function find(site: number, ofSpans = false): void {
  choose({ find: site, "find.spans": ofSpans || null, "find.band": null, "find.instances": null }, { panel: "find" });
}

export function showCode(name: string, module: string, also: Partial<State> = {}): void {
  choose({ code: name, "code.module": module, "code.line": null }, { ...also, panel: "code" });
}

function setSelection(selection: Selection | null, also: Partial<State>): void {
  const keepsPath = selection && explainedPath().at(-1) === selection.site;
  choose(keepsPath ? {} : { explain: null }, {
    selection,
    ...(selection && { paused: state.trace?.live === true }),
    ...also,
  });
}

/** For what is picked on the timeline. A limit moves on to a new range or frame. */
export function select(selection: Selection | null, also: Partial<State> = {}): void {
  const limits = state.limit && (selection?.kind === "range" || selection?.kind === "frame");
  setSelection(selection, limits ? { limit: scopeOf(selection), ...also } : also);
}

export function clearSelection(): void {
  select(null, { limit: null });
}

export function zoomToSelection(): void {
  const { selection, view } = state;
  if (!selection) return;
  const half = (view.to - view.from) / 2;
  if (selection.kind === "message") jumpTo({ from: selection.from - half, to: selection.from + half }, 0);
  else jumpTo(selection);
  if (selection.track) update({ reveal: { track: selection.track, depth: selection.depth } });
}

/** Selects it and brings it into sight. The list that it was chosen from stays as it is. */
export function goTo(selection: Selection): void {
  setSelection(selection, {});
  zoomToSelection();
}

export function goToZone(zone: Placed): void {
  goTo(zoneSelected(zone));
}

export function togglePause(): void {
  if (state.trace?.live) update({ paused: !state.paused });
}
