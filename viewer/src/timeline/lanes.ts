// Draws one track's zones. Tens of thousands of rectangles would take too long, so each lane is painted into two
// rows of pixels, which are then stretched: a cap that only wide zones reach, and a body.
import { isReplayed, Doing, type Process } from "../api";
import { paintOf, paintOfLock, paintOfTheme, theme } from "../colors";
import { duration } from "../format";
import { shorten, trackName } from "../names";
import { choice, siteOf, state } from "../store";
import { hatch, type Pen, type Scene, textWidth, writeFitted } from "./scene";
import { eachItem, Span, UNFINISHED, UNRELIABLE } from "./tiles";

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

/** One depth of one track. */
export interface LaneId {
  track: number;
  depth: number;
}

/** One for each row in sight, since painting again on one that has been drawn from makes the browser copy it. */
const sheets: OffscreenCanvas[] = [];
let sheetsUsed = 0;
let pixels = new Uint32Array(0);

export function startLanes(): void {
  sheetsUsed = 0;
}

function highlighted(): number | null {
  return (state.panel === "find" && choice("find", 0)) || null;
}

function labelOf(site: number): string {
  const meaning = state.meanings.get(site);
  if (!meaning) return siteOf(site).name;
  if (meaning.state === Doing.Waiting)
    return meaning.other ? `waits for ${shorten(trackName(meaning.other), 24)}` : "waits";
  if (meaning.state === Doing.Blocking)
    return meaning.other ? `held, blocking ${shorten(trackName(meaning.other), 24)}` : "held, blocking";
  return meaning.state === Doing.Shared ? "shared" : "held";
}

function paintLane(scene: Scene, { track, depth }: LaneId, cap: number, width: number, y: number, details: Detail[]) {
  const ratio = devicePixelRatio;
  const [scale, from, found, row] = [scene.scale * ratio, scene.view.from, highlighted(), pixels];
  const body = cap + width;
  const hasSpikes = !isReplayed(track);
  let [lastSite, color] = [-1, 0];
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
    if (site !== lastSite) [lastSite, color] = [site, paintOf(site).pixel];
    const pixel = color | ((Math.min(strength, 1) * 255) << 24);
    // A faded zone must not cover the one that is being looked for.
    for (let x = left; x < right; x++) if (strength > DIMMED || !row[body + x]) row[body + x] = pixel;
    if (wide) row.fill(pixel, cap + left, cap + right);
    const spike = hasSpikes && !wide && strength > DIMMED && values[at + Span.Longest] >= lane.spike;
    if (spike || values[at + Span.Flaws] || (wide && right - left >= 8 * ratio)) details.push({ values, at, y, spike });
  });
}

function drawLabel(pen: Pen, { values, at, y }: Detail, left: number, right: number): void {
  const site = values[at + Span.Site];
  const dimmed = highlighted() !== null && site !== highlighted();
  pen.fillStyle = dimmed ? theme.faint : paintOf(site).ink;
  const room = writeFitted(pen, labelOf(site), left + 4, y + 8.5, right - left - 8);
  if (room < 50) return;
  const note =
    values[at + Span.Flaws] & UNFINISHED
      ? "unfinished"
      : values[at + Span.Flaws]
        ? values[at + Span.Flaws] === UNRELIABLE
          ? "unreliable"
          : "flawed"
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
  if (values[at + Span.Count] !== 1) return;
  if (!flaws) drawUncertainty(pen, scene, detail, process);
  if (right - left >= LABEL_FROM_PIXELS) drawLabel(pen, detail, left, right);
}

function drawSelection(pen: Pen, scene: Scene, { track, depth }: LaneId, y: number): void {
  const zone = state.selection;
  if (zone?.kind !== "zone" || zone.track !== track || zone.depth !== depth) return;
  const left = Math.round(scene.nearX(zone.from));
  pen.strokeStyle = theme.text;
  pen.lineWidth = 2;
  pen.strokeRect(left, y, Math.max(Math.round(scene.nearX(zone.to)) - left - 1, 1), ZONE_HEIGHT);
}

function clearPixels(width: number, rows: number): void {
  if (pixels.length < width * rows) pixels = new Uint32Array(width * rows);
  pixels.fill(0, 0, width * rows);
}

function sheetOfPixels(width: number, rows: number): OffscreenCanvas {
  const sheet = (sheets[sheetsUsed++] ??= new OffscreenCanvas(width, rows));
  if (sheet.width !== width || sheet.height < rows) [sheet.width, sheet.height] = [width, rows];
  sheet
    .getContext("2d")
    ?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer, 0, 4 * width * rows), width), 0, 0);
  return sheet;
}

/** A lock's lanes in one: its holds, and under them a stripe where anyone waited. */
export function drawLockSummary(pen: Pen, scene: Scene, top: number, tracks: number[]): void {
  const width = pen.canvas.width;
  const scale = scene.scale * devicePixelRatio;
  const blocking = paintOfLock(Doing.Blocking).pixel | (255 << 24);
  clearPixels(width, 2);
  for (const track of tracks)
    eachItem(scene.pieces(track), 0, Span.Size, scene.view, (values, at) => {
      const site = values[at + Span.Site];
      const row = state.meanings.get(site)?.state === Doing.Waiting ? width : 0;
      const left = Math.max(0, Math.min(Math.round((values[at] - scene.view.from) * scale), width - 1));
      const right = Math.min(Math.max(Math.round((values[at + Span.End] - scene.view.from) * scale), left + 1), width);
      const pixel = paintOf(site).pixel | (255 << 24);
      for (let x = row + left; x < row + right; x++) if ((pixels[x] | 0) !== blocking) pixels[x] = pixel;
    });
  const sheet = sheetOfPixels(width, 2);
  pen.drawImage(sheet, 0, 0, width, 1, 0, top, scene.width, 9);
  pen.drawImage(sheet, 0, 1, width, 1, 0, top + 10, scene.width, 4);
}

let mixture = new Float32Array(0);

/** Several tracks in one lane. Each pixel mixes their colours by the time for which each is busy in it. */
export function drawShares(
  pen: Pen,
  scene: Scene,
  top: number,
  height: number,
  parts: { track: number; color: string }[],
): void {
  const width = pen.canvas.width;
  const scale = scene.scale * devicePixelRatio;
  if (mixture.length < 4 * width) mixture = new Float32Array(4 * width);
  const sums = mixture.fill(0);
  for (const { track, color } of parts) {
    const { pixel } = paintOfTheme(color);
    const [red, green, blue] = [pixel & 255, (pixel >> 8) & 255, pixel >> 16];
    eachItem(scene.pieces(track), 0, Span.Size, scene.view, (values, at) => {
      const left = (values[at] - scene.view.from) * scale;
      const right = Math.min((values[at + Span.End] - scene.view.from) * scale, width);
      const busy = values[at + Span.Busy] / Math.max(values[at + Span.End] - values[at], 1);
      for (let x = Math.max(Math.floor(left), 0); x < right; x++) {
        const share = busy * (Math.min(right, x + 1) - Math.max(left, x));
        sums[4 * x] += share * red;
        sums[4 * x + 1] += share * green;
        sums[4 * x + 2] += share * blue;
        sums[4 * x + 3] += share;
      }
    });
  }
  clearPixels(width, 1);
  for (let x = 0; x < width; x++) {
    const all = sums[4 * x + 3];
    if (all > 0)
      pixels[x] =
        (sums[4 * x] / all) |
        ((sums[4 * x + 1] / all) << 8) |
        ((sums[4 * x + 2] / all) << 16) |
        ((Math.min(all + 0.01, 1) * 255) << 24);
  }
  pen.drawImage(sheetOfPixels(width, 1), 0, 0, width, 1, 0, top, scene.width, height);
}

export function drawLanes(
  pen: Pen,
  scene: Scene,
  top: number,
  count: number,
  laneAt: (index: number) => LaneId,
  process?: Process,
): void {
  const first = Math.max(0, Math.floor(-top / LANE_HEIGHT));
  const lanes = Math.min(count, Math.ceil((scene.height - top) / LANE_HEIGHT)) - first;
  if (lanes <= 0) return;
  const width = pen.canvas.width;
  clearPixels(width, 2 * lanes);
  const details: Detail[] = [];
  for (let i = 0; i < lanes; i++)
    paintLane(scene, laneAt(first + i), 2 * i * width, width, top + (first + i) * LANE_HEIGHT, details);
  const sheet = sheetOfPixels(width, 2 * lanes);
  for (let i = 0; i < lanes; i++) {
    const y = top + (first + i) * LANE_HEIGHT;
    pen.drawImage(sheet, 0, 2 * i, width, 1, 0, y, scene.width, CAP_HEIGHT);
    pen.drawImage(sheet, 0, 2 * i + 1, width, 1, 0, y + CAP_HEIGHT, scene.width, ZONE_HEIGHT - CAP_HEIGHT);
  }
  for (const detail of details) drawDetail(pen, scene, detail, process);
  for (let i = first; i < first + lanes; i++) drawSelection(pen, scene, laneAt(i), top + i * LANE_HEIGHT);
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
