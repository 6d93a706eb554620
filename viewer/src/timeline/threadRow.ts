// A thread: its messages and tracepoints along the top, its zones by depth, what the system saw of it under them, and
// any stalls and gaps over all.
import { isReplayed, type Process, type Track, TRACK_SYSTEM } from "../api";
import { colorOfMessage, paintOf, theme } from "../colors";
import { deathBy } from "../ending";
import { count, counted, duration, moment } from "../format";
import { trackName } from "../names";
import { momentSelected, select, zoneSelected } from "../navigate";
import { choose, placeOf, siteOf, state, update } from "../store";
import { drawLanes, LANE_HEIGHT, longestIn, spanAt } from "./lanes";
import { hatch, type Hit, type Pen, type Row, type Scene } from "./scene";
import { drawStrip, hitStrip, type Strip, stripHeight } from "./systemStrip";
import { eachItem, Mark, MarkKind, MARKS, seriesKey, Span, UNFINISHED, UNRELIABLE } from "./tiles";

const MESSAGE_HEIGHT = 8;

/** These stay open when a zone is clicked, since they are about the chosen one. */
const FOLLOWING_PANELS = ["explain", "samples", "notes", "critical-path"];

/** When a signal ended the thread, unless the trace has the crash itself. */
function deathOf(track: number): number | undefined {
  return state.trace?.has.crash ? undefined : state.trace?.deaths.find((each) => each.track === track)?.time;
}

function drawTrouble(pen: Pen, scene: Scene, track: number, top: number, height: number): void {
  const drawCrash = (time: number) => {
    pen.fillStyle = theme.bad;
    pen.fillRect(scene.nearX(time) - 1, top, 3, height);
  };
  eachItem(scene.pieces(), seriesKey(MarkKind.Crash, track), Mark.Size, scene.view, (values, at) =>
    drawCrash(values[at]),
  );
  drawCrash(deathOf(track) ?? Infinity);
  for (const [kind, color] of [
    [MarkKind.Stall, theme.slow],
    [MarkKind.Gap, theme.bad],
  ] as const) {
    eachItem(scene.pieces(), seriesKey(kind, track), Mark.Size, scene.view, (values, at) => {
      const left = scene.nearX(values[at]);
      const width = Math.max(scene.nearX(values[at + Mark.End]) - left, 2);
      pen.fillStyle = hatch(pen, color);
      pen.globalAlpha = 0.55;
      pen.fillRect(left, top + 2, width, height - 4);
      pen.globalAlpha = 1;
      pen.fillStyle = color;
      pen.fillRect(left, top + 2, width, 4);
    });
  }
}

function drawTracepoints(pen: Pen, scene: Scene, track: number, top: number): void {
  let lastX = -Infinity;
  eachItem(scene.pieces(), seriesKey(MarkKind.Tracepoint, track), Mark.Size, scene.view, (values, at) => {
    const x = Math.round(scene.nearX(values[at]));
    if (x - lastX < 3) return;
    pen.fillStyle = paintOf(values[at + Mark.Site]).fill;
    if (x - lastX < 7) pen.fillRect(x - 1, top + 2, 2, MESSAGE_HEIGHT - 4);
    else {
      pen.beginPath();
      pen.arc(x, top + MESSAGE_HEIGHT / 2, 2.75, 0, 2 * Math.PI);
      pen.fill();
    }
    lastX = x;
  });
}

function drawMessages(pen: Pen, scene: Scene, track: number, top: number): void {
  const shapes = new Map<string, Path2D>();
  let [lastX, lastColor] = [-Infinity, ""];
  eachItem(scene.pieces(), seriesKey(MarkKind.Message, track), Mark.Size, scene.view, (values, at) => {
    const x = scene.nearX(values[at]);
    const right = scene.nearX(values[at + Mark.End]);
    const color = colorOfMessage(values[at + Mark.Site]);
    if (right - lastX < 3 && color === lastColor) return;
    [lastX, lastColor] = [right, color];
    const shape = shapes.get(color) ?? new Path2D();
    shapes.set(color, shape);
    shape.moveTo(x - 4, top + 1);
    shape.lineTo(right + 4, top + 1);
    shape.lineTo(right, top + MESSAGE_HEIGHT - 1);
    shape.lineTo(x, top + MESSAGE_HEIGHT - 1);
  });
  // Warnings and errors go on top.
  const rank = (color: string) => [theme.faint, theme.message].reverse().indexOf(color);
  for (const [color, shape] of [...shapes].sort(([a], [b]) => rank(b) - rank(a))) {
    pen.fillStyle = color;
    pen.fill(shape);
  }
}

function marksAt(scene: Scene, kind: MarkKind, track: number, x: number) {
  const sum = { from: Infinity, to: -Infinity, amount: 0, site: 0 };
  eachItem(scene.pieces(), seriesKey(kind, track), Mark.Size, scene.around(x, 4), (values, at) => {
    sum.from = Math.min(sum.from, values[at]);
    sum.to = Math.max(sum.to, values[at + Mark.End]);
    sum.amount += values[at + Mark.Amount];
    sum.site = values[at + Mark.Site];
  });
  return sum;
}

function hitMessage(scene: Scene, track: number, x: number): Hit | null {
  const { from, to, amount, site } = marksAt(scene, MarkKind.Message, track, x);
  if (!amount) return null;
  return {
    title: counted(amount, "message"),
    color: colorOfMessage(site),
    facts: [["At", moment(from)]],
    listed: { what: "messages", from, to: to + 1, tracks: track },
    click: () => select(momentSelected(from, track, site), { panel: "messages", thread: state.thread && track }),
  };
}

function hitTracepoint(scene: Scene, track: number, x: number): Hit | null {
  const { from, to, amount, site } = marksAt(scene, MarkKind.Tracepoint, track, x);
  if (!amount) return null;
  return {
    title: counted(amount, "tracepoint"),
    color: paintOf(site).fill,
    facts: [["At", moment(from)]],
    listed: { what: "firings", from, to: to + 1, tracks: track },
    click: () => {
      choose({ tracepoints: site, "tracepoints.from": from });
      select(momentSelected(from, track, site), { panel: "tracepoints" });
    },
  };
}

function hitDeath(scene: Scene, { id, process }: Track, x: number): Hit | null {
  const time = deathOf(id);
  const signal = state.trace?.processes.find((each) => each.id === process)?.signal;
  if (time === undefined || !signal || Math.abs(scene.x(time) - x) > 4) return null;
  const facts: Hit["facts"] = [
    ["At", moment(time)],
    ["Note", "record --crash-stack tells which thread it was, and where"],
  ];
  return {
    title: `The process ${deathBy(signal).replace("killed", "was killed")}`,
    color: theme.bad,
    facts,
    click: () => update({ panel: "info" }),
  };
}

function hitTrouble(scene: Scene, track: number, x: number): Hit | null {
  const crash = marksAt(scene, MarkKind.Crash, track, x);
  if (crash.amount)
    return {
      title: "The thread crashed",
      color: theme.bad,
      facts: [["At", moment(crash.from)]],
      click: () => update({ panel: "info" }),
    };
  const gap = marksAt(scene, MarkKind.Gap, track, x);
  const stall = marksAt(scene, MarkKind.Stall, track, x);
  if (gap.amount)
    return {
      title: `${counted(gap.amount, "event")} lost`,
      color: theme.bad,
      facts: [["Over", duration(gap.to - gap.from)]],
      extent: gap,
    };
  if (!stall.amount) return null;
  return {
    title: "Waiting for the recorder",
    color: theme.slow,
    facts: [["Stalled", duration(stall.amount)]],
    extent: stall,
  };
}

export function hitZone(scene: Scene, track: number, depth: number, x: number, noun = "zones"): Hit | null {
  const span = spanAt(scene, track, depth, x);
  if (!span) return null;
  if (Number.isNaN(span[Span.Count]) && !span[Span.Longest])
    return { title: `Some ${noun}, which this page leaves out`, facts: [] };
  const site = siteOf(span[Span.Site]);
  const extent = longestIn(span);
  const zone = { track, depth, site: site.id, begin: extent.from, end: extent.to };
  const single = span[Span.Count] === 1;
  const flaws = span[Span.Flaws];
  const facts: Hit["facts"] = single
    ? [
        [flaws === UNFINISHED ? "So far" : "Time", duration(span[Span.Longest])],
        ["Begins", moment(extent.from)],
      ]
    : [
        ["Longest", `${site.name}, ${duration(span[Span.Longest])}`],
        ["Together", duration(span[Span.Busy])],
      ];
  if (site.file) facts.push(["Source", placeOf(site)]);
  if (flaws)
    facts.push([
      "Note",
      flaws === UNFINISHED
        ? "unfinished"
        : flaws === UNRELIABLE
          ? "the GPU's timer was disturbed"
          : "not properly begun or ended",
    ]);
  return {
    title: single ? site.name : `${count(span[Span.Count])} ${noun}`,
    color: paintOf(site.id).fill,
    facts,
    extent,
    click: () =>
      select(zoneSelected(zone), {
        panel: FOLLOWING_PANELS.includes(state.panel) && !isReplayed(track) ? state.panel : "zone",
      }),
  };
}

export function threadRow(track: Track, process: Process | undefined, folded: boolean, strip?: Strip): Row {
  const depths = track.kind === TRACK_SYSTEM ? 0 : folded ? 1 : Math.max(track.depth, 1);
  const stripTop = MESSAGE_HEIGHT + depths * LANE_HEIGHT + 1;
  const height = Math.max(stripTop + (strip ? stripHeight() : 0) + 3, 24);
  return {
    key: `t${track.id}`,
    title: trackName(track.id),
    detail: trackName(track.id) === track.name && track.systemId ? String(track.systemId) : "",
    height,
    folded: track.depth > 1 ? folded : undefined,
    named: true,
    owners: [...(depths ? [track.id] : []), MARKS, ...(strip?.lanes.map((lane) => lane.track) ?? [])],
    topOf: (id, depth) => (id === track.id ? MESSAGE_HEIGHT + Math.min(depth, depths - 1) * LANE_HEIGHT : null),
    draw(pen, scene, top) {
      drawLanes(pen, scene, top + MESSAGE_HEIGHT, depths, (depth) => ({ track: track.id, depth }), process);
      if (strip) drawStrip(pen, scene, strip, top + stripTop);
      if (strip && depths) drawTrouble(pen, scene, strip.track, top + stripTop - 2, height - stripTop + 2);
      drawTrouble(pen, scene, track.id, top, height);
      drawTracepoints(pen, scene, track.id, top);
      drawMessages(pen, scene, track.id, top);
    },
    hit(scene, x, y) {
      const depth = Math.floor((y - MESSAGE_HEIGHT) / LANE_HEIGHT);
      const death = hitDeath(scene, track, x);
      if (death) return death;
      if (depth < 0)
        return hitMessage(scene, track.id, x) ?? hitTracepoint(scene, track.id, x) ?? hitTrouble(scene, track.id, x);
      if (depth < depths) return hitZone(scene, track.id, depth, x) ?? hitTrouble(scene, track.id, x);
      return (
        (strip && (hitTrouble(scene, strip.track, x) ?? hitStrip(scene, strip, x, y - stripTop))) ??
        hitTrouble(scene, track.id, x)
      );
    },
  };
}
