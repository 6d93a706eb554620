// Keeps the view in the address, so that reload, Back and a pasted link all lead to it.
import type { Interval } from "./api";
import { nothingSelected, scopeOf, withinTrace } from "./navigate";
import { isFollowing, type Selection, state, subscribe, update } from "./store";

/** A move after this long at rest is a new step for Back. */
const NEW_STEP_AFTER_MS = 500;
/** Browsers refuse a page that writes its address too often. */
const WRITE_EVERY_MS = 120;
/** Tells the steps that the page made from a link that was pasted. */
const OWN_STEP = "step";

/** What the address has of each kind of selection. */
const SELECTED: Record<Selection["kind"], Exclude<keyof Selection, "kind">[]> = {
  zone: ["track", "depth", "from", "to", "site"],
  frame: ["track", "depth", "from", "to", "site"],
  message: ["track", "from", "site"],
  range: ["from", "to"],
};

function spellInterval(interval: Interval | null): string {
  return interval ? `${Math.round(interval.from)},${Math.round(interval.to)}` : "";
}

/** The fields that are not a panel's choices. */
function viewFields() {
  const { view, selection, limit, pinned, folded, filter, thread, fps, panel, scroll, pinnedScroll } = state;
  const selected = (kind: Selection["kind"]) =>
    selection?.kind === kind && SELECTED[kind].map((key) => selection[key]).join();
  return {
    view: !isFollowing() && spellInterval(view),
    ...Object.fromEntries(Object.keys(SELECTED).map((kind) => [kind, selected(kind as Selection["kind"])])),
    panel,
    limit: limit && spellInterval(limit) === spellInterval(scopeOf(selection)) ? 1 : spellInterval(limit),
    thread,
    pin: pinned.join(),
    fold: folded.join(),
    filter,
    scroll: Math.round(scroll),
    pinScroll: Math.round(pinnedScroll),
    fps: fps !== 60 && fps,
  };
}

/** What follows the #. `keeps` may leave out some of the panels' choices. */
export function spellAddress(keeps: (key: string) => boolean = () => true): string {
  const fields = [
    ...Object.entries<unknown>(viewFields()).filter(([, value]) => value),
    ...Object.entries(state.choices).filter(([key]) => keeps(key)),
  ];
  return new URLSearchParams(fields.map(([key, value]) => [key, String(value)])).toString().replaceAll("%2C", ",");
}

/** What is typed is no step, so Back and Forward leave it alone, with what depends on it. */
function isTyped([key]: [string, unknown]): boolean {
  return /^(sql|messages)\b|\.filter$/.test(key);
}

/** Returns whether the address holds a view. */
function read(keepsTyped = false): boolean {
  const fields = new URLSearchParams(location.hash.slice(1));
  const words = (name: string) => (fields.get(name) ?? "").split(",").filter(Boolean);
  const numbers = (name: string) => {
    const values = words(name).map(Number);
    return values.every(Number.isSafeInteger) ? values : [];
  };
  const interval = (name: string) => {
    const [from, to] = numbers(name);
    return from < to ? { from, to } : null;
  };
  let selection: Selection | null = null;
  for (const kind of Object.keys(SELECTED) as Selection["kind"][]) {
    const values = numbers(kind);
    if (values.length < 2) continue;
    selection = { ...nothingSelected, kind, to: -Infinity };
    for (const [i, key] of SELECTED[kind].slice(0, values.length).entries()) selection[key] = values[i];
    selection.to = Math.max(selection.from, selection.to);
  }
  const view = interval("view");
  const own = viewFields();
  const given = [...fields].filter((field) => !Object.hasOwn(own, field[0]) && !(keepsTyped && isTyped(field)));
  update({
    view: view && state.trace ? withinTrace(view) : (view ?? state.view),
    paused: state.trace?.live === true && view !== null,
    selection,
    panel: fields.get("panel") ?? "",
    limit: fields.get("limit") === "1" ? scopeOf(selection) : interval("limit"),
    thread: numbers("thread").at(0) ?? 0,
    pinned: words("pin"),
    folded: words("fold"),
    filter: fields.get("filter") ?? "",
    scroll: numbers("scroll").at(0) ?? 0,
    pinnedScroll: numbers("pinScroll").at(0) ?? 0,
    fps: Math.max(numbers("fps").at(0) ?? 60, 1),
    choices: Object.fromEntries([...given, ...(keepsTyped ? Object.entries(state.choices).filter(isTyped) : [])]),
  });
  return view !== null;
}

/** A change in the first is always a new step for Back, and one in the second if it comes after a rest. */
function steps(): [string, string] {
  const { jumps, panel, choices, view, selection } = state;
  const selected = selection && [
    selection.track,
    selection.depth,
    selection.from,
    selection.kind === "range" && selection.to,
  ];
  return [JSON.stringify([jumps, panel, choices.explain]), JSON.stringify([!isFollowing() && view, selected])];
}

export function keepAddress(): boolean {
  const hasView = read();
  let [wanted, last] = ["", steps()];
  let [movedAt, writtenAt, timer, due] = [-Infinity, -Infinity, 0, false];
  const write = () => {
    clearTimeout(timer);
    [timer, writtenAt] = [0, performance.now()];
    if (wanted !== location.hash || history.state !== OWN_STEP) history.replaceState(OWN_STEP, "", wanted);
  };
  // Once for all the changes of one action.
  const look = () => {
    due = false;
    const [now, address, next] = [performance.now(), `#${spellAddress()}`, steps()];
    const [jumped, moved] = [next[0] !== last[0], next[1] !== last[1]];
    last = next;
    if (address === wanted) return;
    if (wanted && (jumped || (moved && now - movedAt > NEW_STEP_AFTER_MS))) {
      write();
      history.pushState(OWN_STEP, "", address);
    }
    if (moved) movedAt = now;
    wanted = address;
    if (now - writtenAt > WRITE_EVERY_MS) write();
    else timer ||= window.setTimeout(write, WRITE_EVERY_MS);
  };
  subscribe(() => {
    if (state.trace && !due) queueMicrotask(look);
    due = state.trace !== null;
  });
  addEventListener("popstate", () => {
    read(history.state === OWN_STEP);
    if (!state.trace) return;
    [wanted, last, movedAt] = [`#${spellAddress()}`, steps(), -Infinity];
    write();
  });
  addEventListener("beforeunload", () => {
    if (timer) write();
  });
  return hasView;
}
