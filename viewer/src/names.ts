// Names that tell things apart, however alike or long they are.
import { type Site, type Track, TRACK_FRAMES, TRACK_LANE, TRACK_PROCESS, TRACK_SYSTEM } from "./api";
import { siteOf, state } from "./store";

/** A common start that is shorter than this is in sight anyway. */
const SHORT_CHARS = 12;

/** Gives what `make` gave last time, unless the key has changed. */
function remembered<T>(key: () => unknown, make: () => T): () => T {
  let last: { key: unknown; value: T } | undefined;
  return () => (last && last.key === key() ? last : (last = { key: key(), value: make() })).value;
}

const trackNames = remembered(
  () => state.tracks,
  () => {
    const pids = new Map(state.trace?.processes.map(({ id, pid }) => [id, pid]));
    const standsAlone = ({ kind, own }: Track) =>
      kind !== TRACK_LANE && kind !== TRACK_PROCESS && (kind !== TRACK_SYSTEM || !own);
    const tracks = [...state.tracks.values()];
    const names = new Map(tracks.map(({ id, name, systemId }) => [id, name || `thread ${systemId}`]));
    const ids = [
      (track: Track) => (track.name && track.systemId && track.kind !== TRACK_FRAMES ? ` (${track.systemId})` : ""),
      (track: Track) => (pids.size > 1 ? ` in process ${pids.get(track.process) ?? 0}` : ""),
    ];
    // Each of these is added only where the names are still the same without it.
    for (const idOf of ids) {
      const keys = tracks.map(({ id, kind }) => `${Number(kind === TRACK_FRAMES)} ${names.get(id) ?? ""}`);
      const uses = new Map<string, number>();
      tracks.forEach((track, i) => uses.set(keys[i], (uses.get(keys[i]) ?? 0) + Number(standsAlone(track))));
      tracks.forEach((track, i) => {
        if ((uses.get(keys[i]) ?? 0) > 1) names.set(track.id, `${names.get(track.id) ?? ""}${idOf(track)}`);
      });
    }
    return names;
  },
);

/** With its id, where another has its name. */
export function trackName(id: number): string {
  return trackNames().get(id) ?? "(unknown)";
}

const placeOf = ({ name, file, line }: Site) => `${name} ${file}:${line}`;

const culledPlaces = remembered(
  () => state.trace,
  () => new Map(state.trace?.culled.map(({ site, from }) => [placeOf(siteOf(site)), from])),
);

/** The time from which that zone's calls are missing, if it was culled. */
export function culledFrom(site: number): number | undefined {
  return culledPlaces().get(placeOf(siteOf(site)));
}

const longNames = remembered(
  () => `${state.sites.size} ${state.functions.size} ${state.tracks.size}`,
  () => {
    const sites = [...state.sites.values(), ...state.functions.values()].map(({ name }) => name);
    const long = [...sites, ...trackNames().values()].filter((name) => name.length > SHORT_CHARS);
    return { sorted: [...new Set(long)].sort(), landmarks: new Map<string, [number, number]>() };
  },
);

/** Where a C++ name's last part begins, before its parameters; or a path's. */
function ownNameIn(name: string): number {
  let [own, depth] = [name.includes("::") || name.includes(" ") ? 0 : name.lastIndexOf("/") + 1, 0];
  for (const { 0: token, index } of name.matchAll(/::|[<>]|(?<=[\w>])\(| \[/g)) {
    if (token === "<" || token === ">") depth += token === "<" ? 1 : -1;
    else if (depth === 0 && token !== "::") break;
    else if (depth === 0) own = index + 2;
  }
  return own < name.length ? own : 0;
}

/** Where the word or number begins in which it first differs from the name that is most like it; 0 if none is much like it. */
function differenceIn(name: string, sorted: string[]): number {
  let after = 0;
  for (let end = sorted.length; after < end;) {
    const middle = (after + end) >> 1;
    if (sorted[middle] < name) after = middle + 1;
    else end = middle;
  }
  let common = 0;
  for (const other of sorted.slice(Math.max(after - 1, 0), after + 2)) {
    let same = 0;
    while (other !== name && same < name.length - 1 && other[same] === name[same]) same++;
    common = Math.max(common, same);
  }
  if (common < SHORT_CHARS) return 0;
  // So little of it that the difference is still in sight in the least room that a part gets.
  const alike = name.slice(0, common);
  return (/\d{1,5}$/.exec(alike) ?? /[\p{L}\d]{0,7}\p{Surrogate}?$/u.exec(alike))?.index ?? common;
}

/** The two places from which a name says most, in order. They are one where a single stretch says it all. */
export function landmarksOf(name: string): [number, number] {
  if (name.length <= SHORT_CHARS) return [0, 0];
  const { sorted, landmarks } = longNames();
  let found = landmarks.get(name);
  if (!found) {
    const own = ownNameIn(name);
    const other = differenceIn(name, sorted) || own;
    const [first, second] = [Math.min(own, other), Math.max(own, other)];
    landmarks.set(name, (found = [first, second - first < SHORT_CHARS ? first : second]));
  }
  return found;
}

/** At most that many characters, with the part that differs among them. */
export function shorten(name: string, most: number): string {
  const [first, second] = landmarksOf(name);
  const from = (start: number, room: number) =>
    name.length - start <= room ? name.slice(start) : `${name.slice(start, start + room - 1)}…`;
  const lead = first > 0 ? "…" : "";
  const room = most - lead.length;
  const tail = Math.min(name.length - second, room >> 1);
  const short =
    name.length - first <= room
      ? `…${name.slice(1 - most)}`
      : second - first + tail <= room || (room < SHORT_CHARS && first > 0)
        ? lead + from(first, room)
        : `${lead}${name.slice(first, first + room - tail - 1)}…${from(second, tail)}`;
  return name.length <= most ? name : short.replace(/\p{Surrogate}/gu, "");
}
