// Hooks by which a panel asks the server.
import { useEffect, useRef, useState } from "preact/hooks";
import { type Answers, ask, type Parameters, Refusal, spellQuestion } from "./api";
import { noteFailure } from "./follow";
import { state, useStore } from "./store";

const ALL_TIME_NS = 2 ** 53 - 1;
const LIVE_EVERY_MS = 250;
const KEEP_ABOVE_MS = 200;
const GIVE_UP_AFTER_MS = 250;
const MOST_KEPT = 16;

export interface Query<T> {
  /** While `stale`, this answers the question before. */
  answer?: T;
  stale: boolean;
  error?: string;
  tookMs?: number;
}

/** The questions of all that is on show, for a shared page to hold the answers to. */
export const onShow = new Set<{ question: string }>();

/** Answers that took long, so that going back to a panel does not ask again. The oldest is first. */
const kept = new Map<string, unknown>();

async function askOrRecall<R extends keyof Answers>(
  route: R,
  parameters: Parameters,
  signal: AbortSignal,
): Promise<Answers[R]> {
  const key = JSON.stringify([route, parameters, state.trace?.version]);
  if (kept.has(key)) return kept.get(key) as Answers[R];
  const started = performance.now();
  const answer = await ask(route, parameters, signal);
  if (performance.now() - started > KEEP_ABOVE_MS) kept.set(key, answer);
  for (const oldest of kept.keys()) if (kept.size > MOST_KEPT) kept.delete(oldest);
  return answer;
}

/**
 * Asks one question at a time, and always ends on the newest. With `refresh`, asks again as the trace grows.
 * Without parameters it asks nothing.
 */
export function useQuery<R extends keyof Answers>(
  route: R,
  parameters: Parameters | null,
  refresh = true,
): Query<Answers[R]> {
  const { trace, link } = useStore("trace", "link");
  const question = JSON.stringify([route, parameters]);
  const version = refresh ? trace?.version : "";
  const [got, setGot] = useState<{
    question: string;
    version?: string;
    answer?: Answers[R];
    error?: string;
    tookMs?: number;
    next: number;
  }>({ question: "", next: 0 });
  useEffect(() => {
    const entry = { question: spellQuestion(route, parameters ?? {}) };
    if (parameters) onShow.add(entry);
    return () => void onShow.delete(entry);
  }, [question]);
  const busy = useRef<AbortController | null>(null);
  // A slow answer that is no longer wanted is given up, which stops the server's work on it too.
  useEffect(
    () => () => {
      const asking = busy.current;
      if (asking) setTimeout(() => busy.current === asking && asking.abort(), GIVE_UP_AFTER_MS);
    },
    [question],
  );
  useEffect(() => {
    if (!parameters || busy.current || link !== "open" || (got.question === question && got.version === version))
      return undefined;
    const run = async () => {
      const { signal } = (busy.current = new AbortController());
      const started = performance.now();
      let result;
      try {
        result = { question, version, answer: await askOrRecall(route, parameters, signal) };
      } catch (cause) {
        if (!(cause instanceof Refusal) && !signal.aborted) noteFailure(cause);
        result = cause instanceof Refusal ? { question, version, error: cause.message } : { ...got, version: "?" };
      }
      busy.current = null;
      setGot({
        ...result,
        tookMs: performance.now() - started,
        next: signal.aborted ? 0 : started + Math.max(LIVE_EVERY_MS, 4 * (performance.now() - started)),
      });
    };
    const timer = setTimeout(() => void run(), got.question === question ? got.next - performance.now() : 0);
    return () => clearTimeout(timer);
  }, [question, version, link, got]);
  if (!parameters) return { stale: false };
  return {
    answer: got.answer,
    error: got.question === question ? got.error : undefined,
    stale: got.question !== question,
    tookMs: got.tookMs,
  };
}

/** The time and the thread that the panels are about. Frames belong to no thread. */
export function useScope(ofFrames = false): { from: number; to: number; tracks: number | "" } {
  const { limit, thread, trace, paused } = useStore("limit", "thread", "trace", "paused");
  const all = { from: -ALL_TIME_NS, to: trace?.live && paused ? trace.to + 1 : ALL_TIME_NS };
  return { ...(limit ?? all), tracks: thread && !ofFrames ? thread : "" };
}
