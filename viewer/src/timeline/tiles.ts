// The cache of timeline data. Drawing never waits: it takes what is here, at any scale, and asks for what is missing.
import { type Interval, isReplayed, MarkKind, server, ZoneEnding } from "../api";
import { noteFailure } from "../follow";
import { isFollowing, state } from "../store";

export { MarkKind };

/** The fields of a span, which is one zone or a run of small ones. A mark begins with the same two. */
export const enum Span {
  Begin,
  End,
  Count,
  Busy,
  Longest,
  LongestEnd,
  Site,
  Flaws,
  Size,
}
export const enum Mark {
  Begin,
  End,
  Amount,
  Min,
  Max,
  Last,
  Site,
  Size,
}

/** Marks come in tiles of their own, as if they were one more track. */
export const MARKS = -1;
export const REPLAYED_MARKS = -2;
export const UNFINISHED = 1 << ZoneEnding.Unfinished;
export const UNRELIABLE = 1 << ZoneEnding.Unreliable;

const GRAINS_PER_TILE = 512;
const MOST_TRACKS_ASKED = 64;
const MOST_REQUESTS = 3;
const CACHE_BYTES = 96 << 20;
const TILE_OVERHEAD_BYTES = 400;
/** A live tile is asked for again until the recording is this far past it. */
const SETTLED_AFTER_NS = 1e9;

export interface Lane {
  values: Float64Array;
  /** A zone this long stands out from its neighbours. */
  spike: number;
}

interface Tile {
  lanes: Map<number, Lane>;
  version: string;
  settled: boolean;
  bytes: number;
  loadedAt: number;
  usedAt: number;
}

/** The part of a tile that is to be drawn. */
export interface Piece extends Interval {
  lanes: Map<number, Lane>;
}

const tiles = new Map<string, Tile>();
const asked = new Set<string>();
const listeners = new Set<() => void>();
let bytes = 0;
let requests = 0;
let clock = 0;

export function onTiles(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function seriesKey(kind: number, owner: number): number {
  return kind * 2 ** 24 + owner;
}

/** A grain of this level is from one to two pixels wide. */
export function levelFor(view: Interval, width: number): number {
  return Math.max(0, Math.ceil(Math.log2((view.to - view.from) / Math.max(width, 1))));
}

function inReplay(owner: number): boolean {
  return owner === REPLAYED_MARKS || isReplayed(owner);
}

/** The trace that an owner's tiles come from. */
function sourceOf(owner: number): { version: string; to: number } | null {
  return inReplay(owner) ? state.replay : state.trace;
}

function spikeOf(values: Float64Array): number {
  const longest = new Float64Array(values.length / Span.Size);
  for (let i = 0; i < longest.length; i++) longest[i] = values[i * Span.Size + Span.Longest];
  return longest.length < 20 ? Infinity : 3 * Math.max(longest.sort()[Math.floor(longest.length * 0.94)], 1);
}

function evict(): void {
  for (const [key, tile] of [...tiles].sort((a, b) => a[1].usedAt - b[1].usedAt)) {
    if (bytes < CACHE_BYTES * 0.75) break;
    bytes -= tile.bytes;
    tiles.delete(key);
  }
}

function unpack(data: Float64Array, into: Map<number, Tile>): void {
  const marks = into.get(MARKS) ?? into.get(REPLAYED_MARKS);
  for (let at = 0; at < data.length;) {
    const values = data.slice(at + 3, at + 3 + data[at + 2] * (marks ? Mark.Size : Span.Size));
    const tile = marks ?? into.get(data[at]);
    if (tile) {
      tile.lanes.set(marks ? seriesKey(data[at], data[at + 1]) : data[at + 1], {
        values,
        spike: marks ? 0 : spikeOf(values),
      });
      tile.bytes += values.byteLength + TILE_OVERHEAD_BYTES;
      if (!marks && values[values.length - Span.Size + Span.Flaws] & UNFINISHED) tile.settled = false;
    }
    at += 3 + values.length;
  }
}

async function load(level: number, index: number, owners: number[]): Promise<void> {
  const source = sourceOf(owners[0]);
  if (!source) return;
  const { version } = source;
  const plots = inReplay(owners[0]) ? state.replay?.rows.length : state.trace?.plots.length;
  const grain = 2 ** level;
  const from = index * GRAINS_PER_TILE * grain;
  const to = from + GRAINS_PER_TILE * grain;
  const settled = to < source.to - SETTLED_AFTER_NS;
  const keys = owners.map((owner) => `${level} ${index} ${owner}`);
  requests++;
  for (const key of keys) asked.add(key);
  try {
    const tile = {
      from: BigInt(from).toString(),
      to: BigInt(to).toString(),
      grain,
      in: inReplay(owners[0]) ? "replay" : "",
    };
    const data = await (owners[0] < 0
      ? server.tile("marks", { ...tile, plots: plots ?? 0 })
      : server.tile("spans", { ...tile, tracks: owners.join() }));
    const made = owners.map((): Tile => ({
      lanes: new Map(),
      version,
      settled,
      bytes: TILE_OVERHEAD_BYTES,
      loadedAt: ++clock,
      usedAt: clock,
    }));
    unpack(data, new Map(owners.map((owner, i) => [owner, made[i]])));
    keys.forEach((key, i) => {
      bytes += made[i].bytes - (tiles.get(key)?.bytes ?? 0);
      tiles.set(key, made[i]);
    });
    if (bytes > CACHE_BYTES) evict();
  } catch (cause) {
    noteFailure(cause);
  }
  requests--;
  for (const key of keys) asked.delete(key);
  for (const listener of listeners) listener();
}

function indexesIn(view: Interval, level: number): number[] {
  const width = GRAINS_PER_TILE * 2 ** level;
  const first = Math.floor(view.from / width);
  return Array.from({ length: Math.floor(view.to / width) - first + 1 }, (_, i) => first + i);
}

function isFresh(owner: number, tile: Tile | undefined): boolean {
  return tile !== undefined && (tile.version === sourceOf(owner)?.version || (tile.settled && isFollowing()));
}

/** Asks for as much of what is missing as may be asked at once. Returns whether anything was missing. */
export function want(owners: number[], view: Interval, level: number): boolean {
  const wishes: { index: number; group: number[]; loadedAt: number }[] = [];
  let missing = false;
  for (const index of indexesIn(view, level)) {
    const keyOf = (owner: number) => `${level} ${index} ${owner}`;
    const lacking = owners.filter((owner) => !isFresh(owner, tiles.get(keyOf(owner))));
    const needed = lacking.filter((owner) => !asked.has(keyOf(owner)));
    missing ||= lacking.length > 0;
    const tracks = (replayed: boolean) =>
      needed.filter((owner) => owner >= 0 && isReplayed(owner) === replayed).slice(0, MOST_TRACKS_ASKED);
    for (const group of [tracks(false), tracks(true), ...needed.filter((owner) => owner < 0).map((owner) => [owner])]) {
      const blank = group[0] < 0 || inReplay(group[0]) ? -1 : -2;
      const loadedAt = Math.min(...group.map((owner) => tiles.get(keyOf(owner))?.loadedAt ?? blank));
      if (group.length) wishes.push({ index, group, loadedAt });
    }
  }
  // Blank places first, zones before marks; then the stalest, so that none starves while the trace grows.
  for (const { index, group } of wishes.sort((a, b) => a.loadedAt - b.loadedAt))
    if (requests < MOST_REQUESTS && state.link === "open") void load(level, index, group);
  return missing;
}

function cover(owner: number, level: number, index: number, finer: number, out: Piece[]): void {
  const width = GRAINS_PER_TILE * 2 ** level;
  const mostCoarser = finer > 0 && level > 0 ? 1 : 44;
  for (let up = 0; up <= mostCoarser; up++) {
    const tile = tiles.get(`${level + up} ${Math.floor(index / 2 ** up)} ${owner}`);
    if (tile) {
      tile.usedAt = ++clock;
      out.push({ lanes: tile.lanes, from: index * width, to: (index + 1) * width });
      return;
    }
  }
  if (mostCoarser === 1) for (const half of [0, 1]) cover(owner, level - 1, 2 * index + half, finer - 1, out);
}

/** The best that the cache has of the view, in order of time. */
export function piecesOf(owner: number, view: Interval, level: number): Piece[] {
  const pieces: Piece[] = [];
  for (const index of indexesIn(view, level)) cover(owner, level, index, 2, pieces);
  return pieces;
}

/** Visits a lane's items that touch the interval. One that lies in several pieces is visited once. */
export function eachItem(
  pieces: Piece[],
  key: number,
  size: number,
  { from, to }: Interval,
  visit: (values: Float64Array, at: number, lane: Lane) => void,
): void {
  let [lastBegin, lastEnd] = [NaN, NaN];
  for (const piece of pieces) {
    const lane = piece.lanes.get(key);
    if (!lane) continue;
    const { values } = lane;
    const [least, most] = [Math.max(from, piece.from), Math.min(to, piece.to)];
    for (let at = 0; least <= most && at < values.length && values[at] <= most; at += size) {
      if (values[at + 1] < least || (values[at] === lastBegin && values[at + 1] === lastEnd)) continue;
      lastBegin = values[at];
      lastEnd = values[at + 1];
      visit(values, at, lane);
    }
  }
}
