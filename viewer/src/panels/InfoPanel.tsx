import { useState } from "preact/hooks";
import { omitted, type Process, ProcessEnding, SITE_GPU_NOTE, type Trace } from "../api";
import { count, duration, moment, size } from "../format";
import { useQuery } from "../query";
import { placeOf, state, trackName, useStore } from "../store";
import { Frames } from "./code";
import { Empty, Facts, Omissions } from "./parts";

/** A larger trace takes seconds to check, so it waits to be asked. */
const CHECK_UNASKED_BYTES = 64 << 20;

function endingOf({ ending, status }: Process, live: boolean): string {
  const endings: Partial<Record<number, string>> = {
    [ProcessEnding.Unknown]: live ? "running" : "not seen",
    [ProcessEnding.Running]: "outlived the recording",
    [ProcessEnding.Exited]: `exited with ${status}`,
    [ProcessEnding.Signalled]: `killed by signal ${status}`,
    [ProcessEnding.Exec]: "ran another program",
  };
  return endings[ending] ?? "not known";
}

function Problems({ trace }: { trace: Trace }) {
  const query = useQuery("check", { live: Number(trace.live), problems: Math.min(trace.problems, 1) }, false);
  if (!query.answer) return <Empty>{query.error ?? "Checking every block…"}</Empty>;
  const problems = query.answer.filter((problem) => !(trace.live && problem.kind === "cut_short"));
  if (!problems.length) return <p class="detail">None. Every block {trace.live ? "so far " : ""}passed its check.</p>;
  return (
    <table aria-label="Problems">
      <tbody>
        {problems.map((problem) => (
          <tr>
            <td class="number">{count(problem.count)}×</td>
            <td>{problem.kind}</td>
            <td class="faint" title={problem.file}>
              {problem.name} {placeOf(problem)}
            </td>
            <td class="words">{problem.hint}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Crashes() {
  return (
    <>
      {useQuery("crashes", {}).answer?.map(({ track, time, signal, address, frames }) => (
        <>
          <h3 class="caveat">
            {trackName(track)} crashed at {moment(time, 1e3)}, by signal {signal} at address 0x
            {BigInt(address).toString(16)}
          </h3>
          <Frames frames={frames} />
        </>
      ))}
    </>
  );
}

export function InfoPanel() {
  const { trace } = useStore("trace");
  const [asked, setAsked] = useState((trace?.bytes ?? 0) < CHECK_UNASKED_BYTES);
  if (!trace) return null;
  const stalled = omitted(trace, "stalls")?.duration_ns;
  const measured = (ns: number | null) => (ns === null ? "not measured" : duration(ns));
  return (
    <>
      <div class="columns">
        <div class="column scroll about">
          <h3>{trace.name}</h3>
          {trace.note && <p class="detail">{trace.note}</p>}
          <Facts
            class="facts"
            facts={[
              ["State", trace.live ? "being recorded" : trace.ended ? "ended cleanly" : "cut short"],
              ["Duration", duration(trace.to - trace.from)],
              ["Size", size(trace.bytes)],
              ["Zones", count(trace.zones)],
              ["Unfinished", count(omitted(trace, "unfinished_zones")?.count ?? 0)],
              ["Frames", count(trace.frames)],
              ["Messages", count(trace.messages)],
              ["Lost events", count(omitted(trace, "lost_events")?.count ?? 0)],
              ["Stalls", stalled ? duration(stalled) : "none"],
            ]}
          />
        </div>
        <div class="column wide scroll">
          {trace.has.crash && <Crashes />}
          <h3>Problems</h3>
          {asked ? (
            <Problems trace={trace} />
          ) : (
            <p>
              <button onClick={() => setAsked(true)}>Check all {size(trace.bytes)}</button>
            </p>
          )}
          {[...state.sites.values()]
            .filter((site) => site.kind === SITE_GPU_NOTE)
            .map((note) => (
              <p key={note.id} class="caveat">
                GPU {note.function}: {note.name}
              </p>
            ))}
          <h3>Processes</h3>
          <table aria-label="Processes">
            <thead>
              <tr>
                <th>Name</th>
                <th class="number">Id</th>
                <th>Ending</th>
                <th class="number">Timer resolution</th>
                <th class="number">Cost of a zone</th>
              </tr>
            </thead>
            <tbody>
              {trace.processes.map((process) => (
                <tr key={process.id}>
                  <td class="name">{process.name}</td>
                  <td class="number">{process.pid}</td>
                  <td>{endingOf(process, trace.live)}</td>
                  <td class="number">{measured(process.resolution)}</td>
                  <td class="number">{measured(process.zoneCost)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
      <Omissions of={trace.omissions} />
    </>
  );
}
