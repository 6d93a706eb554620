// Keeps the state's trace up to date. The server holds each question until there is news, or for a second.
import { ask, type Interval, type News, Refusal, type Trace } from "./api";
import { liveEdge, wholeTrace, withinTrace } from "./navigate";
import { isFollowing, state, subscribe, update } from "./store";

const RETRY_MS = 1000;
const LEAST_REST_MS = 15;

function rest(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function noteFailure(cause: unknown): void {
  const refused = cause instanceof Refusal && cause.status !== 403;
  update({ link: refused ? "refused" : "lost", error: refused ? cause.message : "" });
}

export function take(trace: Trace, hasView: boolean): void {
  const before = state.trace;
  const wasFollowing = isFollowing();
  // A file that begins to grow again must not take the view from someone who has zoomed in.
  const stay = before ? !before.live && state.view.to - state.view.from < before.to - before.from : hasView;
  for (const site of trace.sites) state.sites.set(site.id, site);
  state.trace = trace;
  state.tracks = new Map(trace.tracks.map((track) => [track.id, track]));
  state.paused = trace.live && (stay || state.paused);
  state.wasLive ||= trace.live;
  if (isFollowing()) state.view = liveEdge(before ? state.view.to - state.view.from : undefined);
  else if (wasFollowing || (!before && !hasView)) state.view = wholeTrace();
  // A history that moves on must not drag the view along.
  else if (state.news?.path !== null || !(before || hasLeftHistory(state.view))) state.view = withinTrace(state.view);
  document.title = `${trace.name} – zonetick`;
  update({ link: "open" });
}

/** Whether a program's own history no longer reaches back to that time. */
export function hasLeftHistory(time: Interval | null): boolean {
  return time !== null && state.news?.path === null && state.trace !== null && time.to < state.trace.from;
}

/** Another recording has taken the file's place, so nothing that the page holds is true of it. */
function startAgain(): Promise<never> {
  state.trace = null;
  history.replaceState(null, "", `#${new URLSearchParams(state.panel ? { panel: state.panel } : {}).toString()}`);
  location.reload();
  return new Promise(() => undefined);
}

async function catchUp(news: News, hasView: boolean): Promise<void> {
  const isOther = ({ identity }: News | Trace) => state.trace !== null && identity !== state.trace.identity;
  if (isOther(news)) await startAgain();
  // A paused page keeps its trace, unless the recording is over, or the history that it showed is gone.
  const wanted = () => !state.paused || !news.live || news.path === null;
  if (!news.ready || news.version === state.trace?.version || !wanted()) {
    if (state.link !== "open") update({ link: state.trace ? "open" : "waiting" });
    return;
  }
  const started = performance.now();
  const trace = await ask("trace", { sites: state.sites.size, hold: state.paused ? 1 : "" });
  if (isOther(trace)) await startAgain();
  if (wanted()) take(trace, hasView);
  // Where answers are slow to make, resting leaves the machine to the program.
  const took = performance.now() - started;
  if (took > 100) await rest(Math.min(took / 2, 200));
}

export async function follow(hasView: boolean): Promise<never> {
  let asking = { paused: false, control: new AbortController() };
  subscribe(() => {
    if (asking.paused && !state.paused) asking.control.abort();
  });
  for (;;) {
    asking = { paused: state.paused, control: new AbortController() };
    const { signal } = asking.control;
    try {
      const isBehind = isFollowing() && state.news?.version !== state.trace?.version;
      const known = state.link === "lost" || isBehind ? "" : (state.news?.digest ?? "");
      const news = await ask("news", { known, heard: state.news?.saidCount ?? 0, hold: state.paused ? 1 : "" }, signal);
      if (news.digest !== state.news?.digest) update({ news });
      await catchUp(news, hasView);
      await rest(LEAST_REST_MS);
    } catch (cause) {
      if (signal.aborted && !(cause instanceof Refusal)) continue;
      noteFailure(cause);
      await rest(state.link === "lost" ? RETRY_MS : LEAST_REST_MS);
    }
  }
}
