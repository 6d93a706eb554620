// Keeps the view in the address, so that reload, Back and a pasted link all lead to it.
import { withinTrace } from "./navigate";
import { isFollowing, state, subscribe, update } from "./store";

/** A move after this long at rest is a new step for Back. */
const NEW_STEP_AFTER_MS = 500;
const WRITE_AFTER_MS = 120;

function spell(): string {
  const { view, range, zone, found, explained, pinned, folded, filter, limited, thread, fps, panel } = state;
  const fields = {
    view: !isFollowing() && `${Math.round(view.from)},${Math.round(view.to)}`,
    range: range && `${range.from},${range.to}`,
    zone: zone && `${zone.track},${zone.depth},${zone.begin}`,
    panel,
    find: found !== null && String(found),
    explain: explained > 0 && String(explained),
    limit: limited && "1",
    thread: thread > 0 && String(thread),
    pin: pinned.join(),
    fold: folded.join(),
    filter: encodeURIComponent(filter),
    fps: fps !== 60 && String(fps),
  };
  return (
    "#" +
    Object.entries(fields)
      .flatMap(([name, value]) => (value ? [`${name}=${value}`] : []))
      .join("&")
  );
}

/** Returns whether the address holds a view. */
function read(): boolean {
  const fields = new URLSearchParams(location.hash.slice(1));
  const words = (name: string) => (fields.get(name) ?? "").split(",").filter(Boolean);
  const numbers = (name: string, wanted: number) => {
    const values = words(name).map(Number);
    return values.length === wanted && values.every(Number.isSafeInteger) ? values : null;
  };
  const interval = (name: string) => {
    const ends = numbers(name, 2);
    return ends && ends[0] < ends[1] ? { from: ends[0], to: ends[1] } : null;
  };
  const view = interval("view");
  const zone = numbers("zone", 3);
  update({
    view: view && state.trace ? withinTrace(view) : (view ?? state.view),
    paused: state.trace?.live === true && view !== null,
    range: interval("range"),
    zone: zone && { track: zone[0], depth: zone[1], begin: zone[2] },
    panel: fields.get("panel") ?? "",
    explained: numbers("explain", 1)?.[0] ?? 0,
    found: numbers("find", 1)?.[0] ?? null,
    limited: fields.has("limit"),
    thread: numbers("thread", 1)?.[0] ?? 0,
    pinned: words("pin"),
    folded: words("fold"),
    filter: fields.get("filter") ?? "",
    fps: Math.max(numbers("fps", 1)?.[0] ?? 60, 1),
  });
  return view !== null;
}

export function keepAddress(): boolean {
  const hasView = read();
  let written = "";
  let { view, jumps } = state;
  let movedAt = -Infinity;
  let timer = 0;
  let reading = false;
  const write = () => {
    clearTimeout(timer);
    timer = 0;
    if (written !== location.hash) history.replaceState(null, "", written);
  };
  subscribe(() => {
    if (!state.trace) return;
    const now = performance.now();
    const address = spell();
    const moved = state.view !== view && address !== written && !reading;
    if (moved && written && (state.jumps !== jumps || now - movedAt > NEW_STEP_AFTER_MS)) {
      write();
      history.pushState(null, "", address);
    }
    if (moved) movedAt = now;
    if (address !== written) timer ||= window.setTimeout(write, WRITE_AFTER_MS);
    written = address;
    ({ view, jumps } = state);
  });
  addEventListener("popstate", () => {
    reading = true;
    read();
    reading = false;
  });
  return hasView;
}
