// People's notes, each over the time that it is about.
import { isReplayed, type Note } from "../api";
import { theme } from "../colors";
import { duration, moment } from "../format";
import { trackName } from "../names";
import { rangeSelected, select, zoneSelected } from "../navigate";
import type { Selection } from "../store";
import { type Row, type Scene, writeFitted } from "./scene";

const HEIGHT = 24;
/** So that a note on a short zone can still be read and hit. */
const LEAST_LABEL_PIXELS = 160;

/** A zone's site is looked up once it is selected. */
export function selectionOfNote({ track, depth, from, to }: Note): Selection {
  return track ? zoneSelected({ track, depth, begin: from, end: to, site: 0 }) : rangeSelected({ from, to });
}

export function noteRow(notes: Note[]): Row {
  const boxesIn = (scene: Scene) =>
    notes
      .filter(({ from, to }) => to >= scene.view.from && from <= scene.view.to)
      .map((note, i, shown) => {
        const [left, right] = [Math.max(scene.x(note.from), 0), Math.min(scene.x(note.to), scene.width)];
        const next = i + 1 < shown.length ? scene.x(shown[i + 1].from) : scene.width;
        return { note, left, right, labelEnd: Math.min(Math.max(right, left + LEAST_LABEL_PIXELS), next) };
      });
  return {
    key: "notes",
    title: "Notes",
    detail: "",
    height: HEIGHT,
    draw(pen, scene, top) {
      for (const { note, left, right, labelEnd } of boxesIn(scene)) {
        pen.fillStyle = theme.message;
        pen.fillRect(left, top + 3, 2, HEIGHT - 7);
        pen.globalAlpha = 0.2;
        pen.fillRect(left, top + 3, right - left, HEIGHT - 7);
        pen.globalAlpha = 1;
        pen.fillStyle = theme.text;
        writeFitted(pen, note.text.split("\n")[0], left + 6, top + HEIGHT / 2, labelEnd - left - 8);
      }
    },
    hit(scene, x) {
      const note = boxesIn(scene)
        .filter(({ left, right, labelEnd }) => x >= left - 3 && x <= Math.max(right, labelEnd, left + 3))
        .at(-1)?.note;
      if (!note) return null;
      const facts: [string, string][] = [
        ["From", moment(note.from)],
        ["For", duration(note.to - note.from)],
      ];
      if (note.track && !isReplayed(note.track)) facts.push(["On", trackName(note.track)]);
      return {
        title: note.text,
        color: theme.message,
        facts,
        extent: note,
        click: () => select(selectionOfNote(note), { panel: "notes" }),
      };
    },
  };
}
