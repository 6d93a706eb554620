// Adding a panel is a file and a row here.
import type { FunctionComponent } from "preact";
import { FindPanel } from "./FindPanel";
import { FlamePanel } from "./FlamePanel";
import { FramesPanel } from "./FramesPanel";
import { InfoPanel } from "./InfoPanel";
import { LocksPanel } from "./LocksPanel";
import { MemoryPanel } from "./MemoryPanel";
import { MessagesPanel } from "./MessagesPanel";
import { StatsPanel } from "./StatsPanel";
import { ZonePanel } from "./ZonePanel";

export const PANELS: { id: string; title: string; Panel: FunctionComponent; limits: ("range" | "thread")[] }[] = [
  { id: "stats", title: "Statistics", Panel: StatsPanel, limits: ["range", "thread"] },
  { id: "zone", title: "Zone", Panel: ZonePanel, limits: [] },
  { id: "find", title: "Find zone", Panel: FindPanel, limits: ["range", "thread"] },
  { id: "flame", title: "Flame graph", Panel: FlamePanel, limits: ["range", "thread"] },
  { id: "frames", title: "Frames", Panel: FramesPanel, limits: ["range"] },
  { id: "messages", title: "Messages", Panel: MessagesPanel, limits: ["range", "thread"] },
  { id: "locks", title: "Locks", Panel: LocksPanel, limits: ["range", "thread"] },
  { id: "memory", title: "Memory", Panel: MemoryPanel, limits: ["range", "thread"] },
  { id: "info", title: "Trace", Panel: InfoPanel, limits: [] },
];
