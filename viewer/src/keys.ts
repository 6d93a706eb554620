// The keyboard, and the sheet that lists it.
import { ask, homeOf } from "./api";
import { noteFailure } from "./follow";
import { jumpTo, pan, showAll, togglePause, zoom } from "./navigate";
import { panelsNow } from "./panels/panels";
import { state, update } from "./store";

export const SHORTCUTS = [
  ["Wheel, pinch", "Zoom at the pointer"],
  ["Drag", "Pan, and scroll the tracks"],
  ["Shift + wheel", "Scroll the tracks"],
  ["W S", "Zoom in, zoom out"],
  ["A D", "Pan left, pan right"],
  ["↑ ↓", "Scroll the tracks"],
  ["Click", "Select a zone, frame or message"],
  ["Double click", "Zoom to a zone or frame"],
  ["Shift + drag", "Measure and select a range; so does a drag on the ruler"],
  ["F", "Zoom to the selected range or zone"],
  ["E", "Explain the selected zone or frame"],
  ["0", "Show the whole trace"],
  ["/", "Find a zone"],
  ["1 – 9", "Choose a panel"],
  ["Space", "Pause or resume a live trace"],
  ["Esc", "Clear the selection"],
  ["?", "Show this sheet"],
];

/** Where the pointer last was across the timeline, from 0 to 1. */
export const pointer = { anchor: 0.5 };

const MOVES: Partial<Record<string, (seconds: number) => void>> = {
  KeyW: (seconds) => zoom(0.02 ** seconds, pointer.anchor),
  KeyS: (seconds) => zoom(50 ** seconds, pointer.anchor),
  KeyA: (seconds) => pan((state.view.from - state.view.to) * seconds),
  KeyD: (seconds) => pan((state.view.to - state.view.from) * seconds),
};

async function zoomToSelection(): Promise<void> {
  const zone =
    !state.range && state.zone
      ? (await ask("zone", { ...state.zone, ...homeOf(state.zone.track) }))?.stack.at(-1)
      : undefined;
  const extent = zone ? { from: zone.begin, to: zone.end } : state.range;
  if (extent) jumpTo(extent);
}

const COMMANDS: Partial<Record<string, () => void>> = {
  f: () => void zoomToSelection().catch(noteFailure),
  e: () => update({ panel: "explain" }),
  "0": showAll,
  " ": togglePause,
  "?": () => update({ help: !state.help }),
  "/": () => {
    update({ panel: "find" });
    requestAnimationFrame(() => document.querySelector<HTMLInputElement>(".find input")?.select());
  },
  Escape: () => update(state.help ? { help: false } : { range: null, zone: null, cursor: null, found: null }),
  ArrowUp: () => update({ scroll: state.scroll - 60 }),
  ArrowDown: () => update({ scroll: state.scroll + 60 }),
  ...Object.fromEntries(
    Array.from({ length: 9 }, (_, i) => [i + 1, () => update({ panel: panelsNow().at(i)?.id ?? state.panel })]),
  ),
};

export function listenToKeys(): void {
  const held = new Set<string>();
  let last = 0;
  const step = () => {
    const now = performance.now();
    for (const code of held) MOVES[code]?.(Math.min(now - last, 100) / 1000);
    last = held.size ? now : 0;
    if (last) requestAnimationFrame(step);
  };
  addEventListener("keydown", (event) => {
    const target = event.target instanceof HTMLElement ? event.target : document.body;
    if (target.matches("input[type=search], select, textarea")) {
      if (event.key === "Escape") target.blur();
      return;
    }
    if (event.ctrlKey || event.metaKey || event.altKey || !state.trace) return;
    if (event.key === " " && target.matches("button, input, summary")) return;
    const move = MOVES[event.code];
    const command = COMMANDS[event.key];
    if (move && !held.has(event.code)) {
      held.add(event.code);
      move(0.03);
      if (!last) requestAnimationFrame(step);
      last = performance.now();
    } else if (command && !move) {
      event.preventDefault();
      command();
    }
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
}
