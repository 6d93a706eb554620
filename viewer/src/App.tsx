import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Header } from "./Header";
import { IconButton } from "./Icon";
import { SHORTCUTS } from "./keys";
import { Dock } from "./panels/Dock";
import { update, useStore } from "./store";
import { Overview } from "./timeline/Overview";
import { Timeline } from "./timeline/Timeline";

const LOST = "The viewer's server has stopped. Run zonetick view again, and open the new address that it prints.";

function Notice({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <main class="notice">
      <h2>{title}</h2>
      <p>{children}</p>
    </main>
  );
}

function Shortcuts() {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const close = () => update({ help: false });
  return (
    <dialog
      ref={dialog}
      aria-label="Shortcuts"
      onClose={close}
      onClick={(event) => {
        if (event.target === dialog.current) close();
      }}
    >
      <h2>
        Shortcuts <IconButton icon="close" label="Close" onClick={close} />
      </h2>
      <dl>
        {SHORTCUTS.map(([keys, meaning]) => (
          <>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </>
        ))}
      </dl>
    </dialog>
  );
}

function Body() {
  const { trace, link, error } = useStore("trace", "link", "error");
  if (!trace && link === "lost") return <Notice title="Disconnected">{LOST}</Notice>;
  if (!trace && link === "refused")
    return <Notice title="This trace cannot be shown">{error}. The terminal that runs zonetick may say more.</Notice>;
  if (!trace && link === "loading")
    return <Notice title="Opening the trace…">The timeline appears once its index is read.</Notice>;
  if (!trace || (trace.live && !trace.tracks.length))
    return (
      <Notice title="Waiting for the program…">
        The timeline appears with its first event. If none comes, check that it was built with{" "}
        <code>ZONETICK_ENABLE</code>.
      </Notice>
    );
  if (!trace.tracks.length)
    return (
      <Notice title="This trace holds no events">
        Mark some code with <code>ZTK_ZONE("name")</code>, build it with <code>ZONETICK_ENABLE</code>, and record again.
      </Notice>
    );
  return (
    <>
      {link !== "open" && (
        <div class="banner" role="alert">
          {link === "lost" ? `Disconnected. ${LOST}` : error}
        </div>
      )}
      <main>
        <Overview trace={trace} />
        <Timeline trace={trace} />
      </main>
      <Dock />
    </>
  );
}

export function App() {
  const { help } = useStore("help");
  return (
    <>
      <Header />
      <Body />
      {help && <Shortcuts />}
    </>
  );
}
