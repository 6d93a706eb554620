// Draws one track's zones. Tens of thousands of rectangles would take too long, so each lane is painted into two
// rows of pixels, which are then stretched: a cap that only wide zones reach, and a body.
import type { Process, Track } from "../api";
import { paintOf, theme } from "../colors";
import { duration } from "../format";
import { siteOf, state } from "../store";
import { hatch, type Pen, type Scene, textWidth, writeFitted } from "./scene";
import { eachItem, Span, UNFINISHED } from "./tiles";

export const LANE_HEIGHT = 17;
const ZONE_HEIGHT = LANE_HEIGHT - 1;
const CAP_HEIGHT = 3;
const LABEL_FROM_PIXELS = 28;
const DIMMED = 0.25;

/** A zone that needs more than its colour. */
interface Detail {
  values: Float64Array;
  at: number;
  y: number;
  spike: boolean;
}

/** One for each track in sight, since painting again on one that has been drawn from makes the browser copy it. */
const sheets: OffscreenCanvas[] = [];
let sheetsUsed = 0;
let pixels = new Uint32Array(0);

export function startLanes(): void {
  sheetsUsed = 0;
}

function highlighted(): number | null {
  return state.panel === "find" ? state.found : null;
}

function paintLane(
  scene: Scene,
  track: number,
  depth: number,
  cap: number,
  width: number,
  y: number,
  details: Detail[],
) {
  const ratio = devicePixelRatio;
  const [scale, from, found, row] = [scene.scale * ratio, scene.view.from, highlighted(), pixels];
  const body = cap + width;
  eachItem(scene.pieces(track), depth, Span.Size, scene.view, (values, at, lane) => {
    const length = values[at + Span.End] - values[at];
    const site = values[at + Span.Site];
    const single = values[at + Span.Count] === 1;
    const wide = single && length * scene.scale >= 3;
    const left = Math.max(0, Math.min(Math.round((values[at] - from) * scale), width - 1));
    const right = Math.min(
      Math.max(Math.round((values[at + Span.End] - from) * scale + (single ? 0 : 0.4)) - (wide ? 1 : 0), left + 1),
      width,
    );
    const strength =
      found !== null && site !== found ? DIMMED : single || !length ? 1 : 0.5 + (0.5 * values[at + Span.Busy]) / length;
    const pixel = paintOf(site).pixel | ((Math.min(strength, 1) * 255) << 24);
    // A faded zone must not cover the one that is being looked for.
    for (let x = left; x < right; x++) if (strength > DIMMED || !row[body + x]) row[body + x] = pixel;
    if (wide) row.fill(pixel, cap + left, cap + right);
    const spike = !wide && strength > DIMMED && values[at + Span.Longest] >= lane.spike;
    if (spike || values[at + Span.Flaws] || (wide && right - left >= 8 * ratio)) details.push({ values, at, y, spike });
  });
}

function drawLabel(pen: Pen, { values, at, y }: Detail, left: number, right: number): void {
  const site = values[at + Span.Site];
  const dimmed = highlighted() !== null && site !== highlighted();
  pen.fillStyle = dimmed ? theme.faint : paintOf(site).ink;
  const room = writeFitted(pen, siteOf(site).name, left + 4, y + 8.5, right - left - 8);
  if (room < 50) return;
  const note =
    values[at + Span.Flaws] & UNFINISHED
      ? "unfinished"
      : values[at + Span.Flaws]
        ? "flawed"
        : duration(values[at + Span.Longest]);
  if (textWidth(pen, note) + 6 > room) return;
  pen.globalAlpha = 0.68;
  pen.fillText(note, right - room + 2, y + 8.5);
  pen.globalAlpha = 1;
}

/** The profiler's own cost is a red bar along the foot, and the timer's resolution a whisker at either end. */
function drawUncertainty(pen: Pen, scene: Scene, { values, at, y }: Detail, process: Process | undefined): void {
  const cost = Math.min(process?.zoneCost ?? 0, values[at + Span.Longest]);
  const resolution = (process?.resolution ?? 0) * scene.scale;
  if (cost * scene.scale >= 2) {
    pen.fillStyle = theme.bad;
    const left = scene.nearX(values[at]);
    pen.fillRect(left, y + ZONE_HEIGHT - 3, scene.nearX(values[at] + cost) - left - 1, 3);
  }
  if (resolution < 4) return;
  pen.fillStyle = theme.text;
  for (const x of [scene.x(values[at]), scene.x(values[at + Span.End])]) {
    pen.fillRect(x - resolution / 2, y + 1, resolution, 1);
    for (const side of [-0.5, 0.5]) pen.fillRect(x + side * (resolution - 1) - 0.5, y, 1, 3);
  }
}

function drawDetail(pen: Pen, scene: Scene, detail: Detail, process: Process | undefined): void {
  const { values, at, y } = detail;
  const [left, right] = [Math.max(scene.x(values[at]), 0), Math.min(scene.x(values[at + Span.End]), scene.width)];
  const flaws = values[at + Span.Flaws];
  if (detail.spike) {
    const x = Math.round(scene.x(values[at + Span.LongestEnd] - values[at + Span.Longest] / 2));
    pen.fillStyle = paintOf(values[at + Span.Site]).fill;
    pen.fillRect(x - 1, y, 2, ZONE_HEIGHT);
    pen.fillStyle = theme.text;
    pen.fillRect(x - 1, y, 2, CAP_HEIGHT);
  }
  if (flaws) {
    pen.fillStyle = hatch(pen, flaws === UNFINISHED ? theme.back : theme.bad);
    pen.globalAlpha = 0.6;
    pen.fillRect(left, y, Math.max(right - left, 2), ZONE_HEIGHT);
    pen.globalAlpha = 1;
  }
  if (values[at + Span.Count] > 1) return;
  if (!flaws) drawUncertainty(pen, scene, detail, process);
  if (right - left >= LABEL_FROM_PIXELS) drawLabel(pen, detail, left, right);
}

function drawSelection(pen: Pen, scene: Scene, track: number, top: number, depths: number): void {
  const zone = state.zone;
  if (zone?.track !== track || zone.depth >= depths) return;
  let end = zone.begin;
  const near = Math.max(zone.begin, scene.view.from);
  eachItem(scene.pieces(track), zone.depth, Span.Size, { from: near, to: near }, (values, at) => {
    if (values[at + Span.LongestEnd] - values[at + Span.Longest] === zone.begin) end = values[at + Span.LongestEnd];
  });
  const left = Math.round(scene.nearX(zone.begin));
  pen.strokeStyle = theme.text;
  pen.lineWidth = 2;
  pen.strokeRect(
    left,
    top + zone.depth * LANE_HEIGHT,
    Math.max(Math.round(scene.nearX(end)) - left - 1, 1),
    ZONE_HEIGHT,
  );
}

export function drawLanes(
  pen: Pen,
  scene: Scene,
  track: Track,
  process: Process | undefined,
  top: number,
  depths: number,
): void {
  const first = Math.max(0, Math.floor(-top / LANE_HEIGHT));
  const lanes = Math.min(depths, Math.ceil((scene.height - top) / LANE_HEIGHT)) - first;
  if (lanes <= 0) return;
  const width = pen.canvas.width;
  const size = 2 * lanes * width;
  if (pixels.length < size) pixels = new Uint32Array(size);
  pixels.fill(0, 0, size);
  const details: Detail[] = [];
  for (let i = 0; i < lanes; i++)
    paintLane(scene, track.id, first + i, 2 * i * width, width, top + (first + i) * LANE_HEIGHT, details);

  const sheet = (sheets[sheetsUsed++] ??= new OffscreenCanvas(width, 2 * lanes));
  if (sheet.width !== width || sheet.height < 2 * lanes) [sheet.width, sheet.height] = [width, 2 * lanes];
  sheet.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer, 0, 4 * size), width), 0, 0);
  for (let i = 0; i < lanes; i++) {
    const y = top + (first + i) * LANE_HEIGHT;
    pen.drawImage(sheet, 0, 2 * i, width, 1, 0, y, scene.width, CAP_HEIGHT);
    pen.drawImage(sheet, 0, 2 * i + 1, width, 1, 0, y + CAP_HEIGHT, scene.width, ZONE_HEIGHT - CAP_HEIGHT);
  }
  for (const detail of details) drawDetail(pen, scene, detail, process);
  drawSelection(pen, scene, track.id, top, depths);
}

/** The span at that place, or failing that the one nearby with the longest zone. */
export function spanAt(scene: Scene, track: number, depth: number, x: number): Float64Array | undefined {
  const near: Float64Array[] = [];
  eachItem(scene.pieces(track), depth, Span.Size, scene.around(x, 2), (values, at) =>
    near.push(values.subarray(at, at + Span.Size)),
  );
  const time = scene.time(x);
  const isWide = (span: Float64Array) => span[Span.Longest] * scene.scale >= 3;
  const under = near.find((span) => span[Span.Begin] <= time && time <= span[Span.End]);
  if (under && isWide(under)) return under;
  return near
    .filter((span) => !under || !isWide(span))
    .sort((a, b) => b[Span.Longest] - a[Span.Longest])
    .at(0);
}

export function longestIn(span: Float64Array): { from: number; to: number } {
  return { from: span[Span.LongestEnd] - span[Span.Longest], to: span[Span.LongestEnd] };
}
