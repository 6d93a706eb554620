// What the system saw of a thread, in a strip under its zones: when it ran, was preempted or was blocked, and its samples.
import { Doing, type ReplayedLane } from "../api";
import { theme } from "../colors";
import { counted, duration, moment, percent } from "../format";
import { state, update } from "../store";
import { drawShares, longestIn } from "./lanes";
import type { Hit, Pen, Scene } from "./scene";
import { eachItem, Mark, MarkKind, seriesKey, Span } from "./tiles";

const STATE_HEIGHT = 7;
const SAMPLE_HEIGHT = 7;

export interface Strip {
  /** The system's track. */
  track: number;
  /** The track by which questions name the thread. */
  thread: number;
  lanes: ReplayedLane[];
  /** The lane of its sampled functions. */
  samples?: ReplayedLane;
}

function nameOf(doing: Doing): string {
  return doing === Doing.Running ? "Running" : doing === Doing.Preempted ? "Preempted" : "Blocked";
}

function colorOf(doing: Doing): string {
  return doing === Doing.Running ? theme.good : doing === Doing.Preempted ? theme.slow : theme.line;
}

function stateHeight(): number {
  return state.trace?.has.scheduling ? STATE_HEIGHT : 0;
}

export function stripHeight(): number {
  return stateHeight() + (state.trace?.has.samples ? SAMPLE_HEIGHT : 0);
}

export function drawStrip(pen: Pen, scene: Scene, strip: Strip, top: number): void {
  if (strip.lanes.length)
    drawShares(
      pen,
      scene,
      top,
      STATE_HEIGHT - 1,
      strip.lanes.map(({ track, number }) => ({ track, color: colorOf(number) })),
    );
  pen.fillStyle = theme.accent;
  pen.beginPath();
  eachItem(scene.pieces(), seriesKey(MarkKind.Sample, strip.track), Mark.Size, scene.view, (values, at) => {
    const left = Math.round(scene.nearX(values[at]));
    pen.rect(
      left,
      top + stateHeight() + 1,
      Math.max(Math.round(scene.nearX(values[at + Mark.End])) - left, 1),
      SAMPLE_HEIGHT - 3,
    );
  });
  pen.fill();
}

function hitState(scene: Scene, strip: Strip, x: number): Hit | null {
  const near = scene.around(x, 1);
  const found: { doing: Doing; span: Float64Array; ns: number }[] = [];
  for (const { track, number } of strip.lanes)
    eachItem(scene.pieces(track), 0, Span.Size, near, (values, at) => {
      const span = values.subarray(at, at + Span.Size);
      const overlap = Math.min(span[Span.End], near.to) - Math.max(span[Span.Begin], near.from);
      found.push({
        doing: number,
        span,
        ns: (overlap * span[Span.Busy]) / Math.max(span[Span.End] - span[Span.Begin], 1),
      });
    });
  const most = found.sort((a, b) => b.ns - a.ns).at(0);
  if (!most) return null;
  const [extent, color] = [longestIn(most.span), colorOf(most.doing)];
  if (most.span[Span.Count] === 1 && most.span[Span.Longest] * scene.scale >= 2) {
    const core = state.meanings.get(most.span[Span.Site])?.core;
    const facts: Hit["facts"] = [
      ["Time", duration(most.span[Span.Longest])],
      ["Begins", moment(extent.from)],
    ];
    if (core !== undefined) facts.push([most.doing === Doing.Running ? "Core" : "Last core", String(core)]);
    return { title: nameOf(most.doing), color, facts, extent };
  }
  const timeOf = (doing?: Doing) =>
    found.reduce((sum, each) => sum + (each.doing === (doing ?? each.doing) ? each.ns : 0), 0);
  const facts = [Doing.Running, Doing.Preempted, Doing.Blocked].map((doing): [string, string] => [
    nameOf(doing),
    percent(timeOf(doing), timeOf()),
  ]);
  return { title: "Around here", color, facts, extent };
}

function hitSamples(scene: Scene, strip: Strip, x: number): Hit | null {
  const sum = { from: Infinity, to: -Infinity, amount: 0 };
  eachItem(scene.pieces(), seriesKey(MarkKind.Sample, strip.track), Mark.Size, scene.around(x, 3), (values, at) => {
    sum.from = Math.min(sum.from, values[at]);
    sum.to = Math.max(sum.to, values[at + Mark.End] + 1);
    sum.amount += values[at + Mark.Amount];
  });
  if (!sum.amount) return null;
  return {
    title: counted(sum.amount, "sample"),
    color: theme.accent,
    facts: [["At", moment(sum.from)]],
    listed: { what: "samples", from: sum.from, to: sum.to, tracks: strip.track },
    click: () => update({ panel: "samples", thread: strip.thread }),
  };
}

export function hitStrip(scene: Scene, strip: Strip, x: number, y: number): Hit | null {
  return y < stateHeight() ? hitState(scene, strip, x) : hitSamples(scene, strip, x);
}
