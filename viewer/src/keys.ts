// The keyboard, and the sheet that lists it.
import { clearSelection, explain, pan, scopeOf, showAll, togglePause, zoom, zoomToSelection } from "./navigate";
import { panelsNow } from "./panels/panels";
import { choose, state, update } from "./store";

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
  ["F", "Zoom to the selection"],
  ["E", "Explain the selected zone or frame, or the frames of the selected range"],
  ["N", "Write a note on the selection"],
  ["0", "Show the whole trace"],
  ["/", "Find a zone"],
  ["1 – 9", "Choose a panel"],
  ["Space", "Pause or resume a live trace"],
  ["Esc", "Clear the selection"],
  ["?", "Show this sheet"],
];

/** Where the pointer last was across the timeline, from 0 to 1, and whether over its pinned rows. */
export const pointer = { anchor: 0.5, overPinned: false };

export function scrollRows(pixels: number): void {
  update(pointer.overPinned ? { pinnedScroll: state.pinnedScroll + pixels } : { scroll: state.scroll + pixels });
}

const MOVES: Partial<Record<string, (seconds: number) => void>> = {
  KeyW: (seconds) => zoom(0.02 ** seconds, pointer.anchor),
  KeyS: (seconds) => zoom(50 ** seconds, pointer.anchor),
  KeyA: (seconds) => pan((state.view.from - state.view.to) * seconds),
  KeyD: (seconds) => pan((state.view.to - state.view.from) * seconds),
};

/** Opens the panel, with the cursor in its first field. */
export function typeIn(panel: string): void {
  update({ panel });
  setTimeout(() => {
    const field = document.querySelector<HTMLInputElement>(`.panel.${panel} :is(input, textarea)`);
    field?.focus();
    if (field?.type === "search") field.select();
  });
}

const COMMANDS: Partial<Record<string, () => void>> = {
  f: zoomToSelection,
  e: () => {
    if (state.selection?.kind === "range") update({ limit: scopeOf(state.selection) });
    explain();
  },
  n: () => typeIn("notes"),
  "0": showAll,
  " ": togglePause,
  "?": () => update({ dialog: state.dialog ? "" : "help" }),
  "/": () => typeIn("find"),
  Escape: () => {
    if (state.dialog) update({ dialog: "" });
    else if (state.selection ?? state.limit) clearSelection();
    else choose({ find: null, "find.words": null });
  },
  ArrowUp: () => scrollRows(-60),
  ArrowDown: () => scrollRows(60),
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
    if (target.matches("input[type=search], textarea")) {
      if (event.key === "Escape") target.blur();
      return;
    }
    if (event.ctrlKey || event.metaKey || event.altKey || !state.trace) return;
    if (event.key === " " && target.matches("button, input, summary, select")) return;
    if (event.key.startsWith("Arrow") && target.matches("select")) return;
    const move = MOVES[event.code];
    const command = COMMANDS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    // Or a list that has the focus would take the key for the start of an option.
    if (move) event.preventDefault();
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
