// The canvas takes its colours from the style sheet. A zone's is the user's, or follows from its name.
import { Doing, SITE_WAIT } from "./api";
import { clamp } from "./format";
import { siteOf, state, update } from "./store";

const NAMES = [
  "back",
  "raised",
  "line",
  "grid",
  "text",
  "faint",
  "accent",
  "good",
  "shared",
  "slow",
  "bad",
  "message",
] as const;

export const theme = Object.fromEntries(NAMES.map((name) => [name, ""])) as Record<(typeof NAMES)[number], string>;
export const FONT = '11px Inter, system-ui, -apple-system, "Segoe UI", sans-serif';

export interface Paint {
  fill: string;
  ink: string;
  /** As a pixel of ImageData, without its alpha. */
  pixel: number;
}

/** None is red, which stands for trouble. */
const HUES = [48, 70, 92, 120, 146, 168, 190, 212, 234, 256, 278, 300, 324];

const paints = new Map<number, Paint>();

export function paintOfColor(rgb: number): Paint {
  const [r, g, b] = [rgb >> 16, (rgb >> 8) & 255, rgb & 255];
  const ink = 0.3 * r + 0.59 * g + 0.11 * b > 110 ? "#11151d" : "#f6f8fc";
  return { fill: `#${rgb.toString(16).padStart(6, "0")}`, ink, pixel: (b << 16) | (g << 8) | r };
}

/** In this space, colours of one lightness look equally light. */
function colorOfOklch(light: number, chroma: number, degrees: number): number {
  const [a, b] = [chroma * Math.cos((degrees * Math.PI) / 180), chroma * Math.sin((degrees * Math.PI) / 180)];
  const [l, m, s] = [
    light + 0.3963 * a + 0.2158 * b,
    light - 0.1056 * a - 0.0639 * b,
    light - 0.0895 * a - 1.2915 * b,
  ].map((cone) => cone ** 3);
  const linear = [
    4.0767 * l - 3.3077 * m + 0.231 * s,
    -1.2684 * l + 2.6098 * m - 0.3413 * s,
    -0.0042 * l - 0.7034 * m + 1.7076 * s,
  ];
  return linear.reduce((rgb, value) => (rgb << 8) | Math.round(255 * clamp(value, 0, 1) ** (1 / 2.2)), 0);
}

function colorOfName(name: string): number {
  let hash = 2166136261;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
  hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 8;
  const hue = HUES[hash % HUES.length];
  // Yellows turn to mud unless they are lighter than the rest.
  const light = (state.dark ? 0.68 : 0.76) + (hue > 60 && hue < 140 ? 0.06 : 0) + 0.03 * ((hash >> 8) % 3);
  return colorOfOklch(light, 0.105, hue);
}

/** Grey, so that work stands out from waiting. */
function colorOfWait(): number {
  return colorOfOklch(state.dark ? 0.42 : 0.87, 0.015, 256);
}

export function paintOfTheme(color: string): Paint {
  return paintOfColor(parseInt(color.slice(1), 16));
}

export function paintOfLock(doing: Doing): Paint {
  if (doing === Doing.Waiting || doing === Doing.Blocking)
    return paintOfTheme(doing === Doing.Waiting ? theme.bad : theme.slow);
  return paintOfTheme(doing === Doing.Shared ? theme.shared : theme.good);
}

export function paintOfName(name: string): Paint {
  return paintOfColor(colorOfName(name));
}

/** The program's own colour for it, or else that of its severity. */
export function colorOfMessage(site: number): string {
  const { color, style } = siteOf(site);
  if (color !== null) return paintOf(site).fill;
  return [theme.message, theme.faint, theme.faint, theme.slow, theme.bad, theme.bad].at(style) ?? theme.message;
}

export function paintOf(site: number): Paint {
  let paint = paints.get(site);
  if (!paint) {
    const { color, name, kind } = siteOf(site);
    const meaning = state.meanings.get(site);
    paint = meaning
      ? paintOfLock(meaning.state)
      : paintOfColor(color ?? (kind === SITE_WAIT ? colorOfWait() : colorOfName(name)));
    if (meaning ?? (state.sites.has(site) || state.functions.has(site))) paints.set(site, paint);
  }
  return paint;
}

export function frameGrade(ns: number): "good" | "slow" | "bad" {
  // A frame that waits for the display lands a little either side of its target.
  const targets = (ns * state.fps) / 1e9;
  return targets <= 1.05 ? "good" : targets <= 2.05 ? "slow" : "bad";
}

export function setDark(dark: boolean): void {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  const style = getComputedStyle(document.documentElement);
  for (const name of NAMES) theme[name] = style.getPropertyValue(`--${name}`).trim();
  paints.clear();
  update({ dark });
}
