// How processes ended, in words.
import { type Process, ProcessEnding } from "./api";

const CRASHES = ["SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP", "SIGSYS"];

export function deathBy(signal: string): string {
  return `${CRASHES.includes(signal) ? "crashed" : "killed"}: ${signal}`;
}

/** One for each signal that ended any. */
export function deathsOf(signals: { signal: string }[]): string[] {
  return [...new Set(signals.filter(({ signal }) => signal).map(({ signal }) => deathBy(signal)))];
}

export function endingOf({ ending, status, signal }: Process, live: boolean): string {
  const endings: Partial<Record<number, string>> = {
    [ProcessEnding.Unknown]: live ? "running" : "not seen",
    [ProcessEnding.Running]: "outlived the recording",
    [ProcessEnding.Exited]: `exited with ${status}`,
    [ProcessEnding.Signalled]: deathBy(signal),
    [ProcessEnding.Exec]: "ran another program",
  };
  return endings[ending] ?? "not known";
}
