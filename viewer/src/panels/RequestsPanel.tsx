import type { Requests } from "../api";
import { paintOf } from "../colors";
import { count, counted, duration } from "../format";
import { jumpToZone } from "../navigate";
import { useQuery, useScope } from "../query";
import { siteOf, useStore } from "../store";
import { choosable, Empty, Pending, Table } from "./parts";

function Phases({ request, longest }: { request: Requests["slowest"][number]; longest: number }) {
  const box = (from: number, to: number) => ({
    left: `${(100 * (from - request.begin)) / longest}%`,
    width: `${(100 * (to - from)) / longest}%`,
  });
  return (
    <span class="phases">
      <i class="whole" style={box(request.begin, request.begin + request.latency)} />
      {request.phases.map(({ site, begin, end }) => (
        <i
          title={`${siteOf(site).name}, ${duration(end - begin)}`}
          style={{ ...box(begin, end), background: paintOf(site).fill }}
        />
      ))}
    </span>
  );
}

export function RequestsPanel() {
  const { zone } = useStore("zone", "dark");
  const query = useQuery("requests", useScope());
  if (!query.answer) return <Pending query={query} />;
  const { parts, slowest, unfinished, count: all } = query.answer;
  if (!all) return <Empty>No request ends in this range. Select a wider one.</Empty>;
  return (
    <div class="columns" aria-busy={query.stale}>
      <div class="column scroll requests">
        <h3>
          {counted(all, "request")}
          {unfinished > 0 && <span class="caveat"> Not counted: {count(unfinished)} unfinished</span>}
        </h3>
        <Table class="parts" columns={["Time", "#Mean", "#Median", "#p90", "#p99", "#Max"]}>
          {parts.map((part) => (
            <tr key={part.name}>
              <td>{part.name}</td>
              {[part.mean, part.p50, part.p90, part.p99, part.max].map((ns) => (
                <td class="number">{duration(ns)}</td>
              ))}
            </tr>
          ))}
        </Table>
        <p class="detail">Click a request, or any zone that links to one, to see its path on the timeline.</p>
      </div>
      <div class="column wide scroll">
        <Table class="slowest" columns={["Slowest", "#End to end", "#Between phases", "Phases"]}>
          {slowest.map((each) => (
            <tr
              key={each.id}
              {...choosable(
                () => jumpToZone(each, each.latency),
                zone?.begin === each.begin && zone.track === each.track,
              )}
            >
              <td>
                {each.id} {!each.finished && <span class="caveat">unfinished</span>}
              </td>
              <td class="number">{duration(each.latency)}</td>
              <td class="number">{duration(each.between)}</td>
              <td class="fill">
                <Phases request={each} longest={Math.max(slowest[0].latency, 1)} />
              </td>
            </tr>
          ))}
        </Table>
      </div>
    </div>
  );
}
