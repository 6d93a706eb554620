// One table of any report.
import type { ComponentChildren } from "preact";
import { CellKind } from "../api";
import { count, counted, duration, moment, percent, real, size } from "../format";
import { Name } from "../Name";
import { trackName } from "../names";
import { goTo, momentSelected } from "../navigate";
import type { StackFrame } from "../reports";
import { state } from "../store";
import type { Cell, Column, Row, Table } from "../tables";
import { whereIs } from "./code";
import { choosable, Share, SiteName } from "./parts";
import { LongBody } from "./scrolling";

export interface Order {
  sort: string;
  reverse: boolean;
}

export interface Hooks {
  /** What a click on a row does. Without it, a row that has a time leads there. */
  choose?: (row: Row, place: number) => void;
  isChosen?: (row: Row, place: number) => boolean;
  /** A further cell at the row's end. */
  extra?: (row: Row, place: number) => ComponentChildren;
}

const SPELLINGS: Partial<Record<CellKind, (value: number) => string>> = {
  [CellKind.Count]: count,
  [CellKind.Size]: size,
  [CellKind.Duration]: duration,
  [CellKind.FineDuration]: duration,
  [CellKind.Time]: (ns) => moment(ns, 1e3),
  [CellKind.Real]: real,
  [CellKind.Percent]: (share) => percent(share, 100),
};

function isFigure({ kind }: Column): boolean {
  return kind >= CellKind.Figure;
}

function spell({ kind }: Column, { value, words, track }: Cell): string {
  if (words !== undefined || value === null) return words ?? "n/a";
  if (typeof value === "number") return (SPELLINGS[kind] ?? String)(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  return track ? trackName(track) : value;
}

/** It gives the innermost frame, and opens on the others. */
function Stack({ frames }: { frames: StackFrame[] }) {
  const line = (frame: StackFrame) => (
    <>
      <Name>{frame.name}</Name> <span class="detail">{whereIs(frame)}</span>
    </>
  );
  return (
    <td class="stacked" onClick={(event) => event.stopPropagation()}>
      {frames.length > 0 && (
        <details>
          <summary>{line(frames[0])}</summary>
          {frames.slice(1).map((frame) => (
            <div title={frame.name}>{line(frame)}</div>
          ))}
        </details>
      )}
    </td>
  );
}

function Bars({ sizes }: { sizes: number[] }) {
  const most = Math.max(...sizes, 1);
  return (
    <td>
      <span class="usage">
        {sizes.map((bytes) => (
          <i title={size(bytes)} style={{ height: `${(100 * bytes) / most}%` }} />
        ))}
      </span>
    </td>
  );
}

function TableCell({ column, cell, most }: { column: Column; cell: Cell; most: number }) {
  const words = spell(column, cell);
  if (cell.frames) return <Stack frames={cell.frames} />;
  if (cell.bars) return <Bars sizes={cell.bars} />;
  if (column.bar && typeof cell.value === "number")
    return (
      <Share part={cell.value} whole={most}>
        {words}
      </Share>
    );
  const faint = cell.value === null || column.kind === CellKind.Place ? " faint" : "";
  if (isFigure(column)) return <td class={`number${faint}`}>{words}</td>;
  const id = cell.track ? state.tracks.get(cell.track)?.systemId : undefined;
  return (
    <td
      class={`${column.key === "name" ? "name" : "cell"}${faint}`}
      title={cell.file ?? (id && !words.includes(`(${id})`) ? `${words} (${id})` : words)}
    >
      {cell.site ? <SiteName site={cell.site} name={words} /> : <Name>{words}</Name>}
    </td>
  );
}

function Title({ column, order, setOrder }: { column: Column; order?: Order; setOrder?: (order: Order) => void }) {
  const sorted = order?.sort === column.key;
  return (
    <th
      class={isFigure(column) ? "number" : ""}
      aria-sort={!sorted ? undefined : isFigure(column) !== order.reverse ? "descending" : "ascending"}
    >
      {setOrder && column.kind !== CellKind.Stack && column.kind !== CellKind.Bars ? (
        <button onClick={() => setOrder({ sort: column.key, reverse: sorted && !order.reverse })}>
          {column.title}
        </button>
      ) : (
        column.title
      )}
    </th>
  );
}

export function ReportTable(
  given: Hooks & { table: Table; order?: Order; setOrder?: (order: Order) => void; onEnd?: () => void },
) {
  const { table, choose, isChosen, extra, order, setOrder, onEnd } = given;
  const { columns, rows, notShown, remainder } = table;
  const shown = columns.flatMap((column, i) => {
    const most = column.bar ? rows.reduce((found, row) => Math.max(found, Number(row.cells[i].value)), 0) : 0;
    return column.title ? [{ column, i, most }] : [];
  });
  const click = (row: Row, place: number) => {
    const time = row.cells.find((_, i) => columns[i].kind === CellKind.Time)?.value;
    if (choose) return choosable(() => choose(row, place), isChosen?.(row, place));
    return typeof time === "number" && choosable(() => goTo(momentSelected(time, row.track)));
  };
  return (
    <table class={`report ${table.key}${rows.length > 150 ? " steady" : ""}`}>
      <thead>
        <tr>
          {shown.map(({ column }) => (
            <Title key={column.key} {...{ column, order, setOrder }} />
          ))}
          {extra && <th />}
        </tr>
      </thead>
      <LongBody
        items={rows}
        onEnd={onEnd}
        row={(row, place) => (
          <tr key={place} {...click(row, place)}>
            {shown.map(({ column, i, most }) => (
              <TableCell column={column} cell={row.cells[i]} most={most} />
            ))}
            {extra && <td class="fill">{extra(row, place)}</td>}
          </tr>
        )}
      />
      {notShown > 0 && (
        <tfoot class="faint">
          <tr>
            <td colSpan={shown.length}>
              {counted(notShown, "more row")} not shown
              {shown.map(({ column }) => {
                const value = remainder[column.key];
                return value === undefined ? "" : ` · ${column.title} ${spell(column, { value })}`;
              })}
            </td>
          </tr>
        </tfoot>
      )}
    </table>
  );
}
