// Adding a panel is a file and a row here.
import type { FunctionComponent } from "preact";
import { FindPanel } from "./FindPanel";
import { FlamePanel } from "./FlamePanel";
import { FramesPanel } from "./FramesPanel";
import { InfoPanel } from "./InfoPanel";
import { MessagesPanel } from "./MessagesPanel";
import { StatsPanel } from "./StatsPanel";
import { ZonePanel } from "./ZonePanel";

export const PANELS: { id: string; title: string; Panel: FunctionComponent; takesRange: boolean }[] = [
  { id: "stats", title: "Statistics", Panel: StatsPanel, takesRange: true },
  { id: "zone", title: "Zone", Panel: ZonePanel, takesRange: false },
  { id: "find", title: "Find zone", Panel: FindPanel, takesRange: true },
  { id: "flame", title: "Flame graph", Panel: FlamePanel, takesRange: true },
  { id: "frames", title: "Frames", Panel: FramesPanel, takesRange: true },
  { id: "messages", title: "Messages", Panel: MessagesPanel, takesRange: true },
  { id: "info", title: "Trace", Panel: InfoPanel, takesRange: false },
];
