// The plain panel of any report: its main table, the others beside it, and what it leaves out.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Parameters } from "../api";
import { useScope } from "../query";
import { state } from "../store";
import { type Report, type ReportName, type Table, useReport } from "../tables";
import { Empty, Omissions, Pending, Search } from "./parts";
import { type Hooks, type Order, ReportTable } from "./ReportTable";

const MOST_ROWS = 500;

interface Props<Name extends ReportName> {
  of: Name;
  parameters?: Parameters;
  sort?: string;
  /** Tools that go before the filter. */
  children?: ComponentChildren;
  /** By a table's key. */
  hooks?: (report: Report<Name>) => Partial<Record<string, Hooks>>;
  /** The tables to show beside the main one, if not just those that have rows. */
  beside?: (report: Report<Name>) => Table[];
}

export function ReportPanel<Name extends ReportName>({ of, parameters, sort, children, hooks, beside }: Props<Name>) {
  const [name, setName] = useState("");
  const [exact, setExact] = useState(false);
  const [order, setOrder] = useState<Order>({ sort: sort ?? "", reverse: false });
  const scope = useScope(state.trace?.reports.find((each) => each.name === of)?.threads === false);
  const flags = { reverse: order.reverse ? 1 : "", exact: exact ? 1 : "" };
  const query = useReport(of, {
    ...scope,
    name: name.trim(),
    sort: order.sort,
    limit: MOST_ROWS,
    ...flags,
    ...parameters,
  });
  const report = query.answer;
  const hooksOf = (table: Table) => report && hooks?.(report)[table.key];
  const further =
    report && beside
      ? beside(report)
      : (report?.all.slice(1).filter(({ rows, columns }) => rows.length > 0 && columns.some(({ title }) => title)) ??
        []);
  const isEmpty = report?.all[0].rows.length === 0;
  return (
    <>
      <div class="tools">
        {children}
        <Search label="Filter by name" value={name} set={setName} />
        {(exact || report?.omissions.some(({ kind }) => kind === "estimated_percentiles")) && (
          <label title="It reads every event of the range">
            <input type="checkbox" checked={exact} onChange={() => setExact(!exact)} />
            Exact percentiles
          </label>
        )}
      </div>
      {!report ? (
        <Pending query={query} />
      ) : (
        <>
          <div class="columns halves" aria-busy={query.stale}>
            <div class={isEmpty ? "column main" : "column main scroll"}>
              {isEmpty ? (
                <Empty>{report.notes.join(" ")}</Empty>
              ) : (
                <ReportTable table={report.all[0]} {...{ order, setOrder }} {...hooksOf(report.all[0])} />
              )}
            </div>
            {further.length > 0 && (
              <div class="column further scroll">
                {further.map((table) => (
                  <section key={table.key} class={`of-${table.key}`}>
                    <h3>{table.heading}</h3>
                    {table.rows.length ? <ReportTable table={table} {...hooksOf(table)} /> : <p class="faint">None.</p>}
                  </section>
                ))}
              </div>
            )}
          </div>
          <Omissions of={report.omissions} notes={isEmpty ? [] : report.notes} />
        </>
      )}
    </>
  );
}
