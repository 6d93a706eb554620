import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { spellAddress } from "./address";
import { get, homeOf, Refusal, spellQuestion } from "./api";
import { size } from "./format";
import { IconButton } from "./Icon";
import { SHORTCUTS } from "./keys";
import { isTimed, scopeOf, selectedSite } from "./navigate";
import { panelNow } from "./panels/panels";
import { onShow } from "./query";
import { state, update } from "./store";

const ROWS_SHARED = 2000;

function Dialog({ title, children }: { title: string; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => update({ dialog: "" });
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={close}
      onClick={(event) => {
        if (event.target === dialog.current) close();
      }}
    >
      <h2>
        {title} <IconButton icon="close" label="Close" onClick={close} />
      </h2>
      {children}
    </dialog>
  );
}

export function Shortcuts() {
  return (
    <Dialog title="Shortcuts">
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
    </Dialog>
  );
}

/** Beside what every shared page has: all that is on show, and the selection's figures. */
function questionsToShare(): string[] {
  const { selection } = state;
  const scope = scopeOf(selection);
  const zone = isTimed(selection) && { track: selection.track, depth: selection.depth, begin: selection.from };
  const shown = [...onShow].map(({ question }) => question);
  return [
    ...shown,
    // The page filters a report by itself, if it has the other rows.
    ...shown.flatMap((question) => {
      const [route, query] = question.split("?");
      const asked = Object.fromEntries(new URLSearchParams(query));
      return route === "stats" && asked.name ? [spellQuestion(route, { ...asked, name: "", limit: ROWS_SHARED })] : [];
    }),
    ...(zone ? [spellQuestion("zone", { ...zone, ...homeOf(zone.track) })] : []),
    ...(scope
      ? [
          spellQuestion("stats", { ...scope, of: "zones", limit: ROWS_SHARED }),
          spellQuestion("tree", { ...scope, up: 0 }),
        ]
      : []),
  ];
}

async function saveSharedPage(withSource: boolean): Promise<string> {
  const { selection, view, trace } = state;
  const { id } = panelNow();
  const response = await get("share", {
    source: Number(withSource),
    // What was typed into other panels is no part of the view.
    address: spellAddress((key) => key.split(".")[0] === id),
    questions: [...new Set(questionsToShare())].join("\n"),
    site: selectedSite(),
    ...(selection && { from: selection.from, to: selection.to, track: selection.track }),
    ...(trace &&
      view.to - view.from < trace.to - trace.from && { viewFrom: Math.floor(view.from), viewTo: Math.ceil(view.to) }),
  });
  const page = new Blob([await response.arrayBuffer()], { type: "text/html" });
  const link = document.createElement("a");
  link.download = `${trace?.name.replace(/\.\w+$/, "") ?? "trace"}.html`;
  link.href = URL.createObjectURL(page);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return `Saved ${link.download}, ${size(page.size)}.`;
}

export function Share() {
  const [withSource, setWithSource] = useState(false);
  const [status, setStatus] = useState<string | null>("");
  const save = () => {
    setStatus(null);
    saveSharedPage(withSource).then(setStatus, (cause: unknown) =>
      setStatus(`Not saved: ${cause instanceof Refusal ? cause.message : "the viewer's server cannot be reached"}.`),
    );
  };
  return (
    <Dialog title="Share">
      <div class="share-options">
        <p>
          One file that opens on this view in any browser, with no server and no network. It holds the whole trace's
          names, file paths, texts, messages and notes. A large trace is cut to 10 MB, with full detail around the
          selection and the slowest calls.
        </p>
        <label>
          <input type="checkbox" checked={withSource} onChange={() => setWithSource(!withSource)} /> Include source
        </label>
        <p>
          <button class="primary" disabled={status === null} onClick={save}>
            Save the page
          </button>{" "}
          <span role="status">{status ?? "Making it…"}</span>
        </p>
      </div>
    </Dialog>
  );
}
