// The answers that are not tables, and that only some traces have. api.ts has the others.
import type { Bucket, CallNode, Omission, PathState, Step, ZoneId } from "./api";

export type Fields = { name: string; value: string }[];

export interface Firing {
  time: number;
  track: number;
  site: number;
  fields: Fields;
}

export interface StackFrame {
  name: string;
  file: string;
  line: number;
  /** A site. */
  module: number;
  inlined: boolean;
}
export interface Tree {
  /** Where it ends, if the range held too many zones. */
  cutAt: number | null;
  nodes: CallNode[];
  /** Of samples: a node's site is then a place among these, from 1. */
  functions?: StackFrame[];
  omissions: Omission[];
}

export interface Explanation {
  omissions: Omission[];
  site: number;
  verdict: string;
  calls: number;
  total: number;
  max: number;
  accounted: number;
  unexplained: number;
  cost: number | null;
  slow: number;
  slowCalls: number;
  slowTotal: number;
  slowUnexplained: number;
  thread: number;
  cutCalls: number;
  phases: { site: number; name: string; calls: number; total: number; max: number; dominated: number }[];
  typicalCalls: number;
  culprit: number;
  /** A time is null for what never ran. */
  steps: ({ kind: Step; depth: number; site: number; name: string } & Record<"slow" | "typical", number | null>)[];
  holders: { lock: string; track: number; zone: number; wait: number; doing: string; doingWaits: boolean }[];
  waits: { call: string; on: string; track: number; outcome: string; zone: number; total: number }[];
  worst: (ZoneId & { duration: number; phase: number })[];
}

/** Of all pairs, the base comes first. */
export interface DiffRow extends Record<"change" | "low" | "high" | "impact", number | null> {
  kind: string;
  name: string;
  file: string;
  line: number;
  verdict: string;
  /** Among all rows, whatever the filter. */
  place: number;
  /** The plain test could not tell and a closer look could, so its figures are those of that look. */
  closer: boolean;
  /** The verdict in the words of zonetick diff, such as "median slower". */
  finding: string;
  statistic: string;
  sides: { runs: number; unsound: boolean; count: number | null; time: number | null }[];
}
export interface Diff {
  omissions: Omission[];
  runs: number[];
  noiseKnown: boolean;
  confidence: number;
  rowCount: number;
  pathsChanged: number;
  rows: DiffRow[];
  paths: DiffRow[];
  /** Of the runs as a whole. */
  wholes: DiffRow[];
  /** Only a value has a zone. */
  counters: {
    name: string;
    zone: string;
    change: string;
    sides: { runs: number; least: number; most: number; short: boolean }[];
  }[];
}

export interface Source {
  first: number;
  /** The file was modified after the recording began. */
  newer: boolean;
  lines: string[];
}
export interface SampleCounts {
  self: number;
  total: number;
}
/** One function. See query/timeline/listing.h. */
export interface Code extends SampleCounts {
  all: number;
  /** Why some instructions are missing, if they are. */
  unlisted: string;
  files: { file: string; lines: (SampleCounts & { line: number })[]; source: Source | null }[];
  instructions: (SampleCounts &
    Record<"text" | "host" | "inlined" | "file", string> &
    Record<"address" | "line", number>)[];
  omissions: Omission[];
}

/** The critical path, in the order of time. Steps too short to see have gone into their neighbours. */
export type Path = { track: number; state: PathState; from: number; to: number }[];

/** An integer is its digits, in a list. */
export type SqlValue = null | number | string | [string];

export interface Reports {
  firings: { more: boolean; lines: Firing[] };
  stack: StackFrame[];
  crashes: { track: number; time: number; signal: string; address: string; frames: StackFrame[] }[];
  code: Code;
  tree: Tree;
  sampleTree: Tree;
  memoryTree: Tree;
  explain: Explanation;
  path: Path;
  diff: Diff;
  diffDurations: Bucket[][];
  sql: { columns: string[]; rows: SqlValue[][]; more: boolean; omissions: Omission[] };
}
