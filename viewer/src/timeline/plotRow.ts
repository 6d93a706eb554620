// A plot. Each value holds until the next; where points crowd, the line covers all from the least to the greatest.
import type { Plot } from "../api";
import { theme } from "../colors";
import { count, moment, real } from "../format";
import { siteOf, state } from "../store";
import type { Pen, Row, Scene } from "./scene";
import { Mark, MarkKind, seriesKey } from "./tiles";

/** In order, from the last before the view. */
function eachPoint(scene: Scene, plot: Plot, visit: (values: Float64Array, at: number) => void): void {
  let done = -Infinity;
  for (const piece of scene.pieces()) {
    const values = piece.lanes.get(seriesKey(MarkKind.Plot, plot.site))?.values;
    const from = Math.max(piece.from, scene.view.from);
    for (let at = 0; values && at < values.length && values[at] <= Math.min(piece.to, scene.view.to); at += Mark.Size) {
      if (values[at] <= done || values[at + Mark.Size] < from) continue;
      done = values[at];
      visit(values, at);
    }
  }
}

function draw(pen: Pen, scene: Scene, plot: Plot, top: number, height: number): void {
  const [min, max] = [plot.min ?? 0, plot.max ?? 0];
  const y = (value: number) =>
    top + height - 5 - (height - 10) * (max > min ? (value / 2 - min / 2) / (max / 2 - min / 2) : 0.5);
  const line = new Path2D();
  let [first, held] = [NaN, NaN];
  eachPoint(scene, plot, (values, at) => {
    const [left, right] = [scene.nearX(values[at]), scene.nearX(values[at + Mark.End])];
    const [high, low] = [y(values[at + Mark.Max]), y(values[at + Mark.Min])];
    if (Number.isNaN(first)) first = left;
    else line.lineTo(left, held);
    for (let x = left; low > high && x <= right; x += 1.5) {
      line.lineTo(x, low);
      line.lineTo(x, high);
    }
    held = Number.isNaN(values[at + Mark.Last]) ? (high + low) / 2 : y(values[at + Mark.Last]);
    line.lineTo(right, held);
  });
  if (Number.isNaN(first)) return;
  const end = scene.nearX(state.trace?.to ?? 0);
  line.lineTo(end, held);
  pen.strokeStyle = pen.fillStyle = theme.accent;
  pen.lineWidth = 1;
  pen.lineJoin = "bevel";
  pen.stroke(line);
  line.lineTo(end, top + height - 1);
  line.lineTo(first, top + height - 1);
  pen.globalAlpha = 0.13;
  pen.fill(line);
  pen.globalAlpha = 1;
}

export function plotRow(plot: Plot, folded: boolean): Row {
  const height = folded ? 24 : 44;
  const title = siteOf(plot.site).name;
  return {
    key: `v${plot.site}`,
    title,
    height,
    foldable: true,
    detail: plot.min === null || plot.max === null ? "no finite value" : `${real(plot.min)} – ${real(plot.max)}`,
    draw: (pen, scene, top) => draw(pen, scene, plot, top, height),
    hit(scene, x) {
      const before: Float64Array[] = [];
      eachPoint(scene, plot, (values, at) => {
        if (values[at] <= scene.time(x + 1)) before[0] = values.subarray(at, at + Mark.Size);
      });
      const point = before.at(0);
      if (!point) return null;
      const value: [string, string][] =
        point[Mark.Amount] === 1
          ? [["Value", real(point[Mark.Min])]]
          : [
              ["Values", `${real(point[Mark.Min])} – ${real(point[Mark.Max])}`],
              ["Points", count(point[Mark.Amount])],
            ];
      return { title, color: theme.accent, facts: [...value, ["At", moment(point[Mark.Begin])]] };
    },
  };
}
