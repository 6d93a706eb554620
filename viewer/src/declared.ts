// Made from the declarations in C, and held equal to them by a test. To make it again:
// build-dev/viewer/declarations >viewer/src/declared.ts
export const TRACK_THREAD = 0;
export const TRACK_FRAMES = 1;
export const TRACK_PROCESS = 2;
export const TRACK_FIBER = 3;
export const TRACK_GPU = 4;
export const TRACK_LANE = 5;
export const TRACK_SYSTEM = 6;
export const TRACK_LIMIT = 16777216;
export const SITE_FRAME = 1;
export const SITE_GPU = 7;
export const SITE_GPU_NOTE = 11;
export const SITE_WAIT = 15;
export const PLOT_UNIT_MASK = 7;
export const PLOT_STEPPED = 8;
export const enum Unit { Bytes = 1, Percent = 2, Nanoseconds = 3 }
export const enum ZoneEnding { Finished = 0, Pause = 6, Twice = 2, Unfinished = 3, Skipped = 4, Lost = 5, Unreliable = 7 }
export const enum ProcessEnding { Unknown = 0, Running = 1, Exited = 2, Signalled = 3, Exec = 4 }
export const enum Replayed { Lock = 0, Spans = 1, Memory = 2, Schedule = 3, Samples = 4 }
export const enum Doing { Held = 0, Shared = 1, Blocking = 2, Waiting = 3, Running = 4, Preempted = 5, Blocked = 6 }
export const enum Step { Zone = 0, OwnTime = 1, LockWait = 2, Stall = 3, Others = 4 }
export const enum PathState { Unknown = 0, Work = 1, InCall = 2, AtLock = 3 }
export const enum MarkKind { Plot = 0, Message = 1, Stall = 2, Gap = 3, Tracepoint = 4, Sample = 5, Crash = 6 }
export const enum CellKind { Site = 2, Place = 4, Stack = 5, Bars = 6, Figure = 9, Count = 11, Size = 12, Duration = 13, Time = 14, FineDuration = 16, Real = 17, Percent = 18 }
export const SEVERITIES = ["info", "trace", "debug", "warning", "error", "fatal"];
export type OmissionKind = "lost_events" | "unfinished_zones" | "flagged_zones" | "stalls" | "overlapping_zones" | "earlier_history" | "later_history" | "killed_processes" | "running_processes" | "late_processes" | "culled_zones" | "skipped_zones" | "damaged_blocks" | "cut_short" | "made_from_incomplete" | "unrecorded_processes" | "pool_overwritten" | "clock_stepped_back" | "unfinished_requests" | "unfinished_spans" | "short_counts" | "unnamed_addresses" | "shortened_stacks" | "cut_stacks" | "folded_paths" | "estimated_percentiles" | "other_times" | "other_threads" | "other_names" | "rows_not_shown";

/** The rows of each report's tables, when they are not grouped. */
export interface ReportRows {
  "zones": {
    rows: { name: string; function: string | null; file: string | null; line: number | null; count: number; total_ns: number; total_rank: number; self_ns: number; mean_ns: number; mean_rank: number; stddev_ns: number; min_ns: number; p50_ns: number; p90_ns: number; p99_ns: number; max_ns: number; running_ns: number; suspended_ns: number; stalled_ns: number; self_percent: number | null; outermost_ns: number; cpu_ns: number; preempted_ns: number; blocked_ns: number; unknown_ns: number; qualified_name: string; culled: boolean; culled_from_ns: number | null; inlined_into: string | null; place: string; };
    left_out: { name: string; file: string | null; line: number | null; unfinished: number; flagged: number; place: string; };
    not_recorded: { name: string; file: string | null; line: number | null; cause: string; from_ns: number | null; place: string; qualified_name: string; };
    counters: { name: string; spelt: string; count: number; reached: boolean | null; may_be_short: boolean; file: string | null; line: number | null; threads: number; place: string; };
  };
  "frames": {
    rows: { name: string; function: string | null; file: string | null; line: number | null; count: number; total_ns: number; total_rank: number; self_ns: number; mean_ns: number; mean_rank: number; stddev_ns: number; min_ns: number; p50_ns: number; p90_ns: number; p99_ns: number; max_ns: number; place: string; };
    left_out: { name: string; file: string | null; line: number | null; unfinished: number; flagged: number; place: string; };
    counters: { name: string; spelt: string; count: number; reached: boolean | null; may_be_short: boolean; file: string | null; line: number | null; threads: number; place: string; };
  };
  "plots": {
    rows: { name: string; count: number; mean: number | null; stddev: number | null; min: number | null; p50: number | null; p90: number | null; p99: number | null; max: number | null; not_finite: number; unit: string | null; stepped: boolean; color: string | null; };
    left_out: { name: string; file: string | null; line: number | null; unfinished: number; flagged: number; place: string; };
  };
  "values": {
    rows: { name: string; key: string; count: number; total: number | null; mean: number | null; min: number | null; max: number | null; time_ns: number; per_unit_ns: number | null; not_finite: number; qualified_name: string; function: string | null; file: string | null; line: number | null; place: string; };
  };
  "spans": {
    rows: { name: string; function: string | null; file: string | null; line: number | null; count: number; total_ns: number; total_rank: number; self_ns: number; mean_ns: number; mean_rank: number; stddev_ns: number; min_ns: number; p50_ns: number; p90_ns: number; p99_ns: number; max_ns: number; place: string; };
    left_out: { name: string; file: string | null; line: number | null; unfinished: number; flagged: number; place: string; };
    counters: { name: string; spelt: string; count: number; reached: boolean | null; may_be_short: boolean; file: string | null; line: number | null; threads: number; place: string; };
  };
  "gpu": {
    rows: { name: string; function: string | null; file: string | null; line: number | null; count: number; total_ns: number; total_rank: number; self_ns: number; mean_ns: number; mean_rank: number; stddev_ns: number; min_ns: number; p50_ns: number; p90_ns: number; p99_ns: number; max_ns: number; self_percent: number | null; outermost_ns: number; qualified_name: string; place: string; };
    left_out: { name: string; file: string | null; line: number | null; unfinished: number; flagged: number; place: string; };
    counters: { name: string; spelt: string; count: number; reached: boolean | null; may_be_short: boolean; file: string | null; line: number | null; threads: number; place: string; };
  };
  "locks": {
    rows: { name: string; file: string | null; line: number | null; acquisitions: number; contended: number; gave_up: number; waits: number; wait_ns: number; max_wait_ns: number | null; holds: number; hold_ns: number | null; max_hold_ns: number | null; place: string; };
    blocking: { name: string; holder: string | null; holder_zone: string | null; held_at: string; waiter: string | null; waiter_zone: string | null; waits: number; wait_ns: number; };
    deadlocks: { cycle: number; waiter: string | null; waiter_zone: string | null; since_ns: number; lock: string; holder: string | null; };
  };
  "waits": {
    rows: { name: string; count: number | null; total_ns: number | null; mean_ns: number | null; max_ns: number | null; never_ended: number | null; };
    ended_by: { name: string; waiter: string | null; waiter_zone: string | null; waited_on: string | null; ended_by: string | null; ended_in_zone: string | null; count: number; total_ns: number; };
    never_ended: { name: string; waiter: string | null; waiter_zone: string | null; waited_on: string | null; since_ns: number; holder: string | null; stack: number; };
  };
  "critical-path": {
    rows: { name: string; thread: string | null; process: string | null; pid: number | null; blocked_in: string | null; total_ns: number; share_percent: number | null; };
  };
  "memory": {
    rows: { name: string; allocations: number; frees: number; reallocations: number; unmatched_frees: number; allocated_bytes: number; live_blocks: number; live_bytes: number; peak_bytes: number; peak_at_ns: number | null; at_peak_bytes: number; short_lived: number; use: null; };
    usage: { row: number; name: string; from_ns: number; peak_bytes: number; };
    by_stack: { name: string; allocations: number; frees: number; allocated_bytes: number; live_blocks: number; live_bytes: number; peak_bytes: number; stack: number; };
    peak: { name: string; zone: string | null; blocks: number; bytes: number; stack: number; };
    short_lived: { name: string; zone: string | null; blocks: number; bytes: number; allocations: number; stack: number; };
    live: { name: string; zone: string | null; file: string | null; line: number | null; blocks: number; bytes: number; oldest_ns: number; place: string; stack: number; };
  };
  "requests": {
    rows: { name: string; count: number; total_ns: number; mean_ns: number; mean_rank: number; stddev_ns: number; min_ns: number; p50_ns: number; p90_ns: number; p99_ns: number; max_ns: number; };
    slowest: { id: string; first_phase: string; begin_ns: number; phases: number; latency_ns: number; between_ns: number; finished: boolean; };
    drawn: { row: number; site: number; track: number; depth: number; begin: number; end: number; };
  };
  "counters": {
    rows: { name: string; spelt: string; count: number; reached: boolean | null; may_be_short: boolean; file: string | null; line: number | null; threads: number; place: string; };
  };
  "tracepoints": {
    rows: { provider: string; name: string; count: number; file: string | null; line: number | null; place: string; };
  };
  "samples": {
    rows: { self_samples: number; self_percent: number | null; self_ns: number; total_samples: number; total_percent: number | null; total_ns: number; module: string; file: string | null; line: number | null; place: string; name: string; };
    lines: { self_samples: number; self_percent: number | null; self_ns: number; total_samples: number; total_percent: number | null; total_ns: number; module: string; file: string | null; line: number | null; place: string; name: string; };
  };
  "scheduling": {
    rows: { name: string; thread_id: number; pid: number; wall_ns: number; running_ns: number; preempted_ns: number; blocked_ns: number; unknown_ns: number; preemptions: number; blocks: number; migrations: number; longest_preempted_ns: number | null; longest_blocked_ns: number | null; };
    cores: { name: string; thread_id: number; core: number; running_ns: number; };
  };
}
