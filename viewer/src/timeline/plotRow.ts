// A plot. It slopes from point to point, or goes in steps; where points crowd, it covers the least to the greatest.
import { type Plot, PLOT_STEPPED, PLOT_UNIT_MASK, Unit } from "../api";
import { paintOf, theme } from "../colors";
import { count, duration, moment, real, size } from "../format";
import { siteOf, state } from "../store";
import type { Pen, Row, Scene } from "./scene";
import { Mark, MarkKind, MARKS, seriesKey } from "./tiles";

function signed(spell: (value: number) => string): (value: number) => string {
  return (value) => (value < 0 ? `−${spell(-value)}` : spell(value));
}

const UNITS: Partial<Record<number, (value: number) => string>> = {
  [Unit.Bytes]: signed(size),
  [Unit.Percent]: (value) => `${real(value)}%`,
  [Unit.Nanoseconds]: signed(duration),
};

export interface Series {
  /** The owner of its tiles. */
  owner: number;
  site: number;
  min: number;
  max: number;
  steps: boolean;
  spell: (value: number) => string;
  color: (colors: typeof theme) => string;
}

/** In order, from the last before the view to the first after it. */
function eachPoint(scene: Scene, series: Series, visit: (values: Float64Array, at: number) => void): void {
  let done = -Infinity;
  const pieces = scene.pieces(series.owner);
  for (const piece of pieces) {
    const values = piece.lanes.get(seriesKey(MarkKind.Plot, series.site))?.values;
    const [from, to] = [Math.max(piece.from, scene.view.from), Math.min(piece.to, scene.view.to)];
    for (let at = 0; values && at < values.length; at += Mark.Size) {
      const beyond = values[at] >= to;
      if (beyond && piece !== pieces[pieces.length - 1]) break;
      if (values[at] > done && !(values[at + Mark.Size] < from)) {
        done = values[at];
        visit(values, at);
      }
      if (beyond) break;
    }
  }
}

function draw(pen: Pen, scene: Scene, series: Series, top: number, height: number): void {
  const { min, max } = series;
  const y = (value: number) =>
    top + height - 5 - (height - 10) * (max > min ? (value / 2 - min / 2) / (max / 2 - min / 2) : 0.5);
  const [line, crowds, dots] = [new Path2D(), new Path2D(), new Path2D()];
  let [first, held, heldAt] = [NaN, NaN, NaN];
  eachPoint(scene, series, (values, at) => {
    const [begin, end] = [values[at], values[at + Mark.End]];
    const [left, right] = [scene.nearX(begin), scene.nearX(end)];
    const [high, low, last] = [y(values[at + Mark.Max]), y(values[at + Mark.Min]), y(values[at + Mark.Last])];
    if (Number.isNaN(first)) first = left;
    else if (series.steps || begin <= heldAt) line.lineTo(left, held);
    else {
      // Either end may lie far outside the canvas.
      const on = (x: number) => held + ((last - held) * (scene.time(x) - heldAt)) / (begin - heldAt);
      for (const x of [scene.nearX(heldAt), left])
        line.lineTo(x, Math.max(Math.min(on(x), Math.max(held, last)), Math.min(held, last)));
      if (left - scene.x(heldAt) > 10) dots.rect(left - 1.5, last - 1.5, 3, 3);
    }
    if (low - high > 1) crowds.rect(left - 0.5, high, right - left + 1, low - high);
    if (series.steps || right > left || Number.isNaN(held)) line.lineTo(left, last);
    line.lineTo(right, last);
    [held, heldAt] = [last, end];
  });
  if (Number.isNaN(first)) return;
  const end = Math.max(scene.nearX(state.trace?.to ?? 0), scene.nearX(heldAt));
  line.lineTo(end, held);
  pen.strokeStyle = pen.fillStyle = series.color(theme);
  pen.lineWidth = 1;
  pen.lineJoin = "bevel";
  pen.stroke(line);
  pen.fill(crowds);
  pen.fill(dots);
  line.lineTo(end, top + height - 1);
  line.lineTo(first, top + height - 1);
  pen.globalAlpha = 0.15;
  pen.fill(line);
  pen.globalAlpha = 1;
}

export function seriesRow(
  label: Pick<Row, "key" | "title" | "detail" | "named">,
  series: Series,
  folded: boolean,
): Row {
  const height = folded ? 24 : 44;
  return {
    ...label,
    height,
    folded,
    owners: [series.owner],
    draw: (pen, scene, top) => draw(pen, scene, series, top, height),
    hit(scene, x) {
      const before: Float64Array[] = [];
      eachPoint(scene, series, (values, at) => {
        if (values[at] <= scene.time(x + 1)) before[0] = values.subarray(at, at + Mark.Size);
      });
      const point = before.at(0);
      if (!point) return null;
      // Past a crowd of points, its last is the one that counts.
      const value: [string, string][] =
        point[Mark.Amount] === 1 || point[Mark.End] < scene.time(x - 3)
          ? [["Value", series.spell(point[Mark.Last])]]
          : [
              ["Values", `${series.spell(point[Mark.Min])} – ${series.spell(point[Mark.Max])}`],
              ["Points", count(point[Mark.Amount])],
            ];
      return { title: label.title, color: series.color(theme), facts: [...value, ["At", moment(point[Mark.End])]] };
    },
  };
}

export function plotRow({ site, styled, min, max }: Plot, folded: boolean): Row {
  const { style, color } = siteOf(styled);
  const spell = UNITS[style & PLOT_UNIT_MASK] ?? real;
  return seriesRow(
    {
      key: `v${site}`,
      title: siteOf(site).name,
      detail: min === null || max === null ? "no finite value" : `${spell(min)} – ${spell(max)}`,
    },
    {
      owner: MARKS,
      site,
      min: min ?? 0,
      max: max ?? 0,
      steps: (style & PLOT_STEPPED) !== 0,
      spell,
      color: (colors) => (color === null ? colors.accent : paintOf(styled).fill),
    },
    folded,
  );
}
