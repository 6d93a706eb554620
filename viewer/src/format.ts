// Numbers as people read them.

const UNITS = [
  [3600e9, "h"],
  [60e9, "min"],
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
] as const;

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

function threeFigures(value: number): string {
  return value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

export function duration(ns: number): string {
  for (const [size, unit] of UNITS) if (ns >= size * 0.9995) return `${threeFigures(ns / size)} ${unit}`;
  return `${Number.isInteger(ns) ? ns : threeFigures(ns)} ns`;
}

export function signedDuration(ns: number): string {
  return `${ns < 0 ? "−" : "+"}${duration(Math.abs(ns))}`;
}

/** As the commands take one: 250us, 1.5ms or 2s. */
export function parseDuration(words: string): number | null {
  const [, number, unit] = /^\s*(\d+\.?\d*|\.\d+)\s*(ns|us|µs|ms|s)\s*$/.exec(words) ?? [];
  const sizes: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9 };
  const ns = unit ? Math.round(Number(number) * sizes[unit]) : NaN;
  return Number.isSafeInteger(ns) ? ns : null;
}

/** A moment, to the digit that `step` calls for: 1:02:03 or 1.250 017 s. */
export function moment(ns: number, step = 1): string {
  const whole = Math.round(Math.abs(ns));
  const seconds = Math.floor(whole / 1e9);
  const digits = clamp(9 - Math.floor(Math.log10(step)), 0, 9);
  const fraction = String(whole % 1e9)
    .padStart(9, "0")
    .slice(0, digits)
    .replace(/(\d{3})(?=\d)/g, "$1\u202f");
  const tail = digits ? `.${fraction}` : "";
  const sign = ns < 0 ? "−" : "";
  if (seconds < 60) return `${sign}${seconds}${tail} s`;
  const two = (part: number) => String(Math.floor(part) % 60).padStart(2, "0");
  const head = seconds < 3600 ? Math.floor(seconds / 60) : `${Math.floor(seconds / 3600)}:${two(seconds / 60)}`;
  return `${sign}${head}:${two(seconds)}${tail}`;
}

const grouped = new Intl.NumberFormat("en-US");

/** A shared page does not know some counts. */
export function count(value: number): string {
  return Number.isNaN(value) ? "Some" : grouped.format(value);
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function real(value: number): string {
  if (Number.isSafeInteger(value)) return count(value);
  // Zeros must not stand for digits that were rounded away.
  const rounded = Number(value.toPrecision(6));
  return Math.abs(value) >= 1e15
    ? rounded.toExponential()
    : Math.abs(value) >= 1e6
      ? count(Math.round(value))
      : String(rounded);
}

export function percent(part: number, whole: number): string {
  if (whole <= 0) return "–";
  if (part < whole && part > whole * 0.999) return ">99.9%";
  return part > 0 && part < whole / 1000 ? "<0.1%" : `${((100 * part) / whole).toFixed(1)}%`;
}

export function size(bytes: number): string {
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 3);
  return power ? `${threeFigures(bytes / 1024 ** power)} ${["KiB", "MiB", "GiB"][power - 1]}` : `${bytes} B`;
}

export function contains(text: string, part: string): boolean {
  return text.toLowerCase().includes(part.trim().toLowerCase());
}
