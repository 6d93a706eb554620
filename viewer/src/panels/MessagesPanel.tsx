import { useLayoutEffect, useRef } from "preact/hooks";
import type { Message } from "../api";
import { counted, moment } from "../format";
import { Name } from "../Name";
import { trackName } from "../names";
import { goTo, momentSelected } from "../navigate";
import { useQuery, useScope } from "../query";
import { isFollowing, state, useChoice, useStore } from "../store";
import { CallStack } from "./code";
import { choosable, Empty, Nothing, Omissions, Pending, Search, Severity } from "./parts";
import { Scroll } from "./scrolling";

const PAGE_LINES = 200;

/** The lines from a time on; or with `last`, those up to it. */
interface Page {
  time: number;
  last: boolean;
}

const FIRST: Page = { time: -Infinity, last: false };
const LAST: Page = { time: Infinity, last: true };

function pageOf(words: string): Page | null {
  const [way, time] = words.split(",");
  return Number.isNaN(Number(time)) ? null : { time: Number(time), last: way === "to" };
}

/** Whether a line is in the view is the only thing here that panning changes. */
function Lines({ lines, chosen }: { lines: Message[]; chosen?: Message }) {
  const { view } = useStore("view");
  return (
    <tbody>
      {lines.map(({ time, track, site, text }, i) => (
        <tr
          {...choosable(() => goTo(momentSelected(time, track, site)), lines[i] === chosen)}
          data-in-view={time >= view.from && time <= view.to}
        >
          <td class="number faint">{moment(time, 1e3)}</td>
          <td class="cell narrow faint">
            <Name>{trackName(track)}</Name>
          </td>
          <td class="words">
            <Severity site={site} />
            {text}
          </td>
        </tr>
      ))}
    </tbody>
  );
}

export function MessagesPanel() {
  const { selection, trace } = useStore("selection", "trace", "paused");
  const cursor = selection?.kind === "message" ? selection.from : null;
  const scope = useScope();
  const filtering = useChoice("messages.filter", "", "messages.page", "messages.top");
  const [filter, setFilter] = filtering;
  const [chosenPage, choosePage] = useChoice("messages.page", "", "messages.top");
  const setPage = ({ time, last }: Page) => choosePage(`${last ? "to" : "from"},${time}`);
  const list = useRef<HTMLTableElement>(null);
  const page = pageOf(chosenPage) ?? (trace?.live ? LAST : FIRST);
  const within = page.time >= scope.from && page.time < scope.to;
  const query = useQuery("messages", {
    from: within && !page.last ? page.time : scope.from,
    to: within && page.last ? page.time + 1 : scope.to,
    last: Number(page.last),
    limit: PAGE_LINES,
    filter,
    tracks: scope.tracks,
  });
  const lines = query.answer?.lines ?? [];
  const chosen = lines.find(({ time, track }) => time === cursor && track === selection?.track);
  const [first, last] = [lines.at(0)?.time ?? 0, lines.at(-1)?.time ?? 0];
  const [hasEarlier, hasLater] = page.last ? [query.answer?.more, within] : [within, query.answer?.more];

  useLayoutEffect(() => {
    if (cursor !== null && ((cursor < first && hasEarlier) || (cursor > last && hasLater)))
      setPage({ time: cursor, last: false });
  }, [cursor, !query.answer]);
  useLayoutEffect(() => {
    const row = list.current?.querySelector(".chosen");
    if (row && !isFollowing()) row.scrollIntoView({ block: "nearest" });
    else if (page.last && (isFollowing() || !state.choices["messages.top"]))
      list.current?.parentElement?.scrollTo(0, list.current.offsetHeight);
  }, [cursor, first, last]);

  if (!query.answer) return <Pending query={query} />;
  if (!state.trace?.messages)
    return (
      <Empty>
        This trace has no messages. Log one with <code>ZTK_MESSAGEF("…")</code>.
      </Empty>
    );
  return (
    <>
      <div class="tools">
        <Search label="Filter messages" value={filter} set={setFilter} />
        <span class="detail">
          {counted(lines.length, "message")}
          {hasEarlier || hasLater ? " on this page" : ""}. A bar marks those in view.
        </span>
        <span class="spring" />
        {(hasEarlier || hasLater) && (
          <div class="choice">
            <button disabled={!hasEarlier} onClick={() => setPage(FIRST)}>
              First
            </button>
            <button disabled={!hasEarlier} onClick={() => setPage({ time: Math.min(first, last - 1), last: true })}>
              Earlier
            </button>
            <button disabled={!hasLater} onClick={() => setPage({ time: Math.max(last, first + 1), last: false })}>
              Later
            </button>
            <button disabled={!hasLater} onClick={() => setPage(LAST)}>
              Last
            </button>
          </div>
        )}
      </div>
      {lines.length ? (
        <div class="columns">
          <Scroll id="messages.top" busy={query.stale}>
            <table ref={list}>
              <Lines lines={lines} chosen={chosen} />
            </table>
          </Scroll>
          {chosen && (
            <div class="column scroll stack">
              <CallStack of={{ track: chosen.track, site: chosen.site, time: chosen.time }} />
            </div>
          )}
        </div>
      ) : (
        <Nothing what="message" filter={filtering} />
      )}
      <Omissions of={query.answer.omissions.filter(({ chosen }) => !chosen)} />
    </>
  );
}
