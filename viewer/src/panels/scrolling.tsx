// Lists that keep their place, and that are cheap however long they are.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clamp } from "../format";
import { useChoice } from "../store";

export const ROW_HEIGHT = 22;
const SHORT_ROWS = 150;
const STEP_ROWS = 10;

/** How far it is scrolled is the choice of that key. */
export function Scroll(given: { id: string; class?: string; busy?: boolean; children: ComponentChildren }) {
  const [top, setTop] = useChoice(given.id, 0);
  const box = useRef<HTMLDivElement>(null);
  const reported = useRef(-1);
  useLayoutEffect(() => {
    if (top !== reported.current) box.current?.scrollTo(box.current.scrollLeft, top);
  }, [top]);
  return (
    <div
      ref={box}
      class={`scroll ${given.class ?? ""}`}
      aria-busy={given.busy}
      onScroll={(event) => setTop((reported.current = Math.round(event.currentTarget.scrollTop)))}
    >
      {given.children}
    </div>
  );
}

interface Props<T> {
  items: T[];
  /** It gives a `tr` whose key is the place. */
  row: (item: T, place: number) => ComponentChildren;
  /** Called when the last rows come near. */
  onEnd?: () => void;
}

/** A table's body that holds only the rows near those in sight. It must lie in something that scrolls. */
export function LongBody<T>({ items, row, onEnd }: Props<T>) {
  const body = useRef<HTMLTableSectionElement>(null);
  const [above, setAbove] = useState(0);
  const [room, setRoom] = useState(innerHeight);
  // A row that is given again as it was costs nothing to render.
  const made = useMemo(() => new Map<number, ComponentChildren>(), [items, row]);
  const isLong = items.length > SHORT_ROWS;
  useLayoutEffect(() => {
    const scroller = isLong ? body.current?.closest(".scroll") : null;
    const look = () => {
      const hidden = (scroller?.getBoundingClientRect().top ?? 0) - (body.current?.getBoundingClientRect().top ?? 0);
      setAbove(STEP_ROWS * Math.floor(hidden / ROW_HEIGHT / STEP_ROWS - 1));
    };
    const observer = new ResizeObserver(([{ contentRect }]) => setRoom(contentRect.height));
    if (scroller) {
      look();
      observer.observe(scroller);
    }
    scroller?.addEventListener("scroll", look);
    return () => {
      observer.disconnect();
      scroller?.removeEventListener("scroll", look);
    };
  }, [isLong]);
  const most = isLong ? Math.ceil(room / ROW_HEIGHT) + 2 * STEP_ROWS : items.length;
  const first = clamp(above, 0, items.length - most);
  const below = Math.max(items.length - first - most, 0);
  useEffect(() => {
    if (isLong && below < most) onEnd?.();
  }, [isLong && below < most, items.length]);
  const shown = items.slice(first, first + most).map((item, i) => made.get(first + i) ?? row(item, first + i));
  made.clear();
  shown.forEach((each, i) => made.set(first + i, each));
  const space = (key: string, rows: number) =>
    rows > 0 && <tr key={key} aria-hidden style={{ height: `${rows * ROW_HEIGHT}px` }} />;
  return <tbody ref={body}>{[space("above", first), ...shown, space("below", below)]}</tbody>;
}
