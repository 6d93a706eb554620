// The server's answers, which are private to this page: src/serve is the other side.
// A test checks real answers against these types. Times are nanoseconds from the trace's start.
import {
  type Doing,
  type OmissionKind,
  type ProcessEnding,
  type Replayed,
  type ReportRows,
  TRACK_LIMIT,
  TRACK_SYSTEM,
  TRACK_THREAD,
  type ZoneEnding,
} from "./declared";
import type { Fields, Reports, Source } from "./reports";
import type { SentReport } from "./tables";

export * from "./declared";

/** One thing that an answer leaves out or bends. */
export interface Omission {
  kind: OmissionKind;
  count: number;
  duration_ns: number | null;
  /** The question left it out, and not the trace. */
  chosen: boolean;
  message: string;
}

export function omitted({ omissions }: { omissions: Omission[] }, kind: OmissionKind): Omission | undefined {
  return omissions.find((each) => each.kind === kind);
}

export interface Interval {
  from: number;
  to: number;
}
export interface Site {
  id: number;
  kind: number;
  name: string;
  function: string;
  file: string;
  line: number;
  color: number | null;
  /** A plot's unit and steps, or a message's severity. */
  style: number;
}
export interface Track {
  id: number;
  process: number;
  kind: number;
  systemId: number;
  name: string;
  depth: number;
  /** Of a system's track: its thread's own track, or 0 if the thread has none. */
  own: number;
}
export interface Plot {
  site: number;
  /** The site that gives its style. */
  styled: number;
  count: number;
  min: number | null;
  max: number | null;
}
export interface Process {
  id: number;
  pid: number;
  name: string;
  ending: ProcessEnding;
  status: number;
  /** The name of the one that ended it, or empty. */
  signal: string;
  resolution: number | null;
  zoneCost: number | null;
}

/** A thread that has no instrumentation has only the system's track. */
export function isThread({ kind, own }: Track): boolean {
  return kind === TRACK_THREAD || (kind === TRACK_SYSTEM && !own);
}

export type Content = keyof ReportRows | "stacks" | "crash" | "comparison";

/** What may change while the page is open. */
export interface News {
  digest: string;
  version: string;
  identity: string;
  live: boolean;
  /** There is a trace to ask for, or there will never be one. */
  ready: boolean;
  /** Null for a program's own history. */
  path: string | null;
  programAddress: string | null;
  /** The versions of those. */
  notes: string;
  comparison: string;
  /** The terminal's last lines. */
  said: string[];
  saidCount: number;
}

/** Someone's note. Its track is 0 if it is on a range, and not on a zone. */
export interface Note extends Interval {
  track: number;
  depth: number;
  text: string;
}

export interface Trace extends Interval {
  name: string;
  identity: string;
  version: string;
  note: string;
  live: boolean;
  ended: boolean;
  /** What its notes are filed under. */
  recording: string;
  bytes: number;
  zones: number;
  frames: number;
  messages: number;
  problems: number;
  omissions: Omission[];
  reports: { name: keyof ReportRows; title: string; threads: boolean }[];
  has: Record<Content, boolean>;
  /** It is the base of a comparison, and not its new side. */
  base: boolean;
  processes: Process[];
  /** The threads that a signal ended. */
  deaths: { track: number; time: number }[];
  tracks: Track[];
  plots: Plot[];
  /** Those after the ones that the page said it has. */
  sites: Site[];
  /** The zones that are not recorded from some time on. */
  culled: { site: number; from: number }[];
}

export interface ZoneId {
  track: number;
  depth: number;
  begin: number;
}
export interface Instance extends ZoneId {
  duration: number;
  self: number;
  label: string;
}
export interface Placed extends ZoneId {
  site: number;
  end: number;
}
/** What a zone has to do with others. */
export interface Ties {
  request: { id: string; partial: boolean; zones: Placed[] } | null;
  /** Of work for a GPU. Either zone may be missing from the trace. */
  submissions: {
    site: number;
    thread: number;
    time: number;
    delay: number | null;
    cpu: Placed | null;
    gpu: Placed | null;
  }[];
  submissionCount: number;
  /** Of a wait: the thread that ended it or, if it never ended, that held its lock. Without one, there are words. */
  wake: { outcome: string; track: number; zone: number; time: number } | null;
}
export interface Zone {
  ending: ZoneEnding;
  self: number;
  partial: boolean;
  notesLeftOut: number;
  stack: Placed[];
  children: { site: number; count: number; total: number; longest: number; longestBegin: number }[];
  notes: ({ site: number; time: number } & (
    { kind: "text" | "value" | "link" | "message"; text: string } | { kind: "tracepoint"; fields: Fields }
  ))[];
}

export interface Bucket {
  least: number;
  most: number;
  count: number;
}
export interface CallNode {
  parent: number;
  site: number;
  count: number;
  total: number;
  self: number;
}

export interface ReplayedLane {
  track: number;
  thread: number;
  /** Of a schedule's lane, what the thread is doing in it. */
  number: Doing;
  /** Of a lane of samples, that of the deepest stack. */
  depth: number;
}
export interface ReplayedRow {
  kind: Replayed;
  process: number;
  site: number;
  name: string;
  plot: number;
  count: number;
  /** A lock's time waited, or a pool's peak. */
  amount: number;
  leftOut: number;
  lanes: ReplayedLane[];
}
export interface Meaning {
  site: number;
  state: Doing;
  zone: number;
  other: number;
  otherZone: number;
  core: number;
}
/** The legend of a second trace, in which locks and spans are zones and memory is plots: see query/replay/replayed.h. */
export interface Replay {
  version: string;
  to: number;
  leftOut: number;
  rows: ReplayedRow[];
  meanings: Meaning[];
  functions: { site: number; module: string; name: string }[];
}

/** The replay's tracks are numbered down from the highest id. */
export function isReplayed(track: number): boolean {
  return track >= TRACK_LIMIT - 4096;
}

export function mayHaveTies({ has }: Trace, track: number): boolean {
  return !isReplayed(track) && (has.requests || has.gpu || has.waits);
}

/** The parameter that has a question about the track answered from the right trace. */
export function homeOf(track: number): Parameters {
  return isReplayed(track) ? { in: "replay" } : {};
}

export interface Message {
  time: number;
  track: number;
  site: number;
  text: string;
}

export interface Answers extends Reports {
  replay: Replay;
  ties: Ties | null;
  news: News;
  trace: Trace;
  notes: Note[];
  setNote: null;
  activity: Interval & { busy: number[] };
  check: { kind: string; hint: string; count: number; name: string; file: string; line: number }[];
  zone: Zone | null;
  source: Source | null;
  stats: SentReport;
  durations: Bucket[];
  slowest: Instance[];
  messages: { more: boolean; lines: Message[]; omissions: Omission[] };
}

export type Parameters = Record<string, string | number>;

/** The server was reached, and said no. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function spellQuestion(route: string, parameters: Parameters): string {
  const query = new URLSearchParams(Object.entries(parameters).map(([name, value]) => [name, String(value)]));
  return `${route}?${query.toString()}`;
}

/** The server reads no longer one. */
const LONGEST_QUESTION_BYTES = 200_000;

export async function get(route: string, parameters: Parameters, signal?: AbortSignal): Promise<Response> {
  const question = spellQuestion(route, parameters);
  if (question.length > LONGEST_QUESTION_BYTES)
    throw new Refusal(414, `This is too long for the viewer: as part of an address, it takes more than 200,000 bytes.`);
  const response = await fetch(`api/${question}`, {
    signal,
    ...(route === "setNote" && { method: "POST", keepalive: true }),
  });
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
  return response;
}

/** Who answers. A shared page puts itself in the server's place. */
export const server = {
  answer: async (route: string, parameters: Parameters, signal?: AbortSignal): Promise<unknown> =>
    (await get(route, parameters, signal)).json(),
  tile: async (route: "spans" | "marks", parameters: Parameters): Promise<Float64Array> =>
    new Float64Array(await (await get(route, parameters)).arrayBuffer()),
};

export function ask<R extends keyof Answers>(route: R, parameters: Parameters, signal?: AbortSignal) {
  return server.answer(route, parameters, signal) as Promise<Answers[R]>;
}
