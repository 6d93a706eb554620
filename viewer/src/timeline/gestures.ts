// Wheel, drag and pinch on the timeline and its ruler.
import { pointer, scrollRows } from "../keys";
import { pan, rangeSelected, select, zoom } from "../navigate";
import { state } from "../store";

const DRAG_FROM_PIXELS = 4;

export function wheelPixels(event: WheelEvent, delta: number): number {
  return event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? delta : delta * 30;
}

export interface Gestures {
  /** Whether every drag measures, and not only one with Shift. */
  measures: boolean;
  hover?: (event: PointerEvent | null) => void;
  click?: (event: PointerEvent) => void;
}

/** Returns the handlers for one canvas. They keep the drag in progress, so they are to be made once. */
export function gestures(to: Gestures) {
  const fingers = new Map<number, { x: number; y: number }>();
  let start = { x: 0, y: 0, time: 0, measuring: false, dragged: false };
  const boxOf = (event: Event) => (event.currentTarget as HTMLElement).getBoundingClientRect();
  const shareOf = (event: Event, x: number) => (x - boxOf(event).left) / boxOf(event).width;
  const timeOf = (event: MouseEvent) =>
    Math.round(state.view.from + shareOf(event, event.clientX) * (state.view.to - state.view.from));
  const panPixels = (event: Event, pixels: number) =>
    pan((pixels / boxOf(event).width) * (state.view.to - state.view.from));

  function drag(event: PointerEvent, last: { x: number; y: number }): void {
    const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const apart = (x: number, y: number) => Math.max(Math.hypot(x - other.x, y - other.y), 10);
      zoom(apart(last.x, last.y) / apart(event.clientX, event.clientY), shareOf(event, other.x));
    } else if (start.measuring) {
      const [from, until] = [Math.min(start.time, timeOf(event)), Math.max(start.time, timeOf(event))];
      select(until > from ? rangeSelected({ from, to: until }) : null);
    } else {
      if (last.x !== event.clientX) panPixels(event, last.x - event.clientX);
      scrollRows(last.y - event.clientY);
    }
  }

  return {
    onWheel(event: WheelEvent) {
      event.preventDefault();
      const [dx, dy] = [wheelPixels(event, event.deltaX), wheelPixels(event, event.deltaY)];
      if (event.shiftKey) scrollRows(dx + dy);
      else if (Math.abs(dx) > Math.abs(dy)) panPixels(event, dx);
      // A pinch on a touchpad comes as a wheel with Ctrl, in small steps.
      else zoom(2 ** (dy / (event.ctrlKey && Math.abs(dy) < 50 ? 70 : 240)), shareOf(event, event.clientX));
    },
    onPointerDown(event: PointerEvent) {
      if (event.button === 2) return;
      (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
      const [x, y] = [event.clientX, event.clientY];
      fingers.set(event.pointerId, { x, y });
      start = { x, y, time: timeOf(event), measuring: to.measures || event.shiftKey, dragged: fingers.size > 1 };
    },
    onPointerMove(event: PointerEvent) {
      pointer.anchor = shareOf(event, event.clientX);
      const last = fingers.get(event.pointerId);
      to.hover?.(last ? null : event);
      if (!last) return;
      start.dragged ||= Math.hypot(event.clientX - start.x, event.clientY - start.y) >= DRAG_FROM_PIXELS;
      if (!start.dragged) return;
      drag(event, last);
      fingers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    },
    onPointerUp(event: PointerEvent) {
      if (fingers.delete(event.pointerId) && !start.dragged) to.click?.(event);
    },
    onPointerCancel: (event: PointerEvent) => fingers.delete(event.pointerId),
    onPointerLeave() {
      pointer.anchor = 0.5;
      to.hover?.(null);
    },
  };
}
