// One zone's or frame set's figures, its histogram, and its slowest instances.
import { useState } from "preact/hooks";
import type { Bucket, Instance } from "../api";
import { count, duration, moment } from "../format";
import { IconButton } from "../Icon";
import { jumpToZone } from "../navigate";
import { useQuery, useScope } from "../query";
import { siteOf, trackName, update, useStore } from "../store";
import type { Timings } from "../tables";
import { Histogram } from "./Histogram";
import { choosable, Facts, Pending } from "./parts";

const LISTED = 50;

interface Props {
  row: Timings;
  ofFrames: boolean;
  colorOf: (ns: number) => string;
}

export function Distribution({ row, ofFrames, colorOf }: Props) {
  const { zone } = useStore("zone");
  const [band, setBand] = useState<Bucket | null>(null);
  const scope = { ...useScope(ofFrames), site: row.site };
  const durations = useQuery("durations", scope);
  const slowest = useQuery("slowest", {
    ...scope,
    least: band?.least ?? 0,
    most: band?.most ?? Number.MAX_SAFE_INTEGER,
    limit: LISTED,
  });
  const go = (instance?: Instance) => {
    if (instance) jumpToZone(instance, instance.duration);
  };
  const inBand =
    band &&
    durations.answer?.reduce(
      (sum, each) => sum + (each.least >= band.least && each.most <= band.most ? each.count : 0),
      0,
    );
  const total = inBand ?? row.count;
  return (
    <>
      <div class="column wide" aria-busy={durations.stale}>
        <Facts
          class="figures"
          facts={[
            [ofFrames ? "Frames" : "Zone", siteOf(row.site).name],
            ["Count", count(row.count)],
            ofFrames
              ? ["Mean rate", row.mean_ns ? `${(1e9 / row.mean_ns).toFixed(1)} fps` : "–"]
              : ["Total", duration(row.total_ns)],
            ["Mean", duration(row.mean_ns)],
            ["Median", duration(row.p50_ns)],
            ["p99", duration(row.p99_ns)],
            ["Max", duration(row.max_ns)],
          ]}
        />
        {durations.answer?.length ? (
          <Histogram buckets={durations.answer} {...{ row, band, setBand, colorOf }} />
        ) : (
          <Pending query={durations} />
        )}
      </div>
      <div class="column instances">
        <div class="tools">
          <span class="detail">
            {total > LISTED ? `Slowest ${LISTED} of ${count(total)}` : `All ${count(total)}`}
            {band && ` from ${duration(band.least)} to ${duration(band.most)}`}
          </span>
          {band && <IconButton icon="close" label="Clear the band" onClick={() => setBand(null)} />}
          <span class="spring" />
          <button onClick={() => update({ explained: row.site, panel: "explain" })}>Explain</button>
          <button disabled={slowest.stale || !slowest.answer?.length} onClick={() => go(slowest.answer?.[0])}>
            Go to slowest
          </button>
        </div>
        <div class="scroll" aria-busy={slowest.stale}>
          <table>
            <thead>
              <tr>
                <th class="number">Time</th>
                {!ofFrames && <th class="number">Self</th>}
                <th class="number">Begins</th>
                {!ofFrames && <th>Thread</th>}
              </tr>
            </thead>
            <tbody>
              {slowest.answer?.map((each) => (
                <tr
                  {...choosable(
                    () => go(each),
                    zone?.begin === each.begin && zone.track === each.track && zone.depth === each.depth,
                  )}
                >
                  <td class="number">{duration(each.duration)}</td>
                  {!ofFrames && <td class="number">{duration(each.self)}</td>}
                  <td class="number faint">{moment(each.begin, 1e3)}</td>
                  {!ofFrames && <td class="name">{trackName(each.track)}</td>}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
    </>
  );
}
