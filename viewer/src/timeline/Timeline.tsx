import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Trace } from "../api";
import { theme } from "../colors";
import { clamp } from "../format";
import { IconButton } from "../Icon";
import { jumpTo } from "../navigate";
import { state, update, useStore } from "../store";
import { gestures } from "./gestures";
import { Labels } from "./Labels";
import { startLanes } from "./lanes";
import { type Layout, layOut, type PlacedRow, rowsInSight } from "./rows";
import { drawRuler, drawSelectedTimes, RULER_HEIGHT, ticksOf } from "./ruler";
import { type Pen, penOf, Scene } from "./scene";
import { type Hover, hoverOf, Tip, useDrawing, useSize } from "./surface";
import { MARKS, want } from "./tiles";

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
  const row = reveal ? layout.rows.find((each) => each.key === reveal && !each.pinned) : undefined;
  const wanted = row
    ? Math.min(Math.max(scroll, row.top + row.height - height), row.top - layout.pinnedHeight)
    : scroll;
  const allowed = Math.round(clamp(wanted, 0, layout.height - height));
  useLayoutEffect(() => {
    if (allowed !== scroll || reveal) update({ scroll: allowed, reveal: "" });
  });
  return allowed;
}

export function Timeline({ trace }: { trace: Trace }) {
  const { folded, pinned, filter } = useStore("folded", "pinned", "filter");
  const canvas = useRef<HTMLCanvasElement>(null);
  const ruler = useRef<HTMLCanvasElement>(null);
  const scrollbar = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(canvas);
  const [hover, setHover] = useState<Hover | null>(null);
  const layout = useMemo(() => layOut(trace, { folded, pinned, filter }), [trace, folded, pinned, filter]);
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
    return want([MARKS, ...rows.flatMap((row) => row.track ?? [])], scene.view, scene.level);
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
  const foldAll = () =>
    update({
      folded: folded.length ? [] : layout.rows.filter((row) => row.foldable && !row.heading).map((row) => row.key),
    });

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
        <IconButton icon="fold" label={folded.length ? "Expand all tracks" : "Collapse all tracks"} onClick={foldAll} />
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
