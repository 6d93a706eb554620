// What a shared page works out for itself, from what it holds.
import { type Answers, CellKind, type Parameters, type Placed, type Zone, ZoneEnding, type ZoneId } from "../api";
import { contains, count } from "../format";
import { areAlike } from "../store";
import { type Cell, cellOf, isTable, type SentReport, type SentTable } from "../tables";
import { Span } from "../timeline/tiles";
import type { Layers } from "./layers";

const MOST_NOTES = 200;
const FLAWS = [ZoneEnding.Twice, ZoneEnding.Unfinished, ZoneEnding.Skipped, ZoneEnding.Lost, ZoneEnding.Unreliable];
const UNTIMED = (1 << ZoneEnding.Skipped) | (1 << ZoneEnding.Lost);

function placed(span: Float64Array, track: number, depth: number): Placed {
  const end = span[Span.LongestEnd];
  return { track, depth, site: span[Span.Site], begin: end - span[Span.Longest], end };
}

/** Undefined unless the page has all the detail of its time. */
export function zoneOf(layers: Layers, { track, depth, begin }: ZoneId): Zone | null | undefined {
  const [span] = layers
    .spans(track, depth, { from: begin, to: begin })
    .filter((each) => each[Span.Begin] === begin)
    .sort((a, b) => b[Span.End] - a[Span.End]) as (Float64Array | undefined)[];
  const time = { from: begin, to: span?.[Span.End] ?? begin };
  const extent = layers.extentOver(time, track);
  if (extent.grain > 0 || !span) return extent.grain > 0 ? undefined : null;

  const parents = Array.from({ length: depth }, (_, above) =>
    layers
      .spans(track, above, time)
      .filter((each) => each[Span.Begin] <= time.from && each[Span.End] >= time.to)
      .slice(0, 1)
      .map((each) => placed(each, track, above)),
  );
  const children = new Map<number, Zone["children"][number]>();
  let self = time.to - time.from;
  for (const each of layers.spans(track, depth + 1, time)) {
    const { site, begin: from, end } = placed(each, track, depth + 1);
    if (from < time.from || end > time.to || each[Span.Flaws] & UNTIMED) continue;
    const child = children.get(site) ?? { site, count: 0, total: 0, longest: 0, longestBegin: from };
    if (end - from > child.longest) [child.longest, child.longestBegin] = [end - from, from];
    children.set(site, { ...child, count: child.count + 1, total: child.total + end - from });
    self -= end - from;
  }
  const messages = layers.messages.filter(
    (line) => line.track === track && line.time >= time.from && line.time <= time.to,
  );
  const notes = [
    ...(layers.notes.get([track, depth, begin].join()) ?? []),
    ...messages.map(({ site, time, text }) => ({ site, time, kind: "message" as const, text })),
  ].sort((a, b) => a.time - b.time);
  return {
    ending: FLAWS.find((flaw) => span[Span.Flaws] & (1 << flaw)) ?? ZoneEnding.Finished,
    self,
    partial: !extent.allNotes || !extent.allMessages,
    notesLeftOut: Math.max(notes.length - MOST_NOTES, 0),
    stack: [...parents.flat(), placed(span, track, depth)],
    children: [...children.values()].sort((a, b) => b.total - a.total),
    notes: notes.slice(0, MOST_NOTES),
  };
}

export function messagesOf(
  layers: Layers,
  ofAll: Answers["messages"],
  asked: Partial<Parameters>,
): Answers["messages"] {
  const [from, to, limit, thread] = [asked.from, asked.to, asked.limit, asked.tracks].map(Number);
  const lines = layers.messages.filter(
    ({ time, track, text }) =>
      time >= from && time < to && (!thread || track === thread) && contains(text, String(asked.filter ?? "")),
  );
  const message = `This page has only ${count(layers.messages.length)} of the messages: the first, and those where it has full detail`;
  const lacking = { kind: "other_times" as const, count: 1, duration_ns: null, chosen: false, message };
  return {
    more: lines.length > limit,
    lines: asked.last ? lines.slice(-limit) : lines.slice(0, limit),
    omissions: [...ofAll.omissions, ...(layers.extentOver({ from, to }).allMessages ? [] : [lacking])],
  };
}

function matching(table: SentTable, name: string, site: number): SentTable {
  const named = table.columns.findIndex(
    ({ key, filtered }, _, all) => filtered || (key === "name" && !all.some((each) => each.filtered)),
  );
  const hasName = ({ value, frames }: Cell) =>
    (frames?.map((each) => each.name) ?? [String(value)]).some((each) => contains(each, name));
  const rows = table.rows.filter(
    (row) =>
      (named < 0 || hasName(cellOf(row[named]))) &&
      (!site || areAlike(site, row.map(cellOf).find((cell) => cell.site !== undefined)?.site ?? site)),
  );
  return rows.length < table.rows.length ? withOwnShares({ ...table, rows, notShown: 0, remainder: {} }) : table;
}

/** As the command has it, a zone's share is of the zones that match, and a function's of all samples. */
function withOwnShares(table: SentTable): SentTable {
  const [self, share, samples] = ["self_ns", "self_percent", "self_samples"].map((key) =>
    table.columns.findIndex((column) => column.key === key),
  );
  if (share < 0 || samples >= 0) return table;
  const selfOf = (row: SentTable["rows"][number]) => Number(cellOf(row[self]).value);
  const all = table.rows.reduce((sum, row) => sum + selfOf(row), 0);
  const rows = table.rows.map((row) =>
    row.map((cell, i) => (i !== share ? cell : all ? (100 * selfOf(row)) / all : null)),
  );
  return { ...table, rows };
}

/** As src/table does: figures go largest first, text from a to z, and what is missing last. */
function sorted(table: SentTable, key: string, reverse: boolean): SentTable {
  const column = table.columns.findIndex((each) => each.key === key);
  if (column < 0) return table;
  const ranked = table.columns.at(column + 1)?.key.endsWith("_rank") ? column + 1 : column;
  const order = (a: Cell["value"], b: Cell["value"]) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const descending = table.columns[column].kind >= CellKind.Figure !== reverse;
    return (Number(a > b) - Number(a < b)) * (descending ? -1 : 1);
  };
  return { ...table, rows: [...table.rows].sort((a, b) => order(cellOf(a[ranked]).value, cellOf(b[ranked]).value)) };
}

function cut(table: SentTable, limit: number): SentTable {
  const rest = table.rows.slice(limit);
  const sums = table.columns.flatMap(({ key }, i) => {
    const sum = table.remainder[key];
    return sum === undefined
      ? []
      : [[key, rest.reduce((all, row) => all + Number(cellOf(row[i]).value), sum)] as const];
  });
  return {
    ...table,
    rows: table.rows.slice(0, limit),
    notShown: table.notShown + rest.length,
    remainder: Object.fromEntries(sums),
  };
}

/** The report, filtered, sorted and cut as the server would have it. */
export function viewOf(
  report: SentReport,
  { name = "", site = 0, sort = "", reverse, limit = Infinity }: Partial<Parameters>,
): SentReport {
  const notes = [...report.notes];
  const tables = Object.entries(report).flatMap(([key, member]) => {
    if (!isTable(member)) return [];
    const table = matching(member, String(name), Number(site));
    if (member.heading) return [[key, table] as const];
    if (member.notShown > 0)
      notes.push(
        `This page lacks ${count(member.notShown)} rows, so it sorts and filters only the other ${count(member.rows.length)}.`,
      );
    return [[key, cut(sorted(table, String(sort), Boolean(reverse)), Number(limit))] as const];
  });
  return { ...report, ...Object.fromEntries(tables), notes };
}
