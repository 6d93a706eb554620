// What the timeline and the overview share: a size, a picture that is drawn once a frame at most, and a tip.
import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useReducer, useRef, useState } from "preact/hooks";
import { Severity, spellFields } from "../panels/parts";
import { useQuery } from "../query";
import { siteOf, state, subscribe } from "../store";
import { useReport } from "../tables";
import type { Hit } from "./scene";
import { onTiles } from "./tiles";

export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setSize({ width: contentRect.width, height: contentRect.height }),
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return size;
}

/** Draws after each render, change of state and new tile. `draw` returns whether it lacked any tiles. */
export function useDrawing(canvas: RefObject<HTMLCanvasElement | null>, draw: () => boolean): void {
  const latest = useRef({ draw, frame: 0 }).current;
  latest.draw = draw;
  const setBusy = (busy: boolean) => canvas.current?.setAttribute("aria-busy", String(busy));
  const schedule = () => {
    if (latest.frame) return;
    setBusy(true);
    latest.frame = requestAnimationFrame(() => {
      latest.frame = 0;
      setBusy(latest.draw());
    });
  };
  useLayoutEffect(schedule);
  useLayoutEffect(() => {
    // Most of what is chosen in a panel, such as how far it is scrolled, is not drawn.
    let drawn = "";
    const onChange = (changes: object) => {
      const before = drawn;
      drawn = `${state.choices.find ?? ""} ${state.choices.strip ?? ""}`;
      if (drawn !== before || Object.keys(changes).join() !== "choices") schedule();
    };
    const stops = [subscribe(onChange), onTiles(schedule), () => cancelAnimationFrame(latest.frame)];
    return () => stops.forEach((stop) => stop());
  }, []);
}

export interface Hover {
  hit: Hit;
  x: number;
  y: number;
}

export function hoverOf(hit: Hit | null, event: MouseEvent): Hover | null {
  return hit && { hit, x: event.clientX, y: event.clientY };
}

const LISTED = 3;

type Listed = NonNullable<Hit["listed"]>;

function FirstMessages({ of }: { of: Listed }) {
  const { answer, stale } = useQuery("messages", { ...of, last: 0, limit: LISTED }, false);
  return (
    <>
      {!stale &&
        answer?.lines.map((line) => (
          <p>
            <Severity site={line.site} />
            {line.text}
          </p>
        ))}
    </>
  );
}

function FirstFirings({ of }: { of: Listed }) {
  const { answer, stale } = useQuery("firings", { ...of, site: 0, limit: LISTED }, false);
  return (
    <>
      {!stale &&
        answer?.lines.map((line) => (
          <p>
            <b>{siteOf(line.site).name}</b> {spellFields(line.fields)}
          </p>
        ))}
    </>
  );
}

function FirstFunctions({ of }: { of: Listed }) {
  const { answer, stale } = useReport("samples", { ...of, limit: LISTED }, false);
  return (
    <>
      {!stale &&
        answer?.tables.rows.rows.map(
          (row) =>
            row.self_samples > 0 && (
              <p>
                {row.name} <span class="detail">×{row.self_samples}</span>
              </p>
            ),
        )}
    </>
  );
}

const LISTS = { messages: FirstMessages, firings: FirstFirings, samples: FirstFunctions };

export function Tip({ hover }: { hover: Hover | null }) {
  if (!hover) return null;
  const { hit, x, y } = hover;
  const List = hit.listed && LISTS[hit.listed.what];
  const across = x > innerWidth * 0.6 ? { right: `${innerWidth - x + 12}px` } : { left: `${x + 14}px` };
  const down = y > innerHeight * 0.6 ? { bottom: `${innerHeight - y + 12}px` } : { top: `${y + 16}px` };
  return (
    <div class="tip" role="tooltip" style={{ ...across, ...down }}>
      <strong>
        {hit.color && <i class="swatch" style={{ background: hit.color }} />}
        {hit.title}
      </strong>
      <dl>
        {hit.facts.map(([name, value]) => (
          <>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </>
        ))}
      </dl>
      {List && hit.listed && <List of={hit.listed} />}
    </div>
  );
}

/** A canvas's tip, which is of whatever lies under the pointer, also when that moves and the pointer does not. */
export function useTip(canvas: RefObject<HTMLCanvasElement | null>, hitAt: (x: number, y: number) => Hit | null) {
  const latest = useRef(hitAt);
  latest.current = hitAt;
  return useMemo(() => {
    let place: { x: number; y: number } | null = null;
    let redraw: () => void = () => undefined;
    function CanvasTip() {
      const [, render] = useReducer<number, null>((times) => times + 1, 0);
      redraw = () => render(null);
      useLayoutEffect(() => {
        const stops = [subscribe, onTiles].map((listen) => listen(() => place && render(null)));
        return () => stops.forEach((stop) => stop());
      }, []);
      const box = place && canvas.current?.getBoundingClientRect();
      const hit = place && box ? latest.current(place.x - box.left, place.y - box.top) : null;
      canvas.current?.classList.toggle("pointing", Boolean(hit?.click));
      return <Tip hover={place && hit && { hit, ...place }} />;
    }
    const hover = (event: MouseEvent | null) => {
      place = event && { x: event.clientX, y: event.clientY };
      redraw();
    };
    return { hover, CanvasTip };
  }, []);
}
