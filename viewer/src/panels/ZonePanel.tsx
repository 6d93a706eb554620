import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import {
  homeOf,
  isReplayed,
  mayHaveTies,
  SITE_WAIT,
  type Ties,
  TRACK_FRAMES,
  TRACK_GPU,
  type Zone,
  ZoneEnding,
  type ZoneId,
} from "../api";
import { hasLeftHistory } from "../follow";
import { count, duration, moment, percent, signedDuration } from "../format";
import { typeIn } from "../keys";
import { trackName } from "../names";
import { explain, find, goTo, goToZone, isSelected, isTimed, momentSelected, zoomToSelection } from "../navigate";
import { useQuery } from "../query";
import { siteOf, state, update, useStore } from "../store";
import { CallStack, NewerSource, Sampled, Scheduling } from "./code";
import { noteOn } from "./NotesPanel";
import { choosable, Empty, Facts, Pending, Severity, Share, SiteName, spellFields, Table } from "./parts";

/** By the kind of event that closed the zone. */
const FLAWS: Partial<Record<number, string>> = {
  [ZoneEnding.Twice]: "It was ended twice.",
  [ZoneEnding.Unfinished]: "It is unfinished: these are its times so far.",
  [ZoneEnding.Skipped]: "The program never ended it, so its time is not known.",
  [ZoneEnding.Lost]: "Its begin or its end was lost, so its time is not known.",
  [ZoneEnding.Unreliable]: "The GPU's timer was disturbed, so its time cannot be relied on.",
};

function Source({ site }: { site: number }) {
  const query = useQuery("source", { site }, false);
  const code = useRef<HTMLDivElement>(null);
  const { file, line } = siteOf(site);
  useLayoutEffect(() => {
    code.current?.scrollTo(0, 0);
  }, [query.answer]);
  if (query.answer === undefined || query.stale) return <Pending query={query} />;
  if (!file) return <Empty>The trace names no source for this zone.</Empty>;
  if (!query.answer)
    return (
      <Empty>
        {file} is not under the viewer's working folder. To see it, start the viewer with{" "}
        <code>--source-root FOLDER</code>.
      </Empty>
    );
  const { first, lines, newer } = query.answer;
  return (
    <>
      <h3 title={file}>
        {file}:{line}
      </h3>
      {newer && <NewerSource file={file} />}
      <div ref={code} class="scroll source">
        {lines.map((text, i) => (
          <div key={i} class={first + i === line ? "chosen" : ""}>
            <span>{first + i}</span>
            {text}
          </div>
        ))}
      </div>
    </>
  );
}

/** Its children go between the zone's own and its parents. */
function Family({ id, zone, children }: { id: ZoneId; zone: Zone; children: ComponentChildren }) {
  const { begin, end, depth } = zone.stack[zone.stack.length - 1];
  const time = end - begin;
  const unread = time - zone.self - zone.children.reduce((sum, child) => sum + child.total, 0);
  const share = (ns: number) => (
    <Share part={ns} whole={time}>
      {duration(ns)} <span class="percent">{percent(ns, time)}</span>
    </Share>
  );
  return (
    <>
      <h3>Where its time went</h3>
      <table aria-label="Children">
        <tbody>
          {zone.children.map((child) => (
            <tr
              key={child.site}
              {...choosable(() =>
                goToZone({
                  ...id,
                  depth: depth + 1,
                  site: child.site,
                  begin: child.longestBegin,
                  end: child.longestBegin + child.longest,
                }),
              )}
            >
              <td class="name">
                <SiteName site={child.site} />
              </td>
              <td class="number faint">×{count(child.count)}</td>
              {share(child.total)}
            </tr>
          ))}
          {unread > 0 && (
            <tr>
              <td class="faint" colSpan={2}>
                other children
              </td>
              {share(unread)}
            </tr>
          )}
          <tr>
            <td class="faint" colSpan={2}>
              itself
            </td>
            {share(zone.self)}
          </tr>
        </tbody>
      </table>
      {children}
      {zone.stack.length > 1 && <h3>Parents</h3>}
      <table aria-label="Parents">
        <tbody>
          {zone.stack
            .slice(0, -1)
            .reverse()
            .map((parent) => (
              <tr key={parent.depth} {...choosable(() => goToZone(parent))}>
                <td class="name">
                  <SiteName site={parent.site} />
                </td>
                <td class="number">{duration(parent.end - parent.begin)}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </>
  );
}

function Submissions({ id, ties: { submissions, submissionCount } }: { id: ZoneId; ties: Ties }) {
  if (!submissions.length) return null;
  const onGpu = state.tracks.get(id.track)?.kind === TRACK_GPU;
  return (
    <>
      <Table
        class="submissions"
        columns={onGpu ? ["Submitted in", "Thread", "#Delay"] : ["Submitted to the GPU", "#Time", "#Delay"]}
      >
        {submissions.map(({ site, thread, time, delay, cpu, gpu }) => {
          const other = onGpu ? cpu : gpu;
          const go = () => (other ? goToZone(other) : goTo(momentSelected(time, thread)));
          return (
            <tr {...choosable(go)}>
              <td class="name">{onGpu && !cpu ? "(no zone)" : <SiteName site={other?.site ?? site} />}</td>
              {onGpu ? (
                <td class="faint">{trackName(thread)}</td>
              ) : (
                <td class="number">{gpu ? duration(gpu.end - gpu.begin) : "n/a"}</td>
              )}
              <td class="number">{delay === null ? "n/a" : delay < 0 ? signedDuration(delay) : duration(delay)}</td>
            </tr>
          );
        })}
      </Table>
      {submissionCount > submissions.length && (
        <p class="detail">and {count(submissionCount - submissions.length)} more</p>
      )}
    </>
  );
}

function Phases({ ties: { request } }: { ties: Ties }) {
  if (!request?.zones.length) return null;
  const [from, to] = [request.zones[0].begin, Math.max(...request.zones.map((zone) => zone.end))];
  return (
    <>
      <h3>
        Request {request.id}: {duration(to - from)} from end to end
        {request.partial && <span class="caveat"> It may have more zones.</span>}
      </h3>
      <table aria-label="Phases">
        <tbody>
          {request.zones.map((zone) => (
            <tr {...choosable(() => goToZone(zone), isSelected(zone))}>
              <td class="name">
                <SiteName site={zone.site} />
              </td>
              <td class="faint">{trackName(zone.track)}</td>
              <td class="number">{duration(zone.end - zone.begin)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

function Wake({ ties: { wake } }: { ties: Ties }) {
  if (!wake) return null;
  return (
    <>
      <h3>{wake.track && wake.outcome ? "It never ended. Its lock was held by" : "Ended by"}</h3>
      <table aria-label="Ended by">
        <tbody>
          <tr {...(wake.track ? choosable(() => goTo(momentSelected(wake.time, wake.track))) : {})}>
            <td>{wake.track ? trackName(wake.track) : wake.outcome}</td>
            <td class="name">{wake.zone > 0 && <SiteName site={wake.zone} />}</td>
            <td class="number faint">{moment(wake.time)}</td>
          </tr>
        </tbody>
      </table>
    </>
  );
}

function Note({ note, ofSpan }: { note: Zone["notes"][number]; ofSpan: boolean }) {
  const labels = { text: siteOf(note.site).kind === SITE_WAIT ? "On" : "Text", link: "Request", message: "Message" };
  return (
    <div>
      <dt>
        {ofSpan && note.kind === "value"
          ? "Span"
          : note.kind === "value" || note.kind === "tracepoint"
            ? siteOf(note.site).name
            : labels[note.kind]}
      </dt>
      <dd class="words">
        {note.kind === "message" && <Severity site={note.site} />}
        {note.kind === "tracepoint" ? spellFields(note.fields) || "(no fields)" : note.text}
      </dd>
    </div>
  );
}

function Details({ asked }: { asked: ZoneId }) {
  const ties = useQuery("ties", state.trace && mayHaveTies(state.trace, asked.track) ? { ...asked } : null);
  const { replay } = useStore("replay", "notes");
  const query = useQuery("zone", replay || !isReplayed(asked.track) ? { ...asked, ...homeOf(asked.track) } : null);
  const zone = query.answer;
  if (zone === undefined) return <Pending query={query} />;
  if (!zone)
    return (
      <Empty>
        {hasLeftHistory(state.selection)
          ? "That zone has left the program's history."
          : "The trace does not hold that zone."}{" "}
        Click another on the timeline.
      </Empty>
    );
  // Until the new answer comes, all that is shown is of the old.
  const id = zone.stack[zone.stack.length - 1];
  const { site, begin, end } = id;
  const track = state.tracks.get(id.track);
  const cost = state.trace?.processes.find((process) => process.id === track?.process)?.zoneCost;
  const timed = zone.ending !== ZoneEnding.Skipped && zone.ending !== ZoneEnding.Lost;
  const isSpan = isReplayed(id.track);
  const ranCode = !isSpan && track?.kind !== TRACK_GPU && track?.kind !== TRACK_FRAMES;
  const written = !query.stale && noteOn(state.selection);
  const inside = { from: begin, to: end, tracks: id.track, inside: site };
  return (
    <div class="columns" aria-busy={query.stale}>
      <div class="column scroll about">
        <div class="tools">
          <h2>
            <SiteName site={site} />
          </h2>
          <span class="spring" />
          <button onClick={zoomToSelection}>Zoom</button>
          {!isSpan && <button onClick={() => explain()}>Explain</button>}
          {track?.kind !== TRACK_FRAMES && <button onClick={() => find(site, isSpan)}>Find all</button>}
          {ranCode && state.trace?.has["critical-path"] && !state.shared && (
            <button onClick={() => update({ panel: "critical-path" })}>Critical path</button>
          )}
          {state.news?.path && <button onClick={() => typeIn("notes")}>Note</button>}
        </div>
        {written && <p class="written">{written.text}</p>}
        {FLAWS[zone.ending] && <p class="caveat">{FLAWS[zone.ending]}</p>}
        {zone.partial && <p class="caveat">It holds too many events to read: its children and notes are only some.</p>}
        <Facts
          class="figures"
          facts={[
            ["Time", timed ? duration(end - begin) : "–"],
            !isSpan && ["Self", timed ? duration(zone.self) : "–"],
            ranCode && ["Profiler's cost", cost ? `≈ ${duration(Math.round(cost))} a zone` : "not measured"],
          ]}
        />
        <dl class="facts">
          <div>
            <dt>Begins</dt>
            <dd>{moment(begin)}</dd>
          </div>
          {!isSpan && (
            <div>
              <dt>{track?.kind === TRACK_GPU ? "Queue" : "Thread"}</dt>
              <dd>{trackName(id.track)}</dd>
            </div>
          )}
          {zone.notes.map((note) => (
            <Note note={note} ofSpan={isSpan} />
          ))}
        </dl>
        {zone.notesLeftOut > 0 && <p class="detail">and {count(zone.notesLeftOut)} more</p>}
        {ranCode && <Scheduling scope={inside} />}
        {ranCode && <CallStack of={{ track: id.track, site, time: begin }} />}
      </div>
      {!isSpan && (
        <div class="column scroll family">
          {ties.answer && !ties.stale && !query.stale && <Wake ties={ties.answer} />}
          {ties.answer && !ties.stale && !query.stale && <Phases ties={ties.answer} />}
          {ties.answer && !ties.stale && !query.stale && <Submissions id={id} ties={ties.answer} />}
          <Family id={id} zone={zone}>
            {ranCode && <Sampled title="Inside it" scope={inside} />}
          </Family>
        </div>
      )}
      <div class="column wide">
        <Source site={site} />
      </div>
    </div>
  );
}

export function ZonePanel() {
  const { selection } = useStore("selection");
  return isTimed(selection) ? (
    <Details asked={{ track: selection.track, depth: selection.depth, begin: selection.from }} />
  ) : (
    <Empty>Click a zone on the timeline to see its times, values, family and source.</Empty>
  );
}
