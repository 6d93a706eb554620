// The ways to move the view.
import type { Interval, ZoneId } from "./api";
import { clamp } from "./format";
import { isFollowing, state, update } from "./store";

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

export function jumpToZone({ track, depth, begin }: ZoneId, duration: number): void {
  jumpTo({ from: begin, to: begin + duration });
  update({ zone: { track, depth, begin }, reveal: track });
}

export function jumpToMoment(time: number, track?: number): void {
  const half = (state.view.to - state.view.from) / 2;
  jumpTo({ from: time - half, to: time + half }, 0);
  update(track ? { cursor: time, reveal: track } : { cursor: time });
}

export function togglePause(): void {
  if (state.trace?.live) update({ paused: !state.paused });
}
