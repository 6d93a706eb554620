// All that the page shows follows from this one state. address.ts keeps the view in the address, and layout.ts the looks.
import { useLayoutEffect, useReducer, useRef } from "preact/hooks";
import type { Interval, Meaning, News, Note, Replay, Site, Trace, Track } from "./api";
import type { Shared } from "./shared/open";

/** A span counts as a zone, and any other event of one moment as a message. What a kind lacks is 0. */
export interface Selection extends Interval {
  kind: "zone" | "frame" | "message" | "range";
  track: number;
  depth: number;
  site: number;
}

export const state = {
  news: null as News | null,
  trace: null as Trace | null,
  sites: new Map<number, Site>(),
  tracks: new Map<number, Track>(),
  replay: null as Replay | null,
  meanings: new Map<number, Meaning>(),
  /** The sampled functions of the replay, as sites whose function is their module. */
  functions: new Map<number, Site>(),
  notes: [] as Note[],
  /** Set if this is a shared page, which has no server. */
  shared: null as Shared | null,
  link: "loading" as "loading" | "waiting" | "open" | "lost" | "refused",
  error: "",
  wasLive: false,
  paused: false,

  view: { from: 0, to: 1 },
  /** Counts the moves that Back should undo one at a time. */
  jumps: 0,
  selection: null as Selection | null,

  /** The rows that are not as they start out: collapsed, or for those that start so, expanded. */
  folded: [] as string[],
  pinned: [] as string[],
  filter: "",
  scroll: 0,
  pinnedScroll: 0,
  /** A lane that is to be brought into sight. */
  reveal: null as { track: number; depth: number } | null,
  fps: 60,

  /** Empty for the first. */
  panel: "",
  /** The time that the panels are about. It stays when one of their rows is gone to. */
  limit: null as Interval | null,
  /** The one thread that the panels are about, or 0. */
  thread: 0,
  /** All that is chosen inside the panels. A key is a panel's id, or starts with that and a dot. */
  choices: {} as Partial<Record<string, string>>,

  dialog: "" as "" | "help" | "share",
  dark: false,
  namesWidth: 176,
  /** Of the window's height. */
  dockShare: 0.36,
};

export type State = typeof state;
type Listener = (changes: Partial<State>) => void;

const listeners = new Set<Listener>();

export function update(changes: Partial<State>): void {
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
}

export function subscribe(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Renders the component again whenever one of the values changes. */
function useValues(values: () => unknown[]): void {
  const [, render] = useReducer<number, null>((times) => times + 1, 0);
  const seen = useRef({ values, were: values() });
  seen.current = { values, were: values() };
  useLayoutEffect(() => {
    const look = () => {
      if (seen.current.values().some((value, i) => value !== seen.current.were[i])) render(null);
    };
    look();
    return subscribe(look);
  }, []);
}

export function useStore<K extends keyof State>(...keys: K[]): Pick<State, K> {
  useValues(() => keys.map((key) => state[key]));
  return { ...state };
}

type Chosen = string | number | boolean;
type Widened<T> = T extends string ? string : T extends number ? number : boolean;

/** It has the type of its usual value, whatever the address says. */
export function choice<T extends Chosen>(key: string, usual: T): Widened<T> {
  const words = state.choices[key];
  const number = Number.isNaN(Number(words)) ? usual : Number(words);
  const value = typeof usual === "string" ? words : typeof usual === "number" ? number : words === "true";
  return (words === undefined ? usual : value) as Widened<T>;
}

/** Null restores the usual value. */
export function choose(changes: Record<string, Chosen | null>, also: Partial<State> = {}): void {
  const choices = Object.entries<Chosen | null | undefined>({ ...state.choices, ...changes }).flatMap(([key, value]) =>
    value === null ? [] : [[key, String(value)] as const],
  );
  update({ ...also, choices: Object.fromEntries(choices) });
}

/** As useState, but kept in the store. Setting it restores the usual values of the keys that depend on it. */
export function useChoice<T extends Chosen>(key: string, usual: T, ...dependent: string[]) {
  useValues(() => [state.choices[key]]);
  const set = (value: Widened<T>) =>
    choose({
      ...Object.fromEntries(dependent.map((each) => [each, null])),
      [key]: Object.is(value, usual) ? null : value,
    });
  return [choice(key, usual), set] as const;
}

export function isFollowing(): boolean {
  return state.trace?.live === true && !state.paused;
}

export function siteOf(id: number): Site {
  return (
    state.sites.get(id) ??
    state.functions.get(id) ?? {
      id,
      kind: 0,
      name: "(unknown)",
      function: "",
      file: "",
      line: 0,
      color: null,
      style: 0,
    }
  );
}

/** A zone that was recoloured has a site of its own, but no row in the statistics. */
export function areAlike(...sites: [number, number]): boolean {
  const [a, b] = sites.map(siteOf);
  return a.kind === b.kind && a.name === b.name && a.file === b.file && a.line === b.line;
}

export function placeOf({ file, line }: { file: string; line: number }): string {
  return file ? `${file.slice(file.lastIndexOf("/") + 1)}:${line}` : "";
}
