// Adding a panel is a file and a row here.
import type { FunctionComponent } from "preact";
import type { Trace } from "../api";
import { state } from "../store";
import { FindPanel } from "./FindPanel";
import { FlamePanel } from "./FlamePanel";
import { FramesPanel } from "./FramesPanel";
import { InfoPanel } from "./InfoPanel";
import { LocksPanel } from "./LocksPanel";
import { MemoryPanel } from "./MemoryPanel";
import { MessagesPanel } from "./MessagesPanel";
import { RequestsPanel } from "./RequestsPanel";
import { StatsPanel } from "./StatsPanel";
import { ZonePanel } from "./ZonePanel";

interface PanelKind {
  id: string;
  title: string;
  Panel: FunctionComponent;
  limits: ("range" | "thread")[];
  /** It has a tab only where the trace holds this. */
  needs?: keyof Trace["has"];
}

const BOTH: PanelKind["limits"] = ["range", "thread"];

const PANELS: PanelKind[] = [
  { id: "stats", title: "Statistics", Panel: StatsPanel, limits: BOTH },
  { id: "zone", title: "Zone", Panel: ZonePanel, limits: [] },
  { id: "find", title: "Find zone", Panel: FindPanel, limits: BOTH },
  { id: "flame", title: "Flame graph", Panel: FlamePanel, limits: BOTH },
  { id: "frames", title: "Frames", Panel: FramesPanel, limits: ["range"] },
  { id: "messages", title: "Messages", Panel: MessagesPanel, limits: BOTH },
  { id: "locks", title: "Locks", Panel: LocksPanel, limits: BOTH, needs: "locks" },
  { id: "memory", title: "Memory", Panel: MemoryPanel, limits: BOTH, needs: "memory" },
  { id: "requests", title: "Requests", Panel: RequestsPanel, limits: BOTH, needs: "requests" },
  { id: "info", title: "Trace", Panel: InfoPanel, limits: [] },
];

export function panelsNow(): PanelKind[] {
  return PANELS.filter(({ needs }) => !needs || state.trace?.has[needs]);
}
