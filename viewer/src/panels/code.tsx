// Call stacks, sampled functions and scheduling, wherever they are shown.
import type { Parameters } from "../api";
import { count, counted, duration, percent } from "../format";
import { useQuery } from "../query";
import type { Split, StackFrame } from "../reports";
import { placeOf, siteOf, state } from "../store";
import { Share } from "./parts";

const STATES = ["running", "preempted", "blocked", "unknown"] as const;
const FUNCTIONS_LISTED = 8;

export function whereIs(frame: StackFrame): string {
  return placeOf(frame) || (frame.module ? siteOf(frame.module).name : "");
}

export function Frames({ frames }: { frames: StackFrame[] }) {
  return (
    <table aria-label="Call stack">
      <tbody>
        {frames.map((frame) => (
          <tr title={`${frame.name}\n${frame.file}`}>
            <td class="name">
              {frame.name} {frame.inlined && <span class="detail">inlined</span>}
            </td>
            <td class="faint">{whereIs(frame)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A cell that gives the innermost frame, and opens on the others. */
export function StackCell({ frames }: { frames: StackFrame[] }) {
  const line = (frame: StackFrame) => (
    <>
      {frame.name} <span class="detail">{whereIs(frame)}</span>
    </>
  );
  return (
    <td class="name stacked" onClick={(event) => event.stopPropagation()}>
      <details>
        <summary>{line(frames[0])}</summary>
        {frames.slice(1).map((frame) => (
          <div title={frame.name}>{line(frame)}</div>
        ))}
      </details>
    </td>
  );
}

/** Of a zone or a message; nothing if it has none. */
export function CallStack({ of }: { of: { track: number; site: number; time: number } }) {
  const { answer, stale } = useQuery("stack", state.trace?.has.stacks ? of : null, false);
  if (stale || !answer?.length) return null;
  return (
    <>
      <h3>Call stack</h3>
      <Frames frames={answer} />
    </>
  );
}

export function SplitBar({ split }: { split: Split }) {
  return (
    <span class="split">
      {STATES.map((name) => (
        <i class={name} style={{ flexGrow: split[name] }} title={`${name}: ${duration(split[name])}`} />
      ))}
    </span>
  );
}

/** How wall time splits into running, preempted and blocked. */
export function Scheduling({ scope }: { scope: Parameters }) {
  const { answer, stale } = useQuery("schedule", state.trace?.has.schedule ? scope : null);
  const whole = answer ? STATES.reduce((sum, name) => sum + answer.all[name], 0) : 0;
  if (!answer || !whole) return null;
  const { all, threads, lost } = answer;
  const cores = [...new Set(threads.flatMap((thread) => thread.cores))].sort((a, b) => a - b);
  const notes = {
    running: cores.length ? `on core${cores.length > 1 ? "s" : ""} ${cores.join(", ")}` : "",
    preempted: all.preemptions ? `×${count(all.preemptions)}` : "",
    blocked: all.blocks ? `×${count(all.blocks)}` : "",
    unknown: "",
  };
  return (
    <div aria-busy={stale}>
      <h3>Scheduling{lost > 0 && <span class="caveat"> {counted(lost, "record")} lost</span>}</h3>
      <SplitBar split={all} />
      <table aria-label="Scheduling">
        <tbody>
          {STATES.filter((name) => name !== "unknown" || all.unknown > 0).map((name) => (
            <tr key={name}>
              <td class="name">
                <i class={`swatch ${name}`} />
                {name} <span class="detail">{notes[name]}</span>
              </td>
              <td class="number">
                {duration(all[name])} <span class="percent">{percent(all[name], whole)}</span>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The functions that most samples fell in. */
export function Sampled({ title, scope }: { title: string; scope: Parameters }) {
  const asked = state.trace?.has.samples ? { ...scope, lines: 0, limit: FUNCTIONS_LISTED } : null;
  const { answer, stale } = useQuery("samples", asked);
  if (!answer?.samples) return null;
  const rows = answer.rows.filter((row) => row.self > 0);
  const rest = rows.reduce((left, row) => left - row.self, answer.samples);
  const share = (samples: number) => (
    <Share part={samples} whole={answer.samples}>
      {count(samples)} <span class="percent">{percent(samples, answer.samples)}</span>
    </Share>
  );
  return (
    <div aria-busy={stale}>
      <h3>
        {title}: {counted(answer.samples, "sample")}
      </h3>
      <table aria-label="Sampled functions">
        <tbody>
          {rows.map((row) => (
            <tr title={row.name}>
              <td class="name">
                {row.name} <span class="detail">{whereIs(row)}</span>
              </td>
              {share(row.self)}
            </tr>
          ))}
          {rest > 0 && (
            <tr>
              <td class="faint">other functions</td>
              {share(rest)}
            </tr>
          )}
        </tbody>
      </table>
    </div>
  );
}
