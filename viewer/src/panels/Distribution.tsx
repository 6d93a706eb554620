// One zone's or frame set's figures, its histogram, and its slowest instances.
import { type Bucket, type Instance, omitted } from "../api";
import { noteFailure } from "../follow";
import { count, duration, moment } from "../format";
import { IconButton } from "../Icon";
import { lookUpSpan } from "../lookup";
import { Name } from "../Name";
import { trackName } from "../names";
import { explain, goToZone, isSelected } from "../navigate";
import { type Query, useQuery, useScope } from "../query";
import { siteOf, useChoice, useStore } from "../store";
import type { SentReport, Timings } from "../tables";
import { Histogram } from "./Histogram";
import { choosable, ExactChoice, Facts, Pending } from "./parts";
import { Scroll } from "./scrolling";

const LISTED = 50;

interface Props {
  /** The panel's. */
  id: string;
  of: "zones" | "gpu" | "spans" | "frames";
  row: Timings;
  /** That the row comes from. */
  query: Query<SentReport>;
  colorOf: (ns: number) => string;
}

export function Distribution({ id, of, row, query, colorOf }: Props) {
  const { selection } = useStore("selection");
  const [ofFrames, ofSpans] = [of === "frames", of === "spans"];
  const [exact, setExact] = useChoice(`${id}.exact`, false);
  const [bandWords, setBandWords] = useChoice(`${id}.band`, "", `${id}.instances`);
  const [least, most] = bandWords.split(",").map(Number);
  const band = least <= most ? { least, most, count: 0 } : null;
  const setBand = (chosen: Bucket | null) => setBandWords(chosen ? `${chosen.least},${chosen.most}` : "");
  const about = query.answer && omitted(query.answer, "estimated_percentiles") ? "≈ " : "";
  const scope = { ...useScope(ofFrames), site: row.site, of: ofSpans ? of : "" };
  const durations = useQuery("durations", scope);
  const slowest = useQuery("slowest", {
    ...scope,
    least: band?.least ?? 0,
    most: band?.most ?? Number.MAX_SAFE_INTEGER,
    limit: LISTED,
  });
  const go = (instance?: Instance) => {
    if (!instance) return;
    const { begin, duration: ns } = instance;
    if (ofSpans) lookUpSpan(row.site, { from: begin, to: begin + ns }).catch(noteFailure);
    else goToZone({ ...instance, end: begin + ns, site: row.site });
  };
  const isChosen = (each: Instance) =>
    ofSpans ? selection?.from === each.begin && selection.to === each.begin + each.duration : isSelected(each);
  const labelled = slowest.answer?.some(({ label }) => label);
  const inBand =
    band &&
    durations.answer?.reduce(
      (sum, each) => sum + (each.least >= band.least && each.most <= band.most ? each.count : 0),
      0,
    );
  const total = inBand ?? row.count;
  return (
    <>
      <div class="column wide spread" aria-busy={durations.stale || query.stale}>
        <Facts
          class="figures"
          facts={[
            [ofFrames ? "Frames" : ofSpans ? "Span" : "Zone", <Name>{siteOf(row.site).name}</Name>],
            ["Count", count(row.count)],
            ofFrames
              ? ["Mean rate", row.mean_ns ? `${(1e9 / row.mean_ns).toFixed(1)} fps` : "–"]
              : ["Total", duration(row.total_ns)],
            ["Mean", duration(row.mean_ns)],
            ["Median", about + duration(row.p50_ns)],
            ["p99", about + duration(row.p99_ns)],
            ["Max", duration(row.max_ns)],
            [about && "≈ is within 2%", <ExactChoice exact={exact} set={setExact} />],
          ]}
        />
        {durations.answer?.length ? (
          <Histogram buckets={durations.answer} {...{ row, band, setBand, colorOf }} />
        ) : (
          <Pending query={durations} />
        )}
      </div>
      <div class={labelled ? "column instances labelled" : "column instances"}>
        <div class="tools">
          <span class="detail">
            {total > LISTED ? `Slowest ${LISTED} of ${count(total)}` : `All ${count(total)}`}
            {band && ` from ${duration(band.least)} to ${duration(band.most)}`}
          </span>
          {band && <IconButton icon="close" label="Clear the band" onClick={() => setBand(null)} />}
          <span class="spring" />
          {!ofSpans && <button onClick={() => explain(row.site)}>Explain</button>}
          <button disabled={slowest.stale || !slowest.answer?.length} onClick={() => go(slowest.answer?.[0])}>
            Go to slowest
          </button>
        </div>
        {slowest.answer ? (
          <Scroll id={`${id}.instances`} busy={slowest.stale}>
            <table>
              <thead>
                <tr>
                  <th class="number">Time</th>
                  {!ofFrames && !ofSpans && <th class="number">Self</th>}
                  <th class="number">Begins</th>
                  {!ofFrames && <th>Thread</th>}
                  {labelled && <th>Text</th>}
                </tr>
              </thead>
              <tbody>
                {slowest.answer.map((each) => (
                  <tr {...choosable(() => go(each), isChosen(each))}>
                    <td class="number">{duration(each.duration)}</td>
                    {!ofFrames && !ofSpans && <td class="number">{duration(each.self)}</td>}
                    <td class="number faint">{moment(each.begin, 1e3)}</td>
                    {!ofFrames && (
                      <td class={labelled ? "cell narrow" : "name"}>
                        <Name>{trackName(each.track)}</Name>
                      </td>
                    )}
                    {labelled && (
                      <td class="name ending" title={each.label}>
                        <bdi>{each.label}</bdi>
                      </td>
                    )}
                  </tr>
                ))}
              </tbody>
            </table>
          </Scroll>
        ) : (
          <Pending query={slowest} />
        )}
      </div>
    </>
  );
}
