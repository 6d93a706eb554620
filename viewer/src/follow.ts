// Keeps the state's trace up to date. The server holds each question until there is news, or for a second.
import { ask, Refusal, type Trace } from "./api";
import { liveEdge, wholeTrace, withinTrace } from "./navigate";
import { isFollowing, state, update } from "./store";

const RETRY_MS = 1000;
const LEAST_REST_MS = 15;

function rest(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function noteFailure(cause: unknown): void {
  const refused = cause instanceof Refusal && cause.status !== 403;
  update({ link: refused ? "refused" : "lost", error: refused ? cause.message : "" });
}

function take(trace: Trace, hasView: boolean): void {
  const before = state.trace;
  const wasFollowing = isFollowing();
  // A file that begins to grow again must not take the view from someone who has zoomed in.
  const stay = before ? !before.live && state.view.to - state.view.from < before.to - before.from : hasView;
  for (const site of trace.sites) state.sites.set(site.id, site);
  state.trace = trace;
  state.tracks = new Map(trace.tracks.map((track) => [track.id, track]));
  state.paused = trace.live && stay;
  if (isFollowing()) state.view = liveEdge(before ? state.view.to - state.view.from : undefined);
  else state.view = wasFollowing || (!before && !hasView) ? wholeTrace() : withinTrace(state.view);
  document.title = `${trace.name} – zonetick`;
  update({ link: "open" });
}

export async function follow(hasView: boolean): Promise<never> {
  for (;;) {
    if (state.paused && state.link === "open") {
      await rest(50);
      continue;
    }
    try {
      const started = performance.now();
      const trace = await ask("trace", { known: state.trace?.version ?? "", sites: state.sites.size });
      if (trace && state.trace && trace.identity !== state.trace.identity) {
        // Another recording has taken the file's name, so nothing that the page holds is true of it.
        history.replaceState(null, "", location.pathname);
        location.reload();
        await rest(RETRY_MS);
      } else if (trace && !state.paused) take(trace, hasView);
      else update({ link: state.trace ? "open" : "waiting" });
      // Where answers are slow to make, resting leaves the machine to the program.
      const took = performance.now() - started;
      await rest(trace && took > 100 ? Math.min(took / 2, 200) : LEAST_REST_MS);
    } catch (cause) {
      noteFailure(cause);
      await rest(RETRY_MS);
    }
  }
}
