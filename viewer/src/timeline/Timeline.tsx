import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { homeOf, isReplayed, mayHaveTies, type Trace } from "../api";
import { theme } from "../colors";
import { clamp, counted } from "../format";
import { Grip } from "../Grip";
import { IconButton } from "../Icon";
import { pointer } from "../keys";
import { clearSelection, isTimed, jumpTo, select } from "../navigate";
import { usePathScope } from "../panels/PathPanel";
import { useQuery } from "../query";
import { OutlineNote } from "../shared/Contents";
import { siteOf, state, update, useStore } from "../store";
import { drawPath, drawTies } from "./arrows";
import { gestures } from "./gestures";
import { Labels } from "./Labels";
import { startLanes } from "./lanes";
import { type Layout, layOut, type PlacedRow, rowsInSight, toReveal, type Viewport, viewportOf } from "./rows";
import { drawRuler, drawSelectedTimes, RULER_HEIGHT, ticksOf } from "./ruler";
import { type Pen, penOf, Scene } from "./scene";
import { useDrawing, useSize, useTip } from "./surface";
import { want } from "./tiles";

function drawRows(pen: Pen, scene: Scene, rows: PlacedRow[], pinnedRoom: number): void {
  const ticks = ticksOf(scene).times.map((time) => Math.round(scene.x(time)));
  startLanes();
  for (const pinned of [false, true]) {
    pen.save();
    if (pinnedRoom > 0) {
      pen.beginPath();
      pen.rect(0, pinned ? 0 : pinnedRoom, scene.width, pinned ? pinnedRoom : scene.height);
      pen.clip();
    }
    for (const row of rows.filter((each) => each.pinned === pinned)) {
      pen.fillStyle = theme.raised;
      if (row.heading) pen.fillRect(0, row.top, scene.width, row.height);
      pen.fillStyle = theme.grid;
      for (const x of ticks) pen.fillRect(x, row.top, 1, row.height);
      pen.fillRect(0, row.top + row.height - 1, scene.width, 1);
      row.draw?.(pen, scene, row.top);
    }
    pen.restore();
  }
  pen.fillStyle = theme.faint;
  pen.fillRect(0, pinnedRoom - 1, scene.width, 1);
  drawSelectedTimes(pen, scene);
}

/** Keeps the scroll within the rows once they are all there, and brings a lane into sight when asked. */
function useViewport(trace: Trace, layout: Layout, height: number, awaited: boolean): Viewport {
  const { scroll, pinnedScroll, reveal } = useStore("scroll", "pinnedScroll", "reveal");
  const viewport = useMemo(() => viewportOf(layout, height, state), [layout, height, scroll, pinnedScroll]);
  useLayoutEffect(() => {
    if (height === 0) return;
    if (reveal && !(awaited && isReplayed(reveal.track)))
      update({ ...toReveal(trace, state, reveal, height), reveal: null });
    else if (!awaited && (viewport.scroll !== scroll || viewport.pinnedScroll !== pinnedScroll))
      update({ scroll: viewport.scroll, pinnedScroll: viewport.pinnedScroll });
  });
  return viewport;
}

/** Keeps the state's replay up to date, and returns what the timeline should say of it. */
function useReplay({ has }: Trace): { note?: string; awaited: boolean } {
  const { replay } = useStore("replay");
  const wanted = has.locks || has.memory || has.spans || has.scheduling || has.samples;
  const { answer, error } = useQuery("replay", wanted ? {} : null);
  useLayoutEffect(() => {
    if (!answer) return;
    for (const meaning of answer.meanings) state.meanings.set(meaning.site, meaning);
    for (const { site, name, module } of answer.functions)
      state.functions.set(site, { ...siteOf(site), name, function: module });
    update({ replay: answer });
  }, [answer]);
  const kinds = "locks, memory, spans, samples or scheduling";
  if (error) return { note: `No rows for ${kinds}: ${error}`, awaited: false };
  if (wanted && !replay) return { note: "Reading the trace for more rows…", awaited: true };
  const note = replay?.leftOut
    ? `Too many rows: ${counted(replay.leftOut, "event")} of ${kinds} are not drawn`
    : undefined;
  return { note, awaited: false };
}

/** Fills in what the selection lacks, as when it comes from a note, and follows a zone that is still open. */
function useSelectedZone(trace: Trace) {
  const { selection, wasLive } = useStore("selection", "wasLive", "replay");
  const zone = isTimed(selection) ? { track: selection.track, depth: selection.depth, begin: selection.from } : null;
  const isUnsure = zone && (wasLive || !selection?.site) && (state.replay !== null || !isReplayed(zone.track));
  const { answer, stale } = useQuery("zone", isUnsure ? { ...zone, ...homeOf(zone.track) } : null);
  useLayoutEffect(() => {
    const found = stale ? undefined : answer?.stack.at(-1);
    if (found && selection && (found.site !== selection.site || found.end !== selection.to))
      update({ selection: { ...selection, site: found.site, to: found.end } });
  }, [answer, stale]);
  return useQuery("ties", zone && selection?.kind === "zone" && mayHaveTies(trace, zone.track) ? zone : null);
}

/** It is drawn while its panel is open, in as much detail as the view can show. */
function usePath() {
  const isOpen = useStore("panel").panel === "critical-path" && !state.shared;
  useStore(isOpen ? "view" : "panel");
  const { view } = state;
  const scope = usePathScope();
  const reach = 2 ** Math.ceil(Math.log2(view.to - view.from));
  const near = Math.floor(view.from / reach) * reach;
  const detail = { viewFrom: Math.floor(near), viewTo: Math.ceil(near + 2 * reach) };
  return useQuery("path", isOpen ? { ...scope, ...detail } : null);
}

function Scrollbar({ of, room, height }: { of: "scroll" | "pinnedScroll"; room: number; height: number }) {
  const bar = useRef<HTMLDivElement>(null);
  const scroll = clamp(state[of], 0, height - room);
  useLayoutEffect(() => bar.current?.scrollTo(0, scroll), [scroll, room, height]);
  return (
    <div
      ref={bar}
      style={{ height: `${room}px` }}
      onScroll={({ currentTarget: { scrollTop } }) => {
        if (Math.abs(scrollTop - scroll) > 1) update({ [of]: scrollTop });
      }}
    >
      <div style={{ height: `${height}px` }} />
    </div>
  );
}

export function Timeline({ trace }: { trace: Trace }) {
  const choices = useStore("folded", "pinned", "filter", "replay", "notes");
  const { folded, pinned, filter, replay, notes } = choices;
  const { note, awaited } = useReplay(trace);
  const ties = useSelectedZone(trace);
  const path = usePath();
  const canvas = useRef<HTMLCanvasElement>(null);
  const ruler = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(canvas);
  const layout = useMemo(() => layOut(trace, choices), [trace, replay, notes, folded, pinned, filter]);
  const viewport = useViewport(trace, layout, height, awaited);
  const rows = useMemo(() => rowsInSight(layout, viewport), [viewport]);
  const { pinnedRoom } = viewport;

  useDrawing(canvas, () => {
    const scene = new Scene(state.view, width, height);
    const pen = canvas.current && penOf(canvas.current, width, height);
    const rulerPen = ruler.current && penOf(ruler.current, width, RULER_HEIGHT);
    if (!pen || !rulerPen) return true;
    drawRuler(rulerPen, scene);
    drawRows(pen, scene, rows, pinnedRoom);
    if (path.answer) drawPath(pen, scene, path.answer, layout, viewport);
    if (ties.answer && !ties.stale) drawTies(pen, scene, ties.answer, layout, viewport);
    return (
      want([...new Set(rows.flatMap((row) => row.owners ?? []))], scene.view, scene.level) ||
      awaited ||
      ties.stale ||
      path.stale
    );
  });

  const hitAt = (x: number, y: number) => {
    const row = rows.find((each) => each.pinned === y < pinnedRoom && y >= each.top && y < each.top + each.height);
    return row?.hit?.(new Scene(state.view, width, height), x, y - row.top) ?? null;
  };
  const latestHitAt = useRef(hitAt);
  latestHitAt.current = hitAt;
  const { hover, CanvasTip } = useTip(canvas, hitAt);
  const [onRuler, onRows] = useMemo(
    () => [
      gestures({ measures: true, click: clearSelection }),
      gestures({
        measures: false,
        hover,
        click: (event) => (latestHitAt.current(event.offsetX, event.offsetY)?.click ?? (() => select(null)))(),
      }),
    ],
    [],
  );
  const zoomToHit = (event: MouseEvent) => {
    const extent = hitAt(event.offsetX, event.offsetY)?.extent;
    if (extent) jumpTo(extent);
  };
  const notePointer = (event: MouseEvent) => {
    const top = canvas.current?.getBoundingClientRect().top ?? 0;
    if (!event.buttons) pointer.overPinned = layout.pinnedHeight > pinnedRoom && event.clientY - top < pinnedRoom;
  };
  const open = layout.rows.filter((row) => row.folded === false && !row.heading);
  const foldAll = () => {
    const keys = (open.length ? open : layout.rows.filter((row) => row.folded)).map((row) => row.key);
    const [turned, before] = [new Set(keys), new Set(folded)];
    update({ folded: [...folded.filter((key) => !turned.has(key)), ...keys.filter((key) => !before.has(key))] });
  };

  return (
    <section
      class="timeline"
      aria-label="Timeline"
      onPointerMove={notePointer}
      onPointerLeave={() => (pointer.overPinned = false)}
    >
      <div class="corner">
        <input
          type="search"
          placeholder="Filter tracks"
          aria-label="Filter tracks"
          value={filter}
          onInput={(event) => update({ filter: event.currentTarget.value })}
        />
        <IconButton icon="fold" label={open.length ? "Collapse all tracks" : "Expand all tracks"} onClick={foldAll} />
      </div>
      <canvas ref={ruler} class="ruler" {...onRuler} />
      <Labels rows={rows} pinnedRoom={pinnedRoom} />
      <Grip
        label="Resize the names"
        move={(x) => update({ namesWidth: Math.round(clamp(x, 120, innerWidth * 0.6)) })}
      />
      <div class="rows">
        <canvas ref={canvas} class="tracks" {...onRows} onDblClick={zoomToHit} />
        {note ? <p class="note detail">{note}</p> : state.shared && <OutlineNote shared={state.shared} width={width} />}
        {!layout.rows.length && filter && (
          <p class="empty">No track matches “{filter}”. Clear the filter to see them all.</p>
        )}
      </div>
      <div class="scrollbars">
        <Scrollbar of="pinnedScroll" room={pinnedRoom} height={layout.pinnedHeight} />
        <Scrollbar of="scroll" room={viewport.room} height={layout.height} />
      </div>
      <CanvasTip />
    </section>
  );
}
