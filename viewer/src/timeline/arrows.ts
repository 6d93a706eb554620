// What ties the selection to others: outlines on them, arrows that carry the time between, and the critical path.
import { PathState, type Placed, type Ties } from "../api";
import { theme } from "../colors";
import { duration } from "../format";
import type { Path } from "../reports";
import { state } from "../store";
import { LANE_HEIGHT } from "./lanes";
import { type Layout, topOnScreen, type Viewport } from "./rows";
import { type Pen, type Scene, textWidth } from "./scene";

const MOST_LABELS = 3;

interface Point {
  x: number;
  y: number;
}

/** The top of the zone's lane on the screen, which may be out of sight; null if its row is not shown. */
function topOf({ track, depth }: Pick<Placed, "track" | "depth">, layout: Layout, viewport: Viewport): number | null {
  for (const row of layout.rows) {
    const top = row.topOf?.(track, depth) ?? null;
    if (top !== null) return topOnScreen(row, viewport) + top;
  }
  return null;
}

function drawArrow(pen: Pen, scene: Scene, from: Point, to: Point, label: string): void {
  const bend = Math.max(Math.min((to.x - from.x) / 2, 80), 18);
  const path = new Path2D();
  path.moveTo(from.x, from.y);
  path.bezierCurveTo(from.x + bend, from.y, to.x - bend - 5, to.y, to.x - 5, to.y);
  // A pale edge keeps it legible over any zone.
  for (const [color, width] of [
    [theme.back, 4],
    [theme.text, 1.5],
  ] as const) {
    pen.strokeStyle = color;
    pen.lineWidth = width;
    pen.stroke(path);
  }
  pen.fillStyle = theme.text;
  pen.beginPath();
  pen.arc(from.x, from.y, 2.5, 0, 2 * Math.PI);
  pen.moveTo(to.x, to.y);
  pen.lineTo(to.x - 7, to.y - 4);
  pen.lineTo(to.x - 7, to.y + 4);
  pen.fill();
  const width = textWidth(pen, label) + 12;
  if (!label || to.x < 0 || from.x > scene.width || (to.x - from.x < width + 16 && Math.abs(to.y - from.y) < 40))
    return;
  const [x, y] = [(from.x + to.x - width) / 2, (from.y + to.y) / 2];
  pen.beginPath();
  pen.roundRect(x, y - 8, width, 16, 8);
  pen.fill();
  pen.fillStyle = theme.back;
  pen.fillText(label, x + 6, y + 0.5);
}

function outline(pen: Pen, scene: Scene, zone: Placed, top: number): void {
  const left = Math.round(scene.nearX(zone.begin));
  pen.strokeStyle = theme.text;
  pen.lineWidth = 1;
  pen.strokeRect(left + 0.5, top + 0.5, Math.max(Math.round(scene.nearX(zone.end)) - left - 2, 1), LANE_HEIGHT - 2);
}

export function drawTies(pen: Pen, scene: Scene, ties: Ties, layout: Layout, viewport: Viewport): void {
  const farX = (time: number) => Math.max(-4000, Math.min(scene.x(time), scene.width + 4000));
  const join = (from: Placed, time: number, to: Placed, label: string) => {
    const [above, below] = [topOf(from, layout, viewport), topOf(to, layout, viewport)];
    if (above !== null) outline(pen, scene, from, above);
    if (below !== null) outline(pen, scene, to, below);
    if (above === null || below === null) return;
    const middle = LANE_HEIGHT / 2;
    drawArrow(pen, scene, { x: farX(time), y: above + middle }, { x: farX(to.begin), y: below + middle }, label);
  };
  // Among many, the labels would hide each other.
  const labelled = ties.submissions.length <= MOST_LABELS;
  for (const { cpu, gpu, thread, time, delay } of ties.submissions) {
    const from = cpu ?? { track: thread, depth: 0, site: 0, begin: time, end: time };
    if (gpu) join(from, time, gpu, labelled && delay !== null && delay > 0 ? duration(delay) : "");
  }
  const wait = state.selection;
  if (wait && ties.wake?.track && !ties.wake.outcome) {
    const [above, below] = [{ track: ties.wake.track, depth: 0 }, wait].map((lane) => topOf(lane, layout, viewport));
    const at = (time: number, top: number) => ({ x: farX(time), y: top + LANE_HEIGHT / 2 });
    if (above !== null && below !== null) drawArrow(pen, scene, at(ties.wake.time, above), at(wait.to, below), "");
  }
  // Each phase follows the one that ended last of those before it.
  let last: Placed | undefined;
  for (const zone of ties.request?.zones ?? []) {
    if (last)
      join(last, Math.min(last.end, zone.begin), zone, zone.begin > last.end ? duration(zone.begin - last.end) : "");
    if (!last || zone.end > last.end) last = zone;
  }
}

/** A line along the top of each thread that it passes through, and a tint over its zones. It is dashed in a wait. */
export function drawPath(pen: Pen, scene: Scene, steps: Path, layout: Layout, viewport: Viewport): void {
  const [solid, dashed, across, tint] = [new Path2D(), new Path2D(), new Path2D(), new Path2D()];
  const tops = new Map<number, number | null>();
  let lastY: number | null = null;
  for (const { track, state: doing, from, to } of steps) {
    if (!tops.has(track)) tops.set(track, topOf({ track, depth: 0 }, layout, viewport));
    const top = tops.get(track) ?? null;
    const y = top === null ? null : top - 3;
    if (y !== null && to >= scene.view.from && from <= scene.view.to) {
      const [left, right] = [scene.nearX(from), scene.nearX(to)];
      if (lastY !== null && lastY !== y) {
        across.moveTo(Math.round(left) + 0.5, lastY);
        across.lineTo(Math.round(left) + 0.5, y);
      }
      const line = doing === PathState.Work ? solid : dashed;
      line.moveTo(left, y);
      line.lineTo(right, y);
      tint.rect(left, y, right - left, LANE_HEIGHT + 2);
    }
    lastY = y;
  }
  pen.save();
  pen.fillStyle = pen.strokeStyle = theme.bad;
  pen.lineWidth = 3;
  pen.stroke(solid);
  pen.lineWidth = 1;
  pen.stroke(across);
  pen.lineWidth = 3;
  pen.setLineDash([3, 3]);
  pen.stroke(dashed);
  pen.globalAlpha = 0.12;
  pen.fill(tint);
  pen.restore();
}
