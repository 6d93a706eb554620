import { useLayoutEffect, useRef } from "preact/hooks";
import { homeOf, isReplayed, TRACK_FRAMES, type Zone, type ZoneId } from "../api";
import { count, duration, moment, percent } from "../format";
import { jumpTo, jumpToZone } from "../navigate";
import { useQuery } from "../query";
import { siteOf, state, trackName, update, useStore } from "../store";
import { choosable, Empty, Facts, Pending, Severity, Share, SiteName } from "./parts";

/** By the kind of event that closed the zone. */
const FLAWS: Partial<Record<number, string>> = {
  2: "It was ended twice.",
  3: "It is unfinished: these are its times so far.",
  4: "The program never ended it, so its time is not known.",
  5: "Its begin or its end was lost, so its time is not known.",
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
  const { first, lines } = query.answer;
  return (
    <>
      <h3 title={file}>
        {file}:{line}
      </h3>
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

function Family({ id, zone }: { id: ZoneId; zone: Zone }) {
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
              {...choosable(() => jumpToZone({ ...id, depth: depth + 1, begin: child.longestBegin }, child.longest))}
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
      {zone.stack.length > 1 && <h3>Parents</h3>}
      <table aria-label="Parents">
        <tbody>
          {zone.stack
            .slice(0, -1)
            .reverse()
            .map((parent) => (
              <tr
                key={parent.depth}
                {...choosable(() => jumpToZone({ ...parent, track: id.track }, parent.end - parent.begin))}
              >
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

function Phases({ id }: { id: ZoneId }) {
  const request = useQuery("ties", { ...id }).answer?.request;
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
            <tr
              {...choosable(
                () => jumpToZone(zone, zone.end - zone.begin),
                zone.track === id.track && zone.depth === id.depth && zone.begin === id.begin,
              )}
            >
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

function Details({ id }: { id: ZoneId }) {
  const query = useQuery("zone", { ...id, ...homeOf(id.track) });
  const zone = query.answer;
  if (zone === undefined) return <Pending query={query} />;
  if (!zone) return <Empty>The trace does not hold that zone. Click another on the timeline.</Empty>;
  const { site, begin, end } = zone.stack[zone.stack.length - 1];
  const track = state.tracks.get(id.track);
  const cost = state.trace?.processes.find((process) => process.id === track?.process)?.zoneCost;
  const timed = zone.ending !== 4 && zone.ending !== 5;
  const labels = { text: "Text", link: "Request", message: "Message" };
  const isSpan = isReplayed(id.track);
  return (
    <div class="columns" aria-busy={query.stale}>
      <div class="column scroll about">
        <div class="tools">
          <h2>
            <SiteName site={site} />
          </h2>
          <span class="spring" />
          <button onClick={() => jumpTo({ from: begin, to: end })}>Zoom</button>
          {track?.kind !== TRACK_FRAMES && !isSpan && (
            <button onClick={() => update({ found: site, panel: "find" })}>Find all</button>
          )}
        </div>
        {FLAWS[zone.ending] && <p class="caveat">{FLAWS[zone.ending]}</p>}
        {zone.partial && <p class="caveat">It holds too many events to read: its children and notes are only some.</p>}
        <Facts
          class="figures"
          facts={[
            ["Time", timed ? duration(end - begin) : "–"],
            !isSpan && ["Self", timed ? duration(zone.self) : "–"],
            !isSpan && ["Profiler's cost", cost ? `≈ ${duration(Math.round(cost))} a zone` : "not measured"],
          ]}
        />
        <dl class="facts">
          <div>
            <dt>Begins</dt>
            <dd>{moment(begin)}</dd>
          </div>
          {!isSpan && (
            <div>
              <dt>Thread</dt>
              <dd>{trackName(id.track)}</dd>
            </div>
          )}
          {zone.notes.map((note) => (
            <div>
              <dt>{isSpan ? "Span" : note.kind === "value" ? siteOf(note.site).name : labels[note.kind]}</dt>
              <dd class="words">
                {note.kind === "message" && <Severity site={note.site} />}
                {note.text}
              </dd>
            </div>
          ))}
        </dl>
        {zone.notesLeftOut > 0 && <p class="detail">and {count(zone.notesLeftOut)} more</p>}
      </div>
      {!isSpan && (
        <div class="column scroll family">
          <Family id={id} zone={zone} />
          {zone.notes.some((note) => note.kind === "link") && <Phases id={id} />}
        </div>
      )}
      <div class="column wide">
        <Source site={site} />
      </div>
    </div>
  );
}

export function ZonePanel() {
  const { zone } = useStore("zone");
  return zone ? (
    <Details id={zone} />
  ) : (
    <Empty>Click a zone on the timeline to see its times, values, family and source.</Empty>
  );
}
