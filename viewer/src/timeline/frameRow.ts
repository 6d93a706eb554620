// A set of frames, coloured against the target rate.
import type { Track } from "../api";
import { frameGrade, theme } from "../colors";
import { count, duration, moment } from "../format";
import { trackName } from "../names";
import { select, zoneSelected } from "../navigate";
import { longestIn, spanAt } from "./lanes";
import type { Hit, Row, Scene } from "./scene";
import { eachItem, Span } from "./tiles";

const HEIGHT = 23;

export function hitFrame(scene: Scene, track: number, x: number): Hit | null {
  const span = spanAt(scene, track, 0, x);
  if (!span?.[Span.Longest] && span?.[Span.Count] !== 1) return null;
  const [ns, extent] = [span[Span.Longest], longestIn(span)];
  return {
    title: span[Span.Count] === 1 ? "Frame" : `The slowest of ${count(span[Span.Count])} frames`,
    color: theme[frameGrade(ns)],
    facts: [
      ["Time", duration(ns)],
      ["Rate", ns ? `${(1e9 / ns).toFixed(1)} fps` : "–"],
      ["Begins", moment(extent.from)],
    ],
    extent,
    click: () => select(zoneSelected({ track, depth: 0, site: span[Span.Site], begin: extent.from, end: extent.to })),
  };
}

export function frameRow(track: Track): Row {
  return {
    key: `t${track.id}`,
    title: track.name === "frame" ? "Frames" : trackName(track.id),
    detail: track.name === "frame" ? "" : "frames",
    height: HEIGHT,
    owners: [track.id],
    draw(pen, scene, top) {
      pen.textAlign = "center";
      eachItem(scene.pieces(track.id), 0, Span.Size, scene.view, (values, at) => {
        const left = Math.round(Math.max(scene.x(values[at]), 0));
        const width = Math.max(Math.round(Math.min(scene.x(values[at + Span.End]), scene.width)) - left, 1);
        const grade = frameGrade(values[at + Span.Longest]);
        const drawn = width > 2 && values[at + Span.Count] === 1 ? width - 1 : width;
        pen.fillStyle = theme[grade];
        pen.globalAlpha = grade === "good" ? 0.25 : width > 48 ? 0.35 : 0.85;
        pen.fillRect(left, top + 3, drawn, HEIGHT - 7);
        pen.globalAlpha = 1;
        if (width <= 48 || values[at + Span.Count] !== 1) return;
        pen.fillStyle = theme.text;
        pen.fillText(duration(values[at + Span.Longest]), left + width / 2, top + HEIGHT / 2);
      });
      pen.textAlign = "left";
    },
    hit: (scene, x) => hitFrame(scene, track.id, x),
  };
}
