// What drawing a row has to hand.
import type { Interval } from "../api";
import { FONT } from "../colors";
import { shorten } from "../names";
import { levelFor, MARKS, type Piece, piecesOf } from "./tiles";

export class Scene {
  readonly level: number;
  /** Pixels for a nanosecond. */
  readonly scale: number;
  private readonly cache = new Map<number, Piece[]>();

  constructor(
    readonly view: Interval,
    readonly width: number,
    readonly height: number,
  ) {
    this.level = levelFor(view, width);
    this.scale = width / (view.to - view.from);
  }

  x(time: number): number {
    return (time - this.view.from) * this.scale;
  }

  /** A canvas loses precision far outside itself. */
  nearX(time: number): number {
    return Math.max(-20, Math.min(this.x(time), this.width + 20));
  }

  time(x: number): number {
    return this.view.from + x / this.scale;
  }

  around(x: number, pixels: number): Interval {
    return { from: this.time(x - pixels), to: this.time(x + pixels) };
  }

  pieces(owner = MARKS): Piece[] {
    const pieces = this.cache.get(owner) ?? piecesOf(owner, this.view, this.level);
    this.cache.set(owner, pieces);
    return pieces;
  }
}

export type Pen = CanvasRenderingContext2D;

/** What lies under the pointer. */
export interface Hit {
  title: string;
  color?: string;
  facts: [string, string][];
  extent?: Interval;
  /** Of which the tip is to fetch the first few. */
  listed?: Interval & { what: "messages" | "firings" | "samples"; tracks: number };
  click?: () => void;
}

export interface Row {
  key: string;
  title: string;
  detail: string;
  height: number;
  heading?: boolean;
  /** Left out for a row that cannot collapse. */
  folded?: boolean;
  /** Whether the filter matches its detail too. */
  named?: boolean;
  /** The owners of the tiles that it draws: tracks, or marks. */
  owners?: number[];
  /** Small names in the gutter, each with the top of its lane. */
  lanes?: { name: string; top: number }[];
  /** The top of a zone's lane, if it is one of this row's. */
  topOf?: (track: number, depth: number) => number | null;
  draw?: (pen: Pen, scene: Scene, top: number) => void;
  hit?: (scene: Scene, x: number, y: number) => Hit | null;
}

/** Sizes the canvas to its box and clears it. The pen counts in CSS pixels. */
export function penOf(canvas: HTMLCanvasElement, width: number, height: number): Pen | null {
  const [w, h] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== w || canvas.height !== h) [canvas.width, canvas.height] = [w, h];
  const pen = w > 0 && h > 0 ? canvas.getContext("2d") : null;
  if (!pen) return null;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = FONT;
  pen.textBaseline = "middle";
  pen.imageSmoothingEnabled = false;
  return pen;
}

const widths = new Map<string, number>();

export function textWidth(pen: Pen, text: string): number {
  let width = widths.get(text);
  if (width === undefined) {
    if (widths.size > 20000) widths.clear();
    widths.set(text, (width = pen.measureText(text).width));
  }
  return width;
}

/** Writes as much of the text as fits, and returns the room that is left. */
export function writeFitted(pen: Pen, text: string, x: number, y: number, room: number): number {
  const width = textWidth(pen, text);
  const kept = Math.floor((text.length * (room - 2)) / width);
  if (width <= room) pen.fillText(text, x, y);
  else if (kept >= 3) pen.fillText(shorten(text, kept), x, y, room);
  return room - width;
}

const hatches = new Map<string, CanvasPattern | string>();

export function hatch(pen: Pen, color: string): CanvasPattern | string {
  let pattern = hatches.get(color);
  if (!pattern) {
    const cell = new OffscreenCanvas(8, 8);
    const cellPen = cell.getContext("2d");
    if (!cellPen) return color;
    cellPen.fillStyle = color;
    for (let i = 0; i < 16; i++) cellPen.fillRect((i + (i >> 3)) % 8, 7 - (i % 8), 1, 1);
    hatches.set(color, (pattern = pen.createPattern(cell, "repeat") ?? color));
  }
  return pattern;
}
