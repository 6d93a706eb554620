// Goes to what a row tells only part of, after asking for the rest.
import { ask, homeOf, type Interval, Refusal, Replayed, server, type ZoneId } from "./api";
import { noteFailure } from "./follow";
import { goTo, goToZone, rangeSelected } from "./navigate";
import { type Selection, siteOf, state } from "./store";
import { Span } from "./timeline/tiles";

/** To that zone, or to one that many levels above it. Failing that, to the fallback. */
export function lookUpZone({ track, depth, begin }: ZoneId, fallback: Selection | null, up = 0): void {
  ask("zone", { track, depth, begin, ...homeOf(track) })
    .catch((cause: unknown) => {
      if (!(cause instanceof Refusal)) noteFailure(cause);
    })
    .then((zone) => {
      const found = zone?.stack.at(-1 - up);
      if (found) goToZone(found);
      else if (fallback) goTo(fallback);
    }, noteFailure);
}

/** Only the replay knows a span's lane. One that it has no room for is shown as a range. */
export async function lookUpSpan(site: number, span: Interval): Promise<void> {
  const rows = (state.replay ?? (await ask("replay", {}))).rows;
  const named = rows.filter((row) => row.kind === Replayed.Spans && siteOf(row.site).name === siteOf(site).name);
  for (const { lanes } of named.filter((row) => row.lanes.length > 0)) {
    const tracks = lanes.map(({ track }) => track).join();
    const tile = await server.tile("spans", { from: span.from, to: span.from + 1, grain: 1, tracks, in: "replay" });
    for (let lane = 0, end = 0; lane < tile.length; lane = end) {
      end = lane + 3 + tile[lane + 2] * Span.Size;
      for (let at = lane + 3; at < end; at += Span.Size) {
        if (tile[at + Span.LongestEnd] !== span.to || tile[at + Span.Longest] !== span.to - span.from) continue;
        goToZone({ track: tile[lane], depth: 0, begin: span.from, end: span.to, site: tile[at + Span.Site] });
        return;
      }
    }
  }
  goTo(rangeSelected(span));
}
