// A thread's samples as a flame chart: the functions of their stacks, by depth.
import type { ReplayedLane } from "../api";
import { paintOf } from "../colors";
import { count, duration, moment } from "../format";
import { trackName } from "../names";
import { rangeSelected, select, showCode } from "../navigate";
import { siteOf, state } from "../store";
import { drawLanes, LANE_HEIGHT, longestIn, spanAt } from "./lanes";
import type { Row } from "./scene";
import { Span } from "./tiles";

const MARGIN = 3;
/** A deeper one starts collapsed, if its thread has zones to look at. */
const USUAL_DEPTH = 12;

export function sampleRow({ track, thread, depth: deepest }: ReplayedLane, turned: Set<string>): Row {
  const key = `s${thread}`;
  const folded = (deepest > USUAL_DEPTH && Boolean(state.tracks.get(thread)?.depth)) !== turned.has(key);
  const depths = folded ? 1 : Math.max(deepest, 1);
  return {
    key,
    title: trackName(thread),
    detail: "samples",
    named: true,
    height: depths * LANE_HEIGHT + 2 * MARGIN + 1,
    folded,
    owners: [track],
    draw: (pen, scene, top) => drawLanes(pen, scene, top + MARGIN, depths, (depth) => ({ track, depth })),
    hit(scene, x, y) {
      const depth = Math.floor((y - MARGIN) / LANE_HEIGHT);
      const span = depth >= 0 && depth < depths ? spanAt(scene, track, depth, x) : undefined;
      if (!span?.[Span.Longest]) return null;
      const [{ id, name, function: module }, extent] = [siteOf(span[Span.Site]), longestIn(span)];
      const facts: [string, string][] = [
        ["Sampled for", `≈ ${duration(span[Span.Longest])}`],
        ["From", moment(extent.from, 1e3)],
        ["Module", module],
      ];
      if (span[Span.Count] !== 1) facts.push(["Note", `the longest of ${count(span[Span.Count])} stretches`]);
      const click = () => {
        select(rangeSelected(extent));
        showCode(name, module);
      };
      return { title: name, color: paintOf(id).fill, facts, extent, click };
    },
  };
}
