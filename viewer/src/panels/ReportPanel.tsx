// The plain panel of any report: its main table, the others beside it, and what it leaves out.
import type { ComponentChildren } from "preact";
import type { Parameters } from "../api";
import { useScope } from "../query";
import { choose, state, useChoice } from "../store";
import { type Report, type ReportName, type Table, useReport } from "../tables";
import { ExactChoice, Nothing, Omissions, Pending, Search } from "./parts";
import { type Hooks, type Order, ReportTable } from "./ReportTable";
import { Scroll } from "./scrolling";

/** It asks for this many at first, and for that many times more whenever it is scrolled to the end. */
const FIRST_ROWS = 500;
const MORE_ROWS = 64;

interface Props<Name extends ReportName> {
  of: Name;
  /** What the keys of its choices start with, if not the report's name. */
  id?: string;
  parameters?: Parameters;
  sort?: string;
  /** Tools that go before the filter. */
  children?: ComponentChildren;
  /** By a table's key. */
  hooks?: (report: Report<Name>) => Partial<Record<string, Hooks>>;
  /** The tables to show beside the main one, if not just those that have rows. */
  beside?: (report: Report<Name>) => Table[];
}

export function ReportPanel<Name extends ReportName>(given: Props<Name>) {
  const { of, id = of, parameters, children, hooks, beside } = given;
  const filter = useChoice(`${id}.filter`, "", `${id}.top`, `${id}.rows`);
  const [name, setName] = filter;
  const [exact, setExact] = useChoice(`${id}.exact`, false);
  const [limit, setLimit] = useChoice(`${id}.rows`, FIRST_ROWS);
  const order = { sort: useChoice(`${id}.sort`, given.sort ?? "")[0], reverse: useChoice(`${id}.reverse`, false)[0] };
  const setOrder = ({ sort, reverse }: Order) =>
    choose({ [`${id}.sort`]: sort, [`${id}.reverse`]: reverse || null, [`${id}.top`]: null, [`${id}.rows`]: null });
  const ofFrames = state.trace?.reports.find((each) => each.name === of)?.threads === false;
  const scope = useScope(ofFrames);
  const flags = { reverse: order.reverse ? 1 : "", exact: exact ? 1 : "" };
  const query = useReport(of, {
    ...scope,
    name: name.trim(),
    sort: order.sort,
    limit,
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
  const onEnd = () => {
    if (report?.all[0].notShown && report.all[0].rows.length === limit) setLimit(limit * MORE_ROWS);
  };
  return (
    <>
      <div class="tools">
        {children}
        <Search label="Filter by name" value={name} set={setName} />
        {(exact || report?.omissions.some(({ kind }) => kind === "estimated_percentiles")) && (
          <ExactChoice exact={exact} set={setExact} />
        )}
      </div>
      {!report ? (
        <Pending query={query} />
      ) : (
        <>
          <div class="columns halves" aria-busy={query.stale}>
            {isEmpty ? (
              <div class="column main">
                <Nothing what="row" otherwise={report.notes.join(" ") || undefined} {...{ filter, ofFrames }} />
              </div>
            ) : (
              <Scroll id={`${id}.top`} class="column main">
                <ReportTable table={report.all[0]} {...{ order, setOrder, onEnd }} {...hooksOf(report.all[0])} />
              </Scroll>
            )}
            {further.length > 0 && (
              <Scroll id={`${id}.furtherTop`} class="column further">
                {further.map((table) => (
                  <section key={table.key} class={`of-${table.key}`}>
                    <h3>{table.heading}</h3>
                    {table.rows.length ? <ReportTable table={table} {...hooksOf(table)} /> : <p class="faint">None.</p>}
                  </section>
                ))}
              </Scroll>
            )}
          </div>
          <Omissions of={report.omissions} notes={isEmpty ? [] : report.notes} />
        </>
      )}
    </>
  );
}
