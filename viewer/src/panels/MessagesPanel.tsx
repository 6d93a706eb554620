import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Message } from "../api";
import { counted, moment } from "../format";
import { jumpToMoment } from "../navigate";
import { useQuery, useScope } from "../query";
import { isFollowing, state, trackName, useStore } from "../store";
import { CallStack } from "./code";
import { choosable, Empty, Omissions, Pending, Search, Severity } from "./parts";

const PAGE_LINES = 200;

/** The lines from a time on; or with `last`, those up to it. */
interface Page {
  time: number;
  last: boolean;
}

const FIRST: Page = { time: -Infinity, last: false };
const LAST: Page = { time: Infinity, last: true };

/** Whether a line is in the view is the only thing here that panning changes. */
function Lines({ lines }: { lines: Message[] }) {
  const { view, cursor } = useStore("view", "cursor");
  const chosen = cursor === null ? -1 : lines.findIndex((line) => line.time >= cursor);
  return (
    <tbody>
      {lines.map(({ time, track, site, text }, i) => (
        <tr
          {...choosable(() => jumpToMoment(time, track), i === chosen)}
          data-in-view={time >= view.from && time <= view.to}
        >
          <td class="number faint">{moment(time, 1e3)}</td>
          <td class="faint">{trackName(track)}</td>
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
  const { cursor, trace } = useStore("cursor", "trace", "paused");
  const scope = useScope();
  const [filter, setFilter] = useState("");
  const [chosenPage, setPage] = useState<Page | null>(null);
  const list = useRef<HTMLDivElement>(null);
  const page = chosenPage ?? (trace?.live ? LAST : FIRST);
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
  const chosen = lines.find((line) => line.time === cursor);
  const [first, last] = [lines.at(0)?.time ?? 0, lines.at(-1)?.time ?? 0];
  const [hasEarlier, hasLater] = page.last ? [query.answer?.more, within] : [within, query.answer?.more];

  useLayoutEffect(() => {
    if (cursor !== null && ((cursor < first && hasEarlier) || (cursor > last && hasLater)))
      setPage({ time: cursor, last: false });
  }, [cursor, !query.answer]);
  useLayoutEffect(() => {
    const row = list.current?.querySelector(".chosen");
    if (row && !isFollowing()) row.scrollIntoView({ block: "nearest" });
    else list.current?.scrollTo(0, page.last ? list.current.scrollHeight : 0);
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
        <Search
          label="Filter messages"
          value={filter}
          set={(words) => {
            setFilter(words);
            setPage(null);
          }}
        />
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
          <div ref={list} class="scroll" aria-busy={query.stale}>
            <table>
              <Lines lines={lines} />
            </table>
          </div>
          {chosen && (
            <div class="column scroll stack">
              <CallStack of={{ track: chosen.track, site: chosen.site, time: chosen.time }} />
            </div>
          )}
        </div>
      ) : (
        <Empty>No message matches. Try a shorter filter, or a wider range.</Empty>
      )}
      <Omissions of={query.answer.omissions.filter(({ chosen }) => !chosen)} />
    </>
  );
}
