import type { Parameters } from "../api";
import { count, counted, moment } from "../format";
import { trackName } from "../names";
import { goTo, momentSelected } from "../navigate";
import { useQuery, useScope } from "../query";
import { placeOf, siteOf, useChoice, useStore } from "../store";
import { useReport } from "../tables";
import { choosable, Nothing, Omissions, Pending, SiteName, Table } from "./parts";
import { ReportTable } from "./ReportTable";
import { Scroll } from "./scrolling";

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
  const { selection } = useStore("selection");
  const cursor = selection?.kind === "message" ? selection.from : null;
  const scope = { ...useScope(), site };
  const [start, setStart] = useChoice("tracepoints.from", -Infinity, "tracepoints.top");
  const [field, setField] = useChoice("tracepoints.field", "");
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
        <Scroll id="tracepoints.top" busy={query.stale}>
          <table class="firings">
            <thead>
              <tr>
                <th class="number">At</th>
                <th>Thread</th>
                {names.map((name) => (
                  <th key={name} class={name === field ? "picked" : ""}>
                    <button onClick={() => setField(name === field ? "" : name)}>{name}</button>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {lines.map(({ time, track, fields }) => (
                <tr {...choosable(() => goTo(momentSelected(time, track, site)), time === cursor)}>
                  <td class="number faint">{moment(time, 1e3)}</td>
                  <td class="faint">{trackName(track)}</td>
                  {names.map((name) => (
                    <td class="cell">{fields.find((each) => each.name === name)?.value}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </Scroll>
      </div>
      {field && <Values scope={scope} field={field} />}
    </>
  );
}

export function TracepointsPanel() {
  const [tracepoint, setTracepoint] = useChoice(
    "tracepoints",
    0,
    "tracepoints.from",
    "tracepoints.field",
    "tracepoints.top",
  );
  const query = useReport("tracepoints", useScope());
  if (!query.answer) return <Pending query={query} />;
  const { rows } = query.answer.tables.rows;
  if (!rows.length) return <Nothing what="tracepoint that fired" />;
  const wanted = siteOf(tracepoint);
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
              {...choosable(() => setTracepoint(row.site), row === chosen)}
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
      <Firings key={chosen.site} site={chosen.site} />
    </div>
  );
}
