import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask, isReplayed, type Note, Refusal } from "../api";
import { duration, moment } from "../format";
import { Name } from "../Name";
import { trackName } from "../names";
import { goTo, isTimed } from "../navigate";
import { useQuery } from "../query";
import { type Selection, siteOf, state, update, useStore } from "../store";
import { selectionOfNote } from "../timeline/noteRow";
import { choosable, Empty, Table } from "./parts";
import { Scroll } from "./scrolling";

/** Keeps the state's notes up to date, and returns why it cannot. */
export function useNotes(): string | undefined {
  const { news, shared } = useStore("news", "shared");
  const { answer, error } = useQuery("notes", (shared ?? news?.path) ? { edition: news?.notes ?? "" } : null, false);
  useLayoutEffect(() => {
    if (answer && (answer.length || state.notes.length)) update({ notes: answer });
  }, [answer]);
  return error;
}

function placeOf(selection: Selection): Omit<Note, "text"> {
  const { from, to, track, depth } = selection;
  return isTimed(selection) ? { from, to, track, depth } : { from, to, track: 0, depth: 0 };
}

export function noteOn(selection: Selection | null): Note | undefined {
  const place = selection && placeOf(selection);
  return state.notes.find(
    ({ from, to, track, depth }) =>
      from === place?.from && track === place.track && (track ? depth === place.depth : to === place.to),
  );
}

/** What could not be saved, by its place, so that it outlives the panel. */
const unsaved = new Map<string, { text: string; why: string }>();

function Editor({ selection, id }: { selection: Selection; id: string }) {
  const kept = noteOn(selection)?.text ?? "";
  const [draft, setDraft] = useState(unsaved.get(id)?.text ?? null);
  const [status, setStatus] = useState(unsaved.get(id)?.why ?? "");
  const [recording] = useState(state.trace?.recording ?? "");
  const save = async (text: string) => {
    try {
      await ask("setNote", { ...placeOf(selection), recording, text: text.trim() });
      unsaved.delete(id);
      setStatus(text.trim() ? `Saved in ${state.news?.path ?? ""}.notes.json` : "Removed");
    } catch (cause) {
      const why = `Not saved: ${cause instanceof Refusal ? cause.message : "the viewer's server cannot be reached"}`;
      unsaved.set(id, { text, why });
      setStatus(why);
    }
  };
  // It is also saved when the panel or the selection changes, and when the page is left.
  const typed = useRef<string | null>(null);
  const saveTyped = (text = typed.current) => {
    typed.current = null;
    if (text !== null) void save(text);
  };
  useLayoutEffect(() => {
    const leave = () => saveTyped();
    addEventListener("pagehide", leave);
    return () => {
      removeEventListener("pagehide", leave);
      leave();
    };
  }, []);
  useLayoutEffect(() => {
    if (draft?.trim() === kept) setDraft(null);
  }, [kept]);
  const what = isTimed(selection)
    ? siteOf(selection.site).name
    : selection.kind === "range"
      ? "the range"
      : "the moment";
  return (
    <div class="column editor">
      <h3>
        Note on <Name>{what}</Name> at {moment(selection.from, 1e3)}
      </h3>
      <textarea
        aria-label="Note"
        value={draft ?? kept}
        onInput={(event) => setDraft((typed.current = event.currentTarget.value))}
        onBlur={() => saveTyped()}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.blur();
        }}
      />
      <div class="tools">
        <button class="primary" title="Ctrl + Enter" onClick={() => saveTyped(unsaved.has(id) ? draft : null)}>
          Save
        </button>
        <button
          disabled={!kept}
          onClick={() => {
            setDraft("");
            saveTyped("");
          }}
        >
          Remove
        </button>
        <span class={unsaved.has(id) ? "caveat" : "detail"} role="status" title={status}>
          {status}
        </span>
      </div>
    </div>
  );
}

export function NotesPanel() {
  const { notes, selection, shared } = useStore("notes", "selection", "shared");
  const error = useNotes();
  const id = selection && JSON.stringify({ ...placeOf(selection), ...(isTimed(selection) && { to: 0 }) });
  return (
    <div class="columns">
      {notes.length ? (
        <Scroll id="notes.top" class="column wide">
          <Table class="written-notes" columns={["#At", "#For", "On", "Note"]}>
            {notes.map((note) => (
              <tr {...choosable(() => goTo(selectionOfNote(note)), note === noteOn(selection))}>
                <td class="number faint">{moment(note.from, 1e3)}</td>
                <td class="number">{duration(note.to - note.from)}</td>
                <td class="cell narrow faint">
                  <Name>{!note.track ? "a range" : isReplayed(note.track) ? "a span" : trackName(note.track)}</Name>
                </td>
                <td class="words">{note.text}</td>
              </tr>
            ))}
          </Table>
        </Scroll>
      ) : (
        <Empty>
          {error
            ? "The notes cannot be read."
            : shared
              ? "This page has no notes."
              : "No notes yet. Select a zone or a range, and write one."}
        </Empty>
      )}
      {selection && id && !shared && <Editor key={id} id={id} selection={selection} />}
    </div>
  );
}
