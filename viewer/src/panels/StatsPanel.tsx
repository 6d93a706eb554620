import { useState } from "preact/hooks";
import { Of, type StatsRow } from "../api";
import { contains, count, counted, duration, percent } from "../format";
import { useQuery, useScope } from "../query";
import { placeOf, siteOf, update, useStore } from "../store";
import { Choice, choosable, Empty, LeftOut, Pending, Search, Share, SiteName, Table } from "./parts";

const MOST_ROWS = 500;
const SPREAD = [
  ["mean", "Mean"],
  ["min", "Min"],
  ["p50", "Median"],
  ["p90", "p90"],
  ["p99", "p99"],
  ["max", "Max"],
] as const;
const COLUMNS = [["site", "Zone"], ["count", "Count"], ["total", "Total"], ["self", "Self"], ...SPREAD] as const;

function Counters() {
  const query = useQuery("counters", useScope());
  return (
    <div class="column scroll counters" aria-busy={query.stale}>
      <Table class="counts" columns={["Counter", "#Count", "#Threads"]}>
        {query.answer?.map((row) => (
          <tr key={row.site} title={placeOf(siteOf(row.site))}>
            <td class="name">{siteOf(row.site).name}</td>
            <td class={row.count ? "number" : "number warning"}>{row.spelt}</td>
            <td class="number faint">{count(row.threads)}</td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

export function StatsPanel() {
  const { trace } = useStore("trace");
  return (
    <div class="columns">
      <div class="column wide">
        <Timings />
      </div>
      {trace?.has.counters && <Counters />}
    </div>
  );
}

function Timings() {
  const { trace } = useStore("trace");
  const [of, setOf] = useState(Of.Zones);
  const subjects: [Of, string][] = [[Of.Zones, "Zones"]];
  if (trace?.has.gpu) subjects.push([Of.Gpu, "GPU"]);
  if (trace?.has.spans) subjects.push([Of.Spans, "Spans"]);
  const query = useQuery("stats", { ...useScope(), of });
  const [filter, setFilter] = useState("");
  const [order, setOrder] = useState<{ by: keyof StatsRow; down: boolean }>({ by: "self", down: true });
  if (!query.answer) return <Pending query={query} />;
  const all = query.answer.rows;
  const compare = (a: StatsRow, b: StatsRow) =>
    order.by === "site" ? siteOf(a.site).name.localeCompare(siteOf(b.site).name) : a[order.by] - b[order.by];
  const rows = all
    .filter((row) => contains(siteOf(row.site).name, filter))
    .sort((a, b) => (order.down ? compare(b, a) : compare(a, b)));
  const most = (field: "total" | "self") => all.reduce((found, row) => Math.max(found, row[field]), 0);
  const [mostTotal, mostSelf, allSelf] = [most("total"), most("self"), all.reduce((sum, row) => sum + row.self, 0)];
  return (
    <>
      <div class="tools">
        {subjects.length > 1 && <Choice options={subjects} value={of} set={setOf} />}
        <Search label="Filter zones" value={filter} set={setFilter} />
        <span class="detail">
          {rows.length > MOST_ROWS ? `The first ${MOST_ROWS} of ` : ""}
          {counted(rows.length, "row")}. Percentiles are within 1.6%.
        </span>
        <LeftOut stats={query.answer} />
      </div>
      {rows.length ? (
        <div class="scroll" aria-busy={query.stale}>
          <table>
            <thead>
              <tr>
                {COLUMNS.map(([by, title]) => (
                  <th
                    key={by}
                    class={by === "site" ? "" : "number"}
                    aria-sort={order.by !== by ? undefined : order.down ? "descending" : "ascending"}
                  >
                    <button onClick={() => setOrder({ by, down: order.by === by ? !order.down : by !== "site" })}>
                      {by === "site" && of === Of.Spans ? "Span" : title}
                    </button>
                  </th>
                ))}
                <th>Source</th>
              </tr>
            </thead>
            <tbody>
              {rows.slice(0, MOST_ROWS).map((row) => (
                <tr
                  key={row.site}
                  {...(of !== Of.Spans && choosable(() => update({ found: row.site, panel: "find" })))}
                >
                  <td class="name">
                    <SiteName site={row.site} />
                  </td>
                  <td class="number">{count(row.count)}</td>
                  <Share part={row.total} whole={mostTotal}>
                    {duration(row.total)}
                  </Share>
                  <Share part={row.self} whole={mostSelf}>
                    {duration(row.self)} <span class="percent">{percent(row.self, allSelf)}</span>
                  </Share>
                  {SPREAD.map(([field]) => (
                    <td key={field} class="number">
                      {duration(row[field])}
                    </td>
                  ))}
                  <td class="faint" title={siteOf(row.site).file}>
                    {placeOf(siteOf(row.site))}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      ) : (
        <Empty>
          {all.length
            ? "No zone has that in its name. Try a shorter filter."
            : "No zone ends in this range. Select a wider one."}
        </Empty>
      )}
    </>
  );
}
