// The ruler, its grid, and what is drawn over all rows.
import { theme } from "../colors";
import { clamp, count, duration, moment } from "../format";
import { type Selection, state } from "../store";
import { type Pen, type Scene, textWidth } from "./scene";

export const RULER_HEIGHT = 28;
const LEAST_TICK_PIXELS = 90;

const STEPS = [
  ...Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat(),
  ...[10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200].map((seconds) => seconds * 1e9),
];

export function ticksOf(scene: Scene): { step: number; times: number[] } {
  const least = LEAST_TICK_PIXELS / scene.scale;
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / 86400e9) * 86400e9;
  const first = Math.ceil(scene.view.from / step);
  return {
    step,
    times: Array.from(
      { length: Math.max(Math.floor(scene.view.to / step) - first + 1, 0) },
      (_, i) => (first + i) * step,
    ),
  };
}

function drawChip(pen: Pen, text: string, x: number, back: string, ink: string): void {
  pen.fillStyle = back;
  pen.beginPath();
  pen.roundRect(x, 5, textWidth(pen, text) + 12, 18, 4);
  pen.fill();
  pen.fillStyle = ink;
  pen.fillText(text, x + 6, 14.5);
}

/** A zone is outlined where it lies, and needs no more. */
function selectedStretch(): Selection | null {
  return state.selection?.kind === "range" || state.selection?.kind === "frame" ? state.selection : null;
}

/** Below a millisecond, labels count from a round time that is shown once. */
export function drawRuler(pen: Pen, scene: Scene): void {
  const { step, times } = ticksOf(scene);
  const unit = step >= 1e3 ? 1e3 : 1;
  const base = step < 1e6 ? Math.floor(Math.max(scene.view.from, 0) / (unit * 1e3)) * unit * 1e3 : 0;
  const baseText = base ? moment(base, unit * 1e3) : "";
  for (const time of times) {
    const x = Math.round(scene.x(time));
    pen.fillStyle = theme.line;
    pen.fillRect(x, 8, 1, RULER_HEIGHT);
    pen.fillStyle = theme.faint;
    const label =
      step < 1e6 ? `${base ? "+" : ""}${count((time - base) / unit)} ${unit > 1 ? "µs" : "ns"}` : moment(time, step);
    if (!base || x > textWidth(pen, baseText) + 14) pen.fillText(label, x + 5, 14.5);
  }
  if (base) drawChip(pen, baseText, 2, theme.line, theme.text);
  pen.fillStyle = theme.faint;
  if (state.limit)
    pen.fillRect(scene.nearX(state.limit.from), 0, scene.nearX(state.limit.to) - scene.nearX(state.limit.from), 2);
  const range = selectedStretch();
  if (!range || range.to < scene.view.from || range.from > scene.view.to) return;
  const [left, right] = [scene.nearX(range.from), scene.nearX(range.to)];
  const label = duration(range.to - range.from);
  const width = textWidth(pen, label) + 12;
  pen.fillStyle = theme.accent;
  pen.fillRect(left, RULER_HEIGHT - 3, right - left, 3);
  drawChip(pen, label, clamp((left + right - width) / 2, 0, scene.width - width), theme.accent, theme.back);
}

export function drawSelectedTimes(pen: Pen, scene: Scene): void {
  const range = selectedStretch();
  if (range) {
    const [left, right] = [Math.round(scene.nearX(range.from)), Math.round(scene.nearX(range.to))];
    pen.fillStyle = theme.accent;
    for (const x of [left, right]) pen.fillRect(x, 0, 1, scene.height);
    pen.globalAlpha = 0.09;
    pen.fillRect(left, 0, right - left, scene.height);
    pen.globalAlpha = 1;
  }
  if (state.selection?.kind === "message") {
    pen.fillStyle = theme.message;
    pen.fillRect(Math.round(scene.nearX(state.selection.from)), 0, 1, scene.height);
  }
}
