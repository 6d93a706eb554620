import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { isReplayed, type Trace } from "../api";
import { theme } from "../colors";
import { clamp, counted } from "../format";
import { IconButton } from "../Icon";
import { jumpTo } from "../navigate";
import { useQuery } from "../query";
import { state, update, useStore } from "../store";
import { drawTies } from "./arrows";
import { gestures } from "./gestures";
import { Labels } from "./Labels";
import { startLanes } from "./lanes";
import { type Layout, layOut, type PlacedRow, rowsInSight } from "./rows";
import { drawRuler, drawSelectedTimes, RULER_HEIGHT, ticksOf } from "./ruler";
import { type Pen, penOf, Scene } from "./scene";
import { type Hover, hoverOf, Tip, useDrawing, useSize } from "./surface";
import { want } from "./tiles";

function drawRows(pen: Pen, scene: Scene, rows: PlacedRow[]): void {
  const ticks = ticksOf(scene).times.map((time) => Math.round(scene.x(time)));
  startLanes();
  for (const row of rows) {
    pen.fillStyle = row.heading ? theme.raised : theme.back;
    if (row.heading || row.pinned) pen.fillRect(0, row.top, scene.width, row.height);
    pen.fillStyle = theme.grid;
    for (const x of ticks) pen.fillRect(x, row.top, 1, row.height);
    pen.fillRect(0, row.top + row.height - 1, scene.width, 1);
    row.draw?.(pen, scene, row.top);
  }
  drawSelectedTimes(pen, scene);
}

/** Keeps the scroll within the rows, and brings a row into sight when asked. */
function useScroll(layout: Layout, height: number): number {
  const { scroll, reveal } = useStore("scroll", "reveal");
  const row = reveal ? layout.rows.find((each) => each.owners?.includes(reveal) && !each.pinned) : undefined;
  // Of a row that is too tall to be seen whole, the selected zone's lane is what counts.
  const lane = state.zone && row && row.height > height ? (row.topOf?.(state.zone.track, state.zone.depth) ?? 0) : 0;
  const wanted = row
    ? Math.min(
        Math.max(scroll, row.top + row.height - height),
        row.top - layout.pinnedHeight + Math.max(lane - height / 2, 0),
      )
    : scroll;
  const allowed = Math.round(clamp(wanted, 0, layout.height - height));
  useLayoutEffect(() => {
    if (allowed !== scroll || reveal) update({ scroll: allowed, reveal: 0 });
  });
  return allowed;
}

/** Keeps the state's replay up to date, and returns what the timeline should say of it. */
function useReplay({ has }: Trace): { note?: string; awaited: boolean } {
  const wanted = has.locks || has.memory || has.spans || has.scheduling;
  const { answer, error } = useQuery("replay", wanted ? {} : null);
  useLayoutEffect(() => {
    if (!answer) return;
    for (const meaning of answer.meanings) state.meanings.set(meaning.site, meaning);
    update({ replay: answer });
  }, [answer]);
  if (error) return { note: `No rows for locks, memory, spans or scheduling: ${error}`, awaited: false };
  if (wanted && !answer) return { note: "Reading the trace for more rows…", awaited: true };
  const note = answer?.leftOut
    ? `Too many rows: ${counted(answer.leftOut, "event")} of locks, memory, spans or scheduling are not drawn`
    : undefined;
  return { note, awaited: false };
}

export function Timeline({ trace }: { trace: Trace }) {
  const { folded, pinned, filter, replay, zone } = useStore("folded", "pinned", "filter", "replay", "zone");
  const { note, awaited } = useReplay(trace);
  const ties = useQuery(
    "ties",
    zone && !isReplayed(zone.track) && (trace.has.requests || trace.has.gpu) ? { ...zone } : null,
  );
  const canvas = useRef<HTMLCanvasElement>(null);
  const ruler = useRef<HTMLCanvasElement>(null);
  const scrollbar = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(canvas);
  const [hover, setHover] = useState<Hover | null>(null);
  const layout = useMemo(
    () => layOut(trace, { replay, folded, pinned, filter }),
    [trace, replay, folded, pinned, filter],
  );
  const scroll = useScroll(layout, height);
  const rows = useMemo(() => rowsInSight(layout, scroll, height), [layout, scroll, height]);
  useLayoutEffect(() => {
    scrollbar.current?.scrollTo(0, scroll);
  }, [scroll]);

  useDrawing(canvas, () => {
    const scene = new Scene(state.view, width, height);
    const pen = canvas.current && penOf(canvas.current, width, height);
    const rulerPen = ruler.current && penOf(ruler.current, width, RULER_HEIGHT);
    if (!pen || !rulerPen) return true;
    drawRuler(rulerPen, scene);
    drawRows(pen, scene, rows);
    if (ties.answer && !ties.stale) drawTies(pen, scene, ties.answer, layout, scroll);
    return (
      want([...new Set(rows.flatMap((row) => row.owners ?? []))], scene.view, scene.level) || awaited || ties.stale
    );
  });

  const hitAt = ({ offsetX: x, offsetY: y }: MouseEvent) => {
    const row = rows.filter((each) => y >= each.top && y < each.top + each.height).at(-1);
    return row?.hit?.(new Scene(state.view, width, height), x, y - row.top) ?? null;
  };
  const latestHitAt = useRef(hitAt);
  latestHitAt.current = hitAt;
  const [onRuler, onRows] = useMemo(
    () => [
      gestures({ measures: true, click: () => update({ range: null }) }),
      gestures({
        measures: false,
        hover: (event) => setHover(event && hoverOf(latestHitAt.current(event), event)),
        click: (event) => (latestHitAt.current(event)?.click ?? (() => update({ zone: null, cursor: null })))(),
      }),
    ],
    [],
  );
  const zoomToHit = (event: MouseEvent) => {
    const extent = hitAt(event)?.extent;
    if (extent) jumpTo(extent);
  };
  const open = layout.rows.filter((row) => row.folded === false && !row.heading);
  const foldAll = () => {
    const keys = (open.length ? open : layout.rows.filter((row) => row.folded)).map((row) => row.key);
    const [turned, before] = [new Set(keys), new Set(folded)];
    update({ folded: [...folded.filter((key) => !turned.has(key)), ...keys.filter((key) => !before.has(key))] });
  };

  return (
    <section class="timeline" aria-label="Timeline">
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
      <Labels rows={rows} />
      <div class="rows">
        <canvas
          ref={canvas}
          class={hover?.hit.click ? "tracks pointing" : "tracks"}
          {...onRows}
          onDblClick={zoomToHit}
        />
        {note && <p class="note detail">{note}</p>}
        {!layout.rows.length && filter && (
          <p class="empty">No track matches “{filter}”. Clear the filter to see them all.</p>
        )}
      </div>
      <div
        ref={scrollbar}
        class="scrollbar"
        onScroll={({ currentTarget: { scrollTop } }) => {
          if (Math.abs(scrollTop - scroll) > 1) update({ scroll: scrollTop });
        }}
      >
        <div style={{ height: `${layout.height}px` }} />
      </div>
      <Tip hover={hover} />
    </section>
  );
}
