import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Trace } from "./api";
import { Share, Shortcuts } from "./Dialogs";
import { hasLeftHistory } from "./follow";
import { moment } from "./format";
import { Header } from "./Header";
import { Dock } from "./panels/Dock";
import { useNotes } from "./panels/NotesPanel";
import { Said } from "./panels/parts";
import { SharedBanner } from "./shared/Contents";
import { state, useStore } from "./store";
import { Overview } from "./timeline/Overview";
import { Timeline } from "./timeline/Timeline";

function Notice({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <main class="notice">
      <h2>{title}</h2>
      <p>{children}</p>
      <Said />
    </main>
  );
}

function whyLost(): string {
  const path = state.news?.path;
  if (path === null)
    return "The program has ended, or cannot be reached, and its history is only in its own memory. To keep a trace, run it under zonetick record.";
  return `The viewer's server has stopped, or cannot be reached; this page keeps trying. Run zonetick view again${path && state.trace ? ` on ${path}` : ""}, and open the new address that it prints.`;
}

/** Why there is no timeline to show. */
function NoTimeline() {
  const { trace, link, error, news } = state;
  if (link === "lost" && !trace && news?.said.length && !news.live) return <Notice title="Nothing was recorded" />;
  if (link === "lost") return <Notice title="Disconnected">{whyLost()}</Notice>;
  if (link === "refused") return <Notice title="This trace cannot be shown">{error}.</Notice>;
  if (link === "loading")
    return <Notice title="Opening the trace…">The timeline appears once its index is read.</Notice>;
  if (!trace || trace.live)
    return (
      <Notice title="Waiting for the program…">
        {news?.programAddress ? (
          <>
            Nothing has come from {news.programAddress} yet. Start the program with{" "}
            <code>ZONETICK_LISTEN={news.programAddress.split(":").at(-1)}</code>, and the timeline appears with its
            first event.
          </>
        ) : (
          "The timeline appears with its first event."
        )}
      </Notice>
    );
  if (!trace.ended)
    return (
      <Notice title="This trace was cut short before its first event">
        Its recording was stopped at once, or the file was not copied whole. Copy it again, or record again.
      </Notice>
    );
  return (
    <Notice title="This trace holds no events">
      Mark some code with <code>ZTK_ZONE("name")</code>, build it with <code>ZONETICK_ENABLE</code>, and record again.
    </Notice>
  );
}

function Alert({ children }: { children: ComponentChildren }) {
  return (
    <div class="banner" role="alert">
      {children}
    </div>
  );
}

function Outlived({ trace }: { trace: Trace }) {
  const { view, selection, limit, paused } = useStore("view", "selection", "limit", "paused");
  if (!paused || ![view, selection, limit].some(hasLeftHistory)) return null;
  return (
    <Alert>
      That time has left the program's history, which now begins at {moment(trace.from, 1e6)}. Press Resume; to keep
      more, raise <code>keep_bytes</code>.
    </Alert>
  );
}

function Shown({ trace }: { trace: Trace }) {
  const { link, error, news, shared, namesWidth } = useStore("link", "error", "news", "shared", "namesWidth");
  const notesError = useNotes();
  useLayoutEffect(() => {
    document.body.style.setProperty("--names", `clamp(120px, ${namesWidth}px, 60vw)`);
  }, [namesWidth]);
  return (
    <>
      {link !== "open" && <Alert>{link === "lost" ? `Disconnected. ${whyLost()}` : error}</Alert>}
      {!trace.live && !trace.ended && news?.path && news.said.length > 0 && (
        <Alert>
          The recording was cut short. To open what there is of it later, run <code>zonetick view {news.path}</code>
          <Said />
        </Alert>
      )}
      {notesError && <Alert>No notes can be shown: {notesError}.</Alert>}
      <Outlived trace={trace} />
      {shared && <SharedBanner shared={shared} />}
      <main>
        <Overview trace={trace} />
        <Timeline trace={trace} />
      </main>
      <Dock />
    </>
  );
}

export function App() {
  const { dialog, trace } = useStore("dialog", "trace", "link", "error", "news");
  return (
    <>
      <Header />
      {trace?.tracks.length ? <Shown trace={trace} /> : <NoTimeline />}
      {dialog === "help" && <Shortcuts />}
      {dialog === "share" && <Share />}
    </>
  );
}
