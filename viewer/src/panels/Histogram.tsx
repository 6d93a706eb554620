// Durations on a logarithmic axis. Heights are logarithmic too, so that one outlier shows beside a million others.
import { useState } from "preact/hooks";
import type { Bucket } from "../api";
import { clamp, counted, duration } from "../format";
import type { Timings } from "../tables";

const MOST_BINS = 72;

interface Props {
  buckets: Bucket[];
  row: Timings;
  band: Bucket | null;
  setBand: (band: Bucket | null) => void;
  colorOf: (ns: number) => string;
}

function joined(buckets: Bucket[]): Bucket | null {
  const count = buckets.reduce((sum, bucket) => sum + bucket.count, 0);
  return count ? { least: buckets[0].least, most: buckets[buckets.length - 1].most, count } : null;
}

/** Fits the buckets, which are in order. A place runs from 0 to 1. */
export function axisOf(buckets: Bucket[], mostBins = MOST_BINS) {
  const [low, high] = [Math.log2(Math.max(buckets[0].least, 0.5)), Math.log2(buckets[buckets.length - 1].most + 1)];
  const placeOf = (ns: number) => clamp((Math.log2(Math.max(ns, 0.5)) - low) / (high - low), 0, 1);
  const size = clamp(Math.round((high - low) * 22), 1, mostBins);
  const binAt = (place: number) => clamp(Math.floor(place * size), 0, size - 1);
  const group = (some: Bucket[]) => {
    const groups = Array.from({ length: size }, (): Bucket[] => []);
    for (const bucket of some) groups[binAt(placeOf((bucket.least + bucket.most) / 2))].push(bucket);
    return groups;
  };
  return { placeOf, binAt, group, timeAt: (place: number) => Math.round(2 ** (low + place * (high - low))) };
}

export function Axis({ axis }: { axis: ReturnType<typeof axisOf> }) {
  return (
    <figcaption>
      {[0, 0.25, 0.5, 0.75, 1].map((place) => (
        <span key={place}>{duration(axis.timeAt(place))}</span>
      ))}
    </figcaption>
  );
}

export function Histogram({ buckets, row, band, setBand, colorOf }: Props) {
  const [brush, setBrush] = useState<[number, number] | null>(null);
  const axis = axisOf(buckets);
  const { placeOf, binAt } = axis;
  const groups = axis.group(buckets);
  const bins = groups.map(joined);
  const tallest = Math.max(...bins.map((bin) => bin?.count ?? 0));
  const binUnder = (event: PointerEvent) => {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    return binAt((event.clientX - box.left) / box.width);
  };
  const brushed = brush && joined(groups.slice(Math.min(...brush), Math.max(...brush) + 1).flat());
  const lit = brush ? brushed : band;
  return (
    <figure class="histogram">
      <div
        class="bars"
        role="img"
        aria-label="Histogram of durations"
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          setBrush([binUnder(event), binUnder(event)]);
        }}
        onPointerMove={(event) => {
          if (brush) setBrush([brush[0], binUnder(event)]);
        }}
        onPointerUp={() => {
          setBand(brushed);
          setBrush(null);
        }}
      >
        {bins.map((bin, i) => (
          <div
            key={i}
            class={lit && bin && (bin.most < lit.least || bin.least > lit.most) ? "unlit" : ""}
            title={bin ? `${duration(bin.least)} to ${duration(bin.most)}: ${counted(bin.count, "time")}` : undefined}
          >
            {bin && (
              <i
                style={{
                  height: `${(100 * Math.log(bin.count + 1)) / Math.log(tallest + 1)}%`,
                  background: colorOf((bin.least + bin.most) / 2),
                }}
              />
            )}
          </div>
        ))}
        <span class="hint">Drag across bars to list a band</span>
        {(
          [
            ["median", row.p50_ns],
            ["mean", row.mean_ns],
            ["p99", row.p99_ns],
          ] as const
        ).map(([name, ns]) => (
          <span
            key={name}
            class={`marker ${name}${placeOf(ns) > 0.85 ? " late" : ""}`}
            style={{ left: `${100 * placeOf(ns)}%` }}
          >
            <b>{name}</b>
          </span>
        ))}
      </div>
      <Axis axis={axis} />
    </figure>
  );
}
