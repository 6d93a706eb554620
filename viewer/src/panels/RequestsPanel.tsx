import { paintOf } from "../colors";
import { duration } from "../format";
import { goToZone, isSelected, jumpTo } from "../navigate";
import { siteOf, useStore } from "../store";
import type { Report } from "../tables";
import { ReportPanel } from "./ReportPanel";

const LISTED = 50;

function Phases({ report: { tables }, place }: { report: Report<"requests">; place: number }) {
  const { begin_ns: begin, latency_ns: latency } = tables.slowest.rows[place];
  const longest = Math.max(tables.slowest.rows[0].latency_ns, 1);
  const box = (from: number, to: number) => ({
    left: `${(100 * (from - begin)) / longest}%`,
    width: `${(100 * (to - from)) / longest}%`,
  });
  return (
    <span class="phases">
      <i class="whole" style={box(begin, begin + latency)} />
      {tables.drawn.rows
        .filter(({ row }) => row === place)
        .map((phase) => (
          <i
            title={`${siteOf(phase.site).name}, ${duration(phase.end - phase.begin)}`}
            style={{ ...box(phase.begin, phase.end), background: paintOf(phase.site).fill }}
          />
        ))}
    </span>
  );
}

export function RequestsPanel() {
  useStore("selection", "dark");
  const hooks = (report: Report<"requests">) => {
    const { drawn, slowest } = report.tables;
    const first = (place: number) => drawn.rows[drawn.rows.findIndex(({ row }) => row === place)];
    return {
      slowest: {
        choose: (_: unknown, place: number) => {
          goToZone(first(place));
          const from = slowest.rows[place].begin_ns;
          jumpTo({ from, to: from + slowest.rows[place].latency_ns });
        },
        isChosen: (_: unknown, place: number) => isSelected(first(place)),
        extra: (_: unknown, place: number) => <Phases report={report} place={place} />,
      },
    };
  };
  return <ReportPanel of="requests" parameters={{ limit: LISTED }} hooks={hooks} />;
}
