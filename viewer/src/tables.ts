// The reports of `zonetick stats`, as src/serve/answers/stats.c gives them.
import { useMemo } from "preact/hooks";
import type { CellKind, Omission, Parameters, ReportRows } from "./api";
import { type Query, useQuery } from "./query";
import type { StackFrame } from "./reports";

export type ReportName = keyof ReportRows;
type Value = string | number | boolean | null;

export interface Cell {
  value: Value;
  site?: number;
  track?: number;
  file?: string;
  frames?: StackFrame[];
  bars?: number[];
  /** What people see in place of the value, such as "never ran". */
  words?: string;
}
export interface Column {
  key: string;
  /** Empty for one that is not shown. */
  title: string;
  kind: CellKind;
  bar: boolean;
  /** The filter looks at it. */
  filtered: boolean;
}
export interface SentTable {
  /** Empty for the main one. */
  heading: string;
  columns: Column[];
  rows: (Cell | Value)[][];
  notShown: number;
  /** The sums of the rows that are not shown, in the columns that add up. */
  remainder: Partial<Record<string, number>>;
}
/** Its other members are its fields and tables. */
export interface SentReport {
  notes: string[];
  omissions: Omission[];
}

/** It has each value under its column's key. The site and the track are those of its first such cells, or 0. */
export type Row<Values = unknown> = Values & { cells: Cell[]; site: number; track: number };
export interface Table<Values = unknown> extends Omit<SentTable, "rows"> {
  key: string;
  rows: Row<Values>[];
}
export interface Report<Name extends ReportName = ReportName> extends SentReport {
  tables: { [Key in keyof ReportRows[Name]]: Table<ReportRows[Name][Key]> };
  /** The main one is first. */
  all: Table[];
}
export type Timings = Row<Pick<ReportRows["frames"]["rows"], "name" | "count" | `${Figure}_ns`>>;
type Figure = "total" | "mean" | "p50" | "p99" | "max";

export function cellOf(sent: Cell | Value): Cell {
  return sent !== null && typeof sent === "object" ? sent : { value: sent };
}

export function isTable(member: unknown): member is SentTable {
  return member !== null && typeof member === "object" && "columns" in member;
}

function readRow(columns: Column[], sent: (Cell | Value)[]): Row {
  const cells = sent.map(cellOf);
  const first = (id: "site" | "track") => cells.find((cell) => cell[id] !== undefined)?.[id] ?? 0;
  const values = Object.fromEntries(columns.map(({ key }, i) => [key, cells[i].value]));
  return { site: first("site"), track: first("track"), ...values, cells };
}

function readReport<Name extends ReportName>(sent: SentReport): Report<Name> {
  const all = (Object.entries(sent) as [string, Value | SentTable][]).flatMap(([key, member]) =>
    isTable(member) ? [{ ...member, key, rows: member.rows.map((row) => readRow(member.columns, row)) }] : [],
  );
  const tables = Object.fromEntries(all.map((table) => [table.key, table])) as Report<Name>["tables"];
  return { notes: sent.notes, omissions: sent.omissions, tables, all };
}

/** The parameters are the range, and the options of `zonetick stats`. Without any it asks nothing. */
export function useReport<Name extends ReportName>(
  of: Name,
  parameters: Parameters | null,
  refresh = true,
): Query<Report<Name>> {
  const query = useQuery("stats", parameters && { ...parameters, of }, refresh);
  return { ...query, answer: useMemo(() => query.answer && readReport<Name>(query.answer), [query.answer]) };
}

/** Of all rows, shown or not. */
export function sumOf<Key extends string>(table: Table<Record<Key, number>>, key: Key): number {
  return table.rows.reduce((sum, row) => sum + row[key], table.remainder[key] ?? 0);
}
