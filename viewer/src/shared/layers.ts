// A shared page's timeline. src/serve/share_timeline.c writes its layers, and here the finer are laid over the coarser.
import { type Interval, isReplayed, MarkKind, type Message, type Parameters, type Zone } from "../api";
import { Mark, Span } from "../timeline/tiles";

export interface Layer extends Interval {
  grain: number;
  /** If not 0, it has only the zones and messages of this one. */
  track: number;
  lanes: number[][];
  series: [replayed: number, kind: MarkKind, ...numbers: (number | null)[]][];
  notes: [track: number, depth: number, begin: number, note: Zone["notes"][number]][];
  lines: Message[];
  allNotes: boolean;
  allMessages: boolean;
}

/** A lane of spans, or a series of marks. Each has the count of its events in the same place. */
interface Strand {
  /** As a tile names it: by track and depth, or by kind and owner. */
  name: [number, number];
  /** Null for a lane. */
  kind: MarkKind | null;
  replayed: boolean;
  size: number;
  values: Float64Array;
}

const COUNT = 2;

function readLane(numbers: number[]): Strand {
  const [track, depth] = numbers;
  const values: number[] = [];
  for (let at = 2, end = 0; at < numbers.length;) {
    const [begin, width, site] = [end + numbers[at], numbers[at + 1], numbers[at + 2]];
    end = begin + width;
    if (site >= 0) values.push(begin, end, 1, width, width, end, site, 0);
    else values.push(begin, end, ...numbers.slice(at + 3, at + 6), end - numbers[at + 6], -1 - site, numbers[at + 7]);
    at += site >= 0 ? 3 : 8;
  }
  return {
    name: [track, depth],
    kind: null,
    replayed: isReplayed(track),
    size: Span.Size,
    values: Float64Array.from(values),
  };
}

function readSeries(sent: Layer["series"][number]): Strand {
  const numbers = sent.map((each) => each ?? NaN);
  const kind = sent[1];
  const step = kind === MarkKind.Plot ? 7 : 4;
  const values: number[] = [];
  for (let at = 3, end = 0; at < numbers.length; at += step) {
    const [gap, width, amount, site, min = 0, max = 0, last = 0] = numbers.slice(at, at + step);
    values.push(end + gap, (end += gap + width), amount, min, max, last, site);
  }
  return {
    name: [kind, numbers[2]],
    kind,
    replayed: numbers[0] === 1,
    size: Mark.Size,
    values: Float64Array.from(values),
  };
}

/** What is left of a crowd beside a finer layer has no known count, and perhaps no longer its longest zone. */
function clipped({ kind, size, values }: Strand, at: number, from: number, to: number): number[] {
  const item = [...values.subarray(at, at + size)];
  if (kind === null) {
    item[Span.Busy] *= (to - from) / (item[Span.End] - item[Span.Begin]);
    if (item[Span.LongestEnd] - item[Span.Longest] < from || item[Span.LongestEnd] > to) item[Span.Longest] = 0;
  }
  return [from, to, NaN, ...item.slice(3)];
}

function overlay(coarse: Strand, fine: Float64Array, window: Interval): Float64Array {
  const { kind, size, values } = coarse;
  const lastEnd = fine.at(1 - size) ?? -Infinity;
  const [from, to] = [Math.min(window.from, fine.at(0) ?? Infinity), Math.max(window.to, lastEnd)];
  const lasts = kind === MarkKind.Stall || kind === MarkKind.Gap;
  const [before, after]: number[][] = [[], []];
  for (let at = 0; at < values.length; at += size) {
    const [begin, end] = [values[at], values[at + 1]];
    if (!((end >= window.from && begin < window.to) || (end > from && begin < to) || (begin >= from && end <= lastEnd)))
      (begin < from ? before : after).push(...values.subarray(at, at + size));
    else if (values[at + COUNT] !== 1 && !lasts) {
      if (begin < from) before.push(...clipped(coarse, at, begin, from - 1));
      if (end > to) after.push(...clipped(coarse, at, to + 1, end));
    }
  }
  const joined = new Float64Array(before.length + fine.length + after.length);
  joined.set(before);
  joined.set(fine, before.length);
  joined.set(after, before.length + fine.length);
  return joined;
}

/** Adds the item to the last of a tile's. */
function join(tile: number[], { kind, size, values }: Strand, at: number): void {
  const last = tile.length - size;
  tile[last + 1] = values[at + 1];
  tile[last + COUNT] += values[at + COUNT];
  if (kind !== null) {
    tile[last + Mark.Min] = Math.min(tile[last + Mark.Min], values[at + Mark.Min]);
    tile[last + Mark.Max] = Math.max(tile[last + Mark.Max], values[at + Mark.Max]);
    tile[last + Mark.Last] = values[at + Mark.Last];
    return;
  }
  tile[last + Span.Busy] += values[at + Span.Busy];
  tile[last + Span.Flaws] |= values[at + Span.Flaws];
  if (values[at + Span.Longest] > tile[last + Span.Longest])
    for (const field of [Span.Longest, Span.LongestEnd, Span.Site]) tile[last + field] = values[at + field];
}

/** The place of the first item that ends then or later. */
function firstFrom({ size, values }: Strand, time: number): number {
  let before = 0;
  for (let end = values.length / size; before < end;) {
    const middle = (before + end) >> 1;
    if (values[middle * size + 1] < time) before = middle + 1;
    else end = middle;
  }
  return before * size;
}

export class Layers {
  private readonly strands = new Map<string, Strand>();
  readonly notes = new Map<string, Zone["notes"]>();
  readonly messages: Message[] = [];
  /** The coarsest is first. They no longer have their contents. */
  readonly extents: Pick<Layer, "from" | "to" | "grain" | "track" | "allNotes" | "allMessages">[] = [];

  constructor(layers: Layer[]) {
    for (const { lanes, series, notes, lines, ...extent } of layers.sort((a, b) => b.grain - a.grain)) {
      const keyOf = ({ size, name, replayed }: Strand) => `${size} ${name.join()} ${String(replayed)}`;
      const read = [...lanes.map(readLane), ...series.map(readSeries)];
      const added = new Map(read.map((strand) => [keyOf(strand), strand]));
      for (const [key, old] of this.strands)
        if (!extent.track || (old.kind === null && old.name[0] === extent.track))
          old.values = overlay(old, added.get(key)?.values ?? new Float64Array(0), extent);
      for (const [key, strand] of added) if (!this.strands.has(key)) this.strands.set(key, strand);

      const ofZones = new Map<string, Zone["notes"]>();
      for (const [track, depth, begin, note] of notes) {
        const key = [track, depth, begin].join();
        if (!ofZones.get(key)?.push(note)) ofZones.set(key, [note]);
      }
      for (const [key, list] of ofZones)
        if (list.length > (this.notes.get(key)?.length ?? 0)) this.notes.set(key, list);
      const until = extent.allMessages ? extent.to : (lines.at(-1)?.time ?? -Infinity) + 1;
      this.messages = [
        ...this.messages.filter(
          ({ time, track }) => time < extent.from || time >= until || (extent.track && track !== extent.track),
        ),
        ...lines,
      ];
      this.extents.push(extent);
    }
    this.messages.sort((a, b) => a.time - b.time);
  }

  /** The finest that has all of that time, of every track or at least of that one. */
  extentOver({ from, to }: Interval, track = 0) {
    const clamped = { from: Math.max(from, this.extents[0].from), to: Math.min(to, this.extents[0].to - 1) };
    return (
      this.extents
        .filter((each) => [0, track].includes(each.track) && each.from <= clamped.from && clamped.to < each.to)
        .at(-1) ?? this.extents[0]
    );
  }

  /** The spans of one lane that touch the interval. */
  spans(track: number, depth: number, { from, to }: Interval): Float64Array[] {
    const strand = this.strands.get(`${Span.Size} ${track},${depth} ${String(isReplayed(track))}`);
    const found = [];
    for (let at = strand ? firstFrom(strand, from) : 0; strand && strand.values[at] <= to; at += Span.Size)
      found.push(strand.values.subarray(at, at + Span.Size));
    return found;
  }

  /** As the server would give it. */
  tile(route: "spans" | "marks", parameters: Parameters): Float64Array {
    const [from, to, grain] = [parameters.from, parameters.to, parameters.grain].map(Number);
    const tracks = new Set(String(parameters.tracks).split(",").map(Number));
    const tile: number[] = [];
    for (const strand of this.strands.values()) {
      const { kind, size, name, values, replayed } = strand;
      const ofSpans = kind === null;
      if (route === "spans" ? !ofSpans || !tracks.has(name[0]) : ofSpans || replayed !== (parameters.in === "replay"))
        continue;
      // A plot also needs its points on either side.
      const beside = kind === MarkKind.Plot ? size : 0;
      const start = tile.push(...name, 0);
      for (let at = Math.max(firstFrom(strand, from) - beside, 0); at < values.length; at += size) {
        const isAfter = values[at] >= to;
        if (isAfter && !beside) break;
        const last = tile.length - size;
        if (last >= start && !isAfter && tile[last + 1] >= from && values[at + 1] - tile[last] <= grain)
          join(tile, strand, at);
        else for (let field = 0; field < size; field++) tile.push(values[at + field]);
        if (isAfter) break;
      }
      tile[start - 1] = (tile.length - start) / size;
      if (tile.length === start) tile.length -= 3;
    }
    return Float64Array.from(tile);
  }
}
