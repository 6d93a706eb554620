import { useState } from "preact/hooks";
import type { Locks } from "../api";
import { count, duration, moment, percent } from "../format";
import { jumpToMoment } from "../navigate";
import { useQuery, useScope } from "../query";
import { placeOf, siteOf, trackName } from "../store";
import { choosable, Empty, Heading, Pending, Share, Table, ZoneCell } from "./parts";

function party(track: number | null): string {
  return track === null ? "(other threads)" : track ? trackName(track) : "(being handed over)";
}

function Deadlocks({ steps }: { steps: Locks["deadlocks"] }) {
  return (
    <>
      <h3 class="caveat">The trace ends in a deadlock</h3>
      <Table class="deadlocks" columns={["Thread", "Waits for", "Held by", "#Since"]}>
        {steps.map((step) => (
          <tr key={step.waiter} {...choosable(() => jumpToMoment(step.since, step.waiter))}>
            <td>{party(step.waiter)}</td>
            <td>{step.name}</td>
            <td>{party(step.holder)}</td>
            <td class="number">{moment(step.since, 1000)}</td>
          </tr>
        ))}
      </Table>
    </>
  );
}

export function LocksPanel() {
  const query = useQuery("locks", useScope());
  const [chosen, setChosen] = useState<number | null>(null);
  if (!query.answer) return <Pending query={query} />;
  const { rows, rowCount, blockingCount, deadlocks, lost } = query.answer;
  if (!rows.length) return <Empty>No lock is taken in this range. Select a wider one.</Empty>;
  const blocking = query.answer.blocking.filter((row) => chosen === null || row.site === chosen);
  return (
    <div class="columns halves" aria-busy={query.stale}>
      <div class="column scroll">
        {deadlocks.length > 0 && <Deadlocks steps={deadlocks} />}
        <Heading title="Locks" shown={rows.length} all={rowCount} lost={lost} />
        <Table
          class="totals"
          columns={["Lock", "#Taken", "#Contended", "#Wait", "#Longest wait", "#Held", "#Longest hold", "Source"]}
        >
          {rows.map((row) => (
            <tr
              key={row.site}
              {...choosable(() => setChosen(row.site === chosen ? null : row.site), row.site === chosen)}
            >
              <td>{row.name}</td>
              <td class="number">{count(row.acquisitions)}</td>
              <td class="number">
                {count(row.contended)} <span class="percent">{percent(row.contended, row.acquisitions)}</span>
              </td>
              <Share part={row.wait} whole={rows[0].wait}>
                {duration(row.wait)}
              </Share>
              <td class="number">{duration(row.longestWait)}</td>
              <td class="number">{duration(row.hold)}</td>
              <td class="number">{duration(row.longestHold)}</td>
              <td class="faint">{placeOf(siteOf(row.site))}</td>
            </tr>
          ))}
        </Table>
      </div>
      <div class="column scroll">
        <Heading title="Who blocked whom" shown={query.answer.blocking.length} all={blockingCount} />
        {blocking.length ? (
          <Table class="blocking" columns={["Lock", "Holder", "In zone", "Waiter", "In zone", "#Wait"]}>
            {blocking.map((row, i) => (
              <tr key={i}>
                <td>{row.name}</td>
                <td>{party(row.holder)}</td>
                <ZoneCell site={row.holderZone} />
                <td>{party(row.waiter)}</td>
                <ZoneCell site={row.waiterZone} />
                <Share part={row.wait} whole={blocking[0].wait}>
                  {duration(row.wait)}
                </Share>
              </tr>
            ))}
          </Table>
        ) : (
          <p class="faint">No wait is listed{chosen === null ? "" : " for this lock"}.</p>
        )}
      </div>
    </div>
  );
}
