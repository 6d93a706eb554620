// All that the page shows follows from this one state.
import { useLayoutEffect, useReducer, useRef } from "preact/hooks";
import type { Interval, Meaning, Replay, Site, Trace, Track, ZoneId } from "./api";

export const state = {
  trace: null as Trace | null,
  sites: new Map<number, Site>(),
  tracks: new Map<number, Track>(),
  replay: null as Replay | null,
  meanings: new Map<number, Meaning>(),
  link: "loading" as "loading" | "waiting" | "open" | "lost" | "refused",
  error: "",
  paused: false,

  view: { from: 0, to: 1 },
  /** Counts the moves that Back should undo one at a time. */
  jumps: 0,
  range: null as Interval | null,
  zone: null as ZoneId | null,
  /** The time of the chosen message. */
  cursor: null as number | null,

  /** The rows that are not as they start out: collapsed, or for those that start so, expanded. */
  folded: [] as string[],
  pinned: [] as string[],
  filter: "",
  scroll: 0,
  /** A track whose row should be scrolled into sight, or 0. */
  reveal: 0,
  fps: 60,

  /** Empty for the first. */
  panel: "",
  limited: false,
  /** The one thread that the panels are about, or 0. */
  thread: 0,
  found: null as number | null,
  /** The site of the zone or frame that was last chosen, or 0. */
  explained: 0,
  /** The chosen tracepoint, and when it fired if it was chosen on the timeline. */
  tracepoint: { site: 0 } as { site: number; time?: number },
  statement: "SELECT name, duration_ns, begin_ns, track_id, depth\nFROM zones\nORDER BY duration_ns DESC\nLIMIT 20",
  help: false,
  dark: false,
};

export type State = typeof state;

const listeners = new Set<() => void>();

export function update(changes: Partial<State>): void {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
}

export function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Renders the component again whenever one of these fields changes. */
export function useStore<K extends keyof State>(...keys: K[]): Pick<State, K> {
  const [, render] = useReducer<number, null>((times) => times + 1, 0);
  const seen = useRef<unknown[]>([]);
  seen.current = keys.map((key) => state[key]);
  useLayoutEffect(
    () =>
      subscribe(() => {
        if (keys.some((key, i) => state[key] !== seen.current[i])) render(null);
      }),
    [],
  );
  return { ...state };
}

export function isFollowing(): boolean {
  return state.trace?.live === true && !state.paused;
}

export function siteOf(id: number): Site {
  return (
    state.sites.get(id) ?? { id, kind: 0, name: "(unknown)", function: "", file: "", line: 0, color: null, style: 0 }
  );
}

export function placeOf({ file, line }: { file: string; line: number }): string {
  return file ? `${file.slice(file.lastIndexOf("/") + 1)}:${line}` : "";
}

export function trackName(id: number): string {
  const track = state.tracks.get(id);
  return track ? track.name || `thread ${track.systemId}` : "(unknown)";
}
