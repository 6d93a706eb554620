import { useEffect, useRef, useState } from "preact/hooks";
import { ask, Refusal } from "../api";
import { noteFailure } from "../follow";
import { counted, duration, signedDuration } from "../format";
import { jumpTo, jumpToMoment, jumpToZone } from "../navigate";
import { useQuery } from "../query";
import type { Reports, SqlValue } from "../reports";
import { update, useStore } from "../store";
import { choosable, Empty, Omissions } from "./parts";

const LONGEST_STATEMENT = 8000;

interface Outcome {
  answer?: Reports["sql"];
  note: string;
  failed?: boolean;
}

/** It outlives the panel, so that a look at another does not lose it. */
let last: Outcome = { note: "" };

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
  const ns = length ?? (begin !== undefined && end !== undefined ? end - begin : undefined);
  if (begin !== undefined && ns !== undefined)
    return track && depth !== undefined
      ? () => jumpToZone({ track, depth, begin }, ns)
      : () => jumpTo({ from: begin, to: begin + ns });
  const at = time ?? begin;
  return at === undefined ? undefined : () => jumpToMoment(at, track);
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
      <tbody>
        {rows.map((row) => {
          const go = goingTo(columns, row);
          return (
            <tr {...(go && choosable(go))}>
              {row.map((value, i) => (
                <td
                  title={
                    columns[i].endsWith("_ns") && isNumber(value)
                      ? signedDuration(Number(spell(value))).replace("+", "")
                      : undefined
                  }
                  class={`cell${numeric[i] ? " number" : ""}${value === null ? " faint" : ""}`}
                >
                  {spell(value)}
                </td>
              ))}
            </tr>
          );
        })}
      </tbody>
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
  const { statement } = useStore("statement");
  const [outcome, setOutcome] = useState(last);
  const [running, setRunning] = useState(false);
  const control = useRef<AbortController | null>(null);
  useEffect(() => () => control.current?.abort(), []);
  const run = async () => {
    if (control.current) return;
    const { signal } = (control.current = new AbortController());
    const started = performance.now();
    setRunning(true);
    try {
      const answer = await ask("sql", { statement }, signal);
      const took = duration(Math.round(performance.now() - started) * 1e6);
      last = { answer, note: `${answer.more ? "The first " : ""}${counted(answer.rows.length, "row")}, in ${took}` };
    } catch (cause) {
      if (!(cause instanceof Refusal) && !signal.aborted) noteFailure(cause);
      last =
        cause instanceof Refusal ? { note: cause.message, failed: true } : { note: signal.aborted ? "Cancelled" : "" };
    }
    control.current = null;
    setRunning(false);
    setOutcome(last);
  };
  return (
    <>
      <div class="columns">
        <Schema />
        <div class="column editor">
          <textarea
            aria-label="Statement"
            spellcheck={false}
            maxLength={LONGEST_STATEMENT}
            value={statement}
            onInput={(event) => update({ statement: event.currentTarget.value })}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
              event.preventDefault();
              void run();
            }}
          />
          <div class="tools">
            {running ? (
              <button onClick={() => control.current?.abort()}>Cancel</button>
            ) : (
              <button class="primary" title="Ctrl + Enter" onClick={() => void run()}>
                Run
              </button>
            )}
            <span class="detail" role="status">
              {running ? "Running…" : !outcome.failed && outcome.note}
            </span>
          </div>
        </div>
        <div class={outcome.answer ? "column wide scroll" : "column wide"} aria-busy={running}>
          {outcome.answer ? (
            <Result answer={outcome.answer} />
          ) : outcome.failed ? (
            <p class="failure" role="alert">
              {outcome.note}
            </p>
          ) : (
            <Empty>
              Press Ctrl + Enter to run the statement. A row with <code>begin_ns</code> or <code>time_ns</code> leads to
              the timeline.
            </Empty>
          )}
        </div>
      </div>
      <Omissions of={outcome.answer?.omissions ?? []} />
    </>
  );
}
