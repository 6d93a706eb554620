// The whole trace at a glance: frame times, how many threads were busy, and where the view is.
import { useRef } from "preact/hooks";
import { type Answers, type Trace, TRACK_FRAMES } from "../api";
import { frameGrade, theme } from "../colors";
import { clamp, duration, moment } from "../format";
import { trackName } from "../names";
import { jumpTo, moveTo, wholeTrace, zoom, zoomToSelection } from "../navigate";
import { useQuery } from "../query";
import { state, useChoice, useStore } from "../store";
import { hitFrame } from "./frameRow";
import { wheelPixels } from "./gestures";
import { type Hit, type Pen, penOf, Scene } from "./scene";
import { useDrawing, useSize, useTip } from "./surface";
import { eachItem, Span, want } from "./tiles";

const FRAMES_HEIGHT = 42;
const ACTIVITY_HEIGHT = 22;

/** The worst frame is the tallest. Where it is far over the target, that is two fifths of the way up, and the scale above it is logarithmic. */
function barHeight(ns: number, worstNs: number): number {
  const [targets, worst] = [(ns * state.fps) / 1e9, (worstNs * state.fps) / 1e9];
  const even = targets / clamp(2.5, worst, 2 * worst);
  const share = worst <= 2.5 ? even : targets < 1 ? 0.4 * targets : 0.4 + (0.6 * Math.log(targets)) / Math.log(worst);
  return (FRAMES_HEIGHT - 3) * Math.max(share, 0.05);
}

function drawFrames(pen: Pen, scene: Scene, track: number): void {
  let worst = 1;
  eachItem(
    scene.pieces(track),
    0,
    Span.Size,
    scene.view,
    (values, at) => (worst = Math.max(worst, values[at + Span.Longest])),
  );
  // The slow ones last, so that no neighbour covers them.
  const bars = { good: new Path2D(), slow: new Path2D(), bad: new Path2D() };
  eachItem(scene.pieces(track), 0, Span.Size, scene.view, (values, at) => {
    const left = Math.round(scene.nearX(values[at]));
    const width = Math.round(scene.nearX(values[at + Span.End])) - left;
    const [height, grade] = [barHeight(values[at + Span.Longest], worst), frameGrade(values[at + Span.Longest])];
    const gap = values[at + Span.Count] === 1 && values[at + Span.Longest] * scene.scale >= 3 ? 1 : 0;
    bars[grade].rect(left, FRAMES_HEIGHT - height, Math.max(width - gap, grade === "good" ? 1 : 2), height);
  });
  for (const grade of ["good", "slow", "bad"] as const) {
    pen.fillStyle = theme[grade];
    pen.globalAlpha = grade === "good" ? 0.7 : 1;
    pen.fill(bars[grade]);
  }
  pen.fillStyle = theme.faint;
  pen.globalAlpha = 0.45;
  pen.fillRect(0, Math.round(FRAMES_HEIGHT - barHeight(1e9 / state.fps, worst)) - 1, scene.width, 1);
  pen.globalAlpha = 1;
}

function drawActivity(pen: Pen, scene: Scene, { from, to, busy }: Answers["activity"], room: number): void {
  const most = Math.max(...busy, 1);
  pen.beginPath();
  pen.moveTo(scene.x(from), scene.height);
  busy.forEach((value, i) => {
    for (const edge of [i, i + 1])
      pen.lineTo(scene.x(from + ((to - from) * edge) / busy.length), scene.height - ((room - 4) * value) / most);
  });
  pen.lineTo(scene.x(to), scene.height);
  pen.fillStyle = theme.accent;
  pen.globalAlpha = 0.45;
  pen.fill();
  pen.globalAlpha = 1;
}

function hitActivity({ from, to, busy }: Answers["activity"], time: number): Hit | null {
  const part = Math.floor(((time - from) / (to - from)) * busy.length);
  const width = (to - from) / busy.length;
  if (!(part >= 0 && part < busy.length)) return null;
  const facts: Hit["facts"] = [
    ["On average", busy[part].toFixed(2)],
    ["Over", `${duration(width)} from ${moment(from + part * width, width)}`],
  ];
  return { title: "Busy threads", color: theme.accent, facts };
}

function drawWindow(pen: Pen, scene: Scene): void {
  const left = Math.round(clamp(scene.x(state.view.from), 0, scene.width - 3));
  const right = Math.round(clamp(scene.x(state.view.to), left + 3, scene.width));
  pen.fillStyle = theme.raised;
  pen.globalAlpha = 0.4;
  pen.fillRect(0, 0, left, scene.height);
  pen.fillRect(right, 0, scene.width - right, scene.height);
  pen.globalAlpha = 1;
  if (right - left >= scene.width - 1) return;
  pen.strokeStyle = theme.accent;
  pen.lineWidth = 1.5;
  pen.strokeRect(left, 0.75, right - left, scene.height - 1.5);
}

export function Overview({ trace }: { trace: Trace }) {
  const { fps } = useStore("fps");
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(canvas);
  const [chosen, setChosen] = useChoice("strip", 0);
  const drag = useRef<{ x: number; moved: boolean; grip: number | null } | null>(null);
  const sets = trace.tracks.filter((track) => track.kind === TRACK_FRAMES);
  const frames = (sets.find((set) => set.id === chosen) ?? sets.find((set) => set.name === "frame") ?? sets.at(0))?.id;
  const activity = useQuery("activity", { parts: trace.tracks.length > 200 ? 128 : 512 }).answer;
  const sceneNow = () => new Scene(wholeTrace(), width, height);

  useDrawing(canvas, () => {
    const scene = sceneNow();
    const pen = canvas.current && penOf(canvas.current, width, height);
    if (!pen) return true;
    if (frames) drawFrames(pen, scene, frames);
    if (activity) drawActivity(pen, scene, activity, frames ? ACTIVITY_HEIGHT : height);
    drawWindow(pen, scene);
    return want(frames ? [frames] : [], scene.view, scene.level) || !activity;
  });

  const hitAt = (x: number, y: number) =>
    frames && y < FRAMES_HEIGHT
      ? hitFrame(sceneNow(), frames, x)
      : activity
        ? hitActivity(activity, sceneNow().time(x))
        : null;
  const { hover, CanvasTip } = useTip(canvas, hitAt);
  const onPointerDown = (event: PointerEvent) => {
    const [scene, x, { from, to }] = [sceneNow(), event.offsetX, state.view];
    const inWindow = x >= scene.x(from) - 3 && x <= scene.x(to) + 3 && scene.x(to) - scene.x(from) < width - 1;
    drag.current = { x, moved: false, grip: inWindow ? scene.time(x) - from : null };
    canvas.current?.setPointerCapture(event.pointerId);
  };
  const onPointerMove = (event: PointerEvent) => {
    const held = drag.current;
    hover(held ? null : event);
    if (!held || !(held.moved ||= Math.abs(event.offsetX - held.x) > 3)) return;
    const [start, now] = [sceneNow().time(held.x), sceneNow().time(event.offsetX)];
    if (held.grip === null) moveTo({ from: Math.min(start, now), to: Math.max(start, now) });
    else moveTo({ from: now - held.grip, to: now - held.grip + state.view.to - state.view.from });
  };
  const onPointerUp = (event: PointerEvent) => {
    const [time, half] = [sceneNow().time(event.offsetX), (state.view.to - state.view.from) / 2];
    const hit = hitAt(event.offsetX, event.offsetY);
    if (drag.current?.moved === false) {
      hit?.click?.();
      if (hit?.extent) zoomToSelection();
      else jumpTo({ from: time - half, to: time + half }, 0);
    }
    drag.current = null;
  };

  return (
    <section
      class="overview"
      aria-label="Overview"
      style={{ height: `${frames ? FRAMES_HEIGHT + ACTIVITY_HEIGHT + 1 : 37}px` }}
    >
      <div class="legend">
        {frames && (
          <div class="frames">
            {sets.length > 1 ? (
              <select
                aria-label="Set of frames"
                value={frames}
                onChange={(event) => setChosen(Number(event.currentTarget.value))}
              >
                {sets.map((set) => (
                  <option key={set.id} value={set.id}>
                    {trackName(set.id)}
                  </option>
                ))}
              </select>
            ) : (
              "Frame time"
            )}
            <span class="detail">{duration(1e9 / fps)}</span>
          </div>
        )}
        <div>
          Busy threads <span class="detail">{activity && `≤ ${Math.max(...activity.busy).toFixed(1)}`}</span>
        </div>
      </div>
      <canvas
        ref={canvas}
        {...{ onPointerDown, onPointerMove, onPointerUp }}
        onPointerLeave={() => hover(null)}
        onWheel={(event) => {
          event.preventDefault();
          zoom(2 ** (wheelPixels(event, event.deltaY) / 240), 0.5);
        }}
      />
      <CanvasTip />
    </section>
  );
}
