import { useState } from "preact/hooks";
import type { Parameters } from "../api";
import { count, counted, moment } from "../format";
import { jumpToMoment } from "../navigate";
import { useQuery, useScope } from "../query";
import { placeOf, siteOf, trackName, update, useStore } from "../store";
import { useReport } from "../tables";
import { choosable, Empty, Omissions, Pending, SiteName, Table } from "./parts";
import { ReportTable } from "./ReportTable";

const PAGE_LINES = 200;

function Values({ scope, field }: { scope: Parameters; field: string }) {
  const query = useReport("tracepoints", { ...scope, by: `value:${field}`, limit: PAGE_LINES });
  if (!query.answer) return <Pending query={query} />;
  const table = query.answer.tables.rows;
  const titles: Partial<Record<string, string>> = { value: field, count: "Count" };
  return (
    <div class="column scroll values" aria-busy={query.stale}>
      <ReportTable
        table={{ ...table, columns: table.columns.map((each) => ({ ...each, title: titles[each.key] ?? "" })) }}
      />
    </div>
  );
}

function Firings({ site }: { site: number }) {
  const { cursor } = useStore("cursor");
  const scope = { ...useScope(), site };
  const [start, setStart] = useState(cursor ?? -Infinity);
  const [field, setField] = useState<string | null>(null);
  const from = start < scope.to ? Math.max(start, scope.from) : scope.from;
  const query = useQuery("firings", { ...scope, from, limit: PAGE_LINES });
  if (!query.answer) return <Pending query={query} />;
  const { lines, more } = query.answer;
  const names = [...new Set(lines.flatMap((line) => line.fields.map(({ name }) => name)))];
  return (
    <>
      <div class="column wide">
        <div class="tools">
          <span class="detail">
            {counted(lines.length, "event")}
            {more || from > scope.from ? " on this page" : ""}. Click a field's name to count its values.
          </span>
          <span class="spring" />
          {(more || from > scope.from) && (
            <div class="choice">
              <button disabled={from === scope.from} onClick={() => setStart(-Infinity)}>
                First
              </button>
              <button disabled={!more} onClick={() => setStart(Math.max(lines[lines.length - 1].time, from + 1))}>
                Later
              </button>
            </div>
          )}
        </div>
        <div class="scroll" aria-busy={query.stale}>
          <table class="firings">
            <thead>
              <tr>
                <th class="number">At</th>
                <th>Thread</th>
                {names.map((name) => (
                  <th key={name} class={name === field ? "picked" : ""}>
                    <button onClick={() => setField(name === field ? null : name)}>{name}</button>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {lines.map(({ time, track, fields }) => (
                <tr {...choosable(() => jumpToMoment(time, track), time === cursor)}>
                  <td class="number faint">{moment(time, 1e3)}</td>
                  <td class="faint">{trackName(track)}</td>
                  {names.map((name) => (
                    <td class="cell">{fields.find((each) => each.name === name)?.value}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
      {field !== null && <Values scope={scope} field={field} />}
    </>
  );
}

export function TracepointsPanel() {
  const { tracepoint } = useStore("tracepoint");
  const query = useReport("tracepoints", useScope());
  if (!query.answer) return <Pending query={query} />;
  const { rows } = query.answer.tables.rows;
  if (!rows.length) return <Empty>No tracepoint fired in this range. Select a wider one.</Empty>;
  const wanted = siteOf(tracepoint.site);
  const chosen =
    rows.find(({ site }) => siteOf(site).name === wanted.name && siteOf(site).function === wanted.function) ?? rows[0];
  return (
    <div class="columns">
      <div class="column scroll points" aria-busy={query.stale}>
        <Table class="counts" columns={["Tracepoint", "Provider", "#Count"]}>
          {rows.map((row) => (
            <tr
              key={row.site}
              title={placeOf(siteOf(row.site))}
              {...choosable(() => update({ tracepoint: { site: row.site }, cursor: null }), row === chosen)}
            >
              <td class="name">
                <SiteName site={row.site} />
              </td>
              <td class="faint">{siteOf(row.site).function}</td>
              <td class="number">{count(row.count)}</td>
            </tr>
          ))}
        </Table>
        <Omissions of={query.answer.omissions} />
      </div>
      <Firings key={`${chosen.site} ${tracepoint.time ?? ""}`} site={chosen.site} />
    </div>
  );
}
