import { counted, duration, signedDuration } from "../format";
import { lookUpZone } from "../lookup";
import { goTo, momentSelected, rangeSelected } from "../navigate";
import { useQuery } from "../query";
import type { Reports, SqlValue } from "../reports";
import { choose, state, useChoice } from "../store";
import { choosable, Empty, Omissions } from "./parts";
import { LongBody, Scroll } from "./scrolling";

const FIRST_STATEMENT =
  "SELECT name, duration_ns, begin_ns, track_id, depth\nFROM zones\nORDER BY duration_ns DESC\nLIMIT 20";

function spell(value: SqlValue): string {
  return value === null ? "NULL" : String(value);
}

/** What a click on a row does, if it has columns that tell of a zone or a time. */
function goingTo(columns: string[], row: SqlValue[]): (() => void) | undefined {
  const numberOf = (name: string) => {
    const value = columns.includes(name) ? row[columns.indexOf(name)] : null;
    return Array.isArray(value) ? Number(value[0]) : undefined;
  };
  const [track, depth, begin, end, time, length] = [
    "track_id",
    "depth",
    "begin_ns",
    "end_ns",
    "time_ns",
    "duration_ns",
  ].map(numberOf);
  const [at, ns] = [begin ?? time, length ?? (begin !== undefined && end !== undefined ? end - begin : undefined)];
  if (at === undefined) return undefined;
  const place =
    begin !== undefined && ns
      ? { ...rangeSelected({ from: at, to: at + ns }), track: track ?? 0 }
      : momentSelected(at, track);
  return track && depth !== undefined && begin !== undefined
    ? () => lookUpZone({ track, depth, begin }, place)
    : () => goTo(place);
}

function Result({ answer: { columns, rows } }: { answer: Reports["sql"] }) {
  const isNumber = (value: SqlValue) => typeof value === "number" || Array.isArray(value);
  const numeric = columns.map((_, i) => rows.some((row) => isNumber(row[i])));
  return (
    <table class="result">
      <thead>
        <tr>
          {columns.map((name, i) => (
            <th class={numeric[i] ? "number" : ""}>{name}</th>
          ))}
        </tr>
      </thead>
      <LongBody
        items={rows}
        row={(row, place) => {
          const go = goingTo(columns, row);
          return (
            <tr key={place} {...(go && choosable(go))}>
              {row.map((value, i) => (
                <td
                  title={
                    columns[i].endsWith("_ns") && isNumber(value)
                      ? signedDuration(Number(spell(value))).replace("+", "")
                      : spell(value)
                  }
                  class={`cell${numeric[i] ? " number" : ""}${value === null ? " faint" : ""}`}
                >
                  {spell(value)}
                </td>
              ))}
            </tr>
          );
        }}
      />
    </table>
  );
}

function Schema() {
  const statement = "SELECT table_name, column_name, description FROM schema";
  const rows = useQuery("sql", { statement }, false).answer?.rows.map((row) => row.map(spell)) ?? [];
  return (
    <div class="column scroll schema">
      <h3>Tables</h3>
      {[...new Set(rows.map(([table]) => table))].map((table) => (
        <details key={table}>
          <summary>{table}</summary>
          {rows
            .filter(([each]) => each === table)
            .map(([, column, description]) => (
              <div title={description}>{column}</div>
            ))}
        </details>
      ))}
    </div>
  );
}

export function SqlPanel() {
  const [ran] = useChoice("sql", "");
  const [statement, setStatement] = useChoice("sql.draft", ran || FIRST_STATEMENT);
  const [runs] = useChoice("sql.run", 0);
  const query = useQuery("sql", ran ? { statement: ran, run: runs } : null, false);
  const running = query.stale;
  const answer = query.answer;
  const run = () => choose({ sql: statement, "sql.draft": null, "sql.run": runs + 1, "sql.top": null });
  const took = state.shared ? "" : `, in ${duration(Math.ceil(query.tookMs ?? 0) * 1e6)}`;
  const outcome = answer
    ? `${answer.more ? "The first " : ""}${counted(answer.rows.length, "row")}${took}`
    : runs && !ran
      ? "Cancelled"
      : "";
  return (
    <>
      <div class="columns">
        <Schema />
        <div class="column editor">
          <textarea
            aria-label="Statement"
            spellcheck={false}
            value={statement}
            onInput={(event) => setStatement(event.currentTarget.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
              event.preventDefault();
              run();
            }}
          />
          <div class="tools">
            {running ? (
              <button onClick={() => choose({ sql: null, "sql.draft": statement })}>Cancel</button>
            ) : (
              <button class="primary" title="Ctrl + Enter" onClick={run}>
                Run
              </button>
            )}
            <span class="detail" role="status">
              {running ? "Running…" : outcome}
            </span>
          </div>
        </div>
        <div class="column wide" aria-busy={running}>
          {answer ? (
            <Scroll id="sql.top">
              <Result answer={answer} />
            </Scroll>
          ) : query.error ? (
            <p class="failure" role="alert">
              {query.error}
            </p>
          ) : (
            <Empty>
              Press Ctrl + Enter to run the statement. A row with <code>begin_ns</code> or <code>time_ns</code> leads to
              the timeline.
            </Empty>
          )}
        </div>
      </div>
      <Omissions of={answer?.omissions ?? []} />
    </>
  );
}
