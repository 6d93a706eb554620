// Adding a panel is a file and a row here. A report that no row claims gets a plain panel, and needs neither.
import type { FunctionComponent } from "preact";
import type { Answers, Content } from "../api";
import { state } from "../store";
import type { ReportName } from "../tables";
import { CodePanel } from "./CodePanel";
import { ComparePanel } from "./ComparePanel";
import { ExplainPanel } from "./ExplainPanel";
import { FindPanel } from "./FindPanel";
import { FlamePanel } from "./FlamePanel";
import { FramesPanel } from "./FramesPanel";
import { InfoPanel } from "./InfoPanel";
import { LocksPanel } from "./LocksPanel";
import { MessagesPanel } from "./MessagesPanel";
import { NotesPanel } from "./NotesPanel";
import { PathPanel } from "./PathPanel";
import { ReportPanel } from "./ReportPanel";
import { RequestsPanel } from "./RequestsPanel";
import { SamplesPanel } from "./SamplesPanel";
import { SqlPanel } from "./SqlPanel";
import { StatsPanel } from "./StatsPanel";
import { TracepointsPanel } from "./TracepointsPanel";
import { WaitsPanel } from "./WaitsPanel";
import { ZonePanel } from "./ZonePanel";

interface PanelKind {
  id: string;
  title: string;
  /** It is given its id, which only a plain one needs. */
  Panel: FunctionComponent<{ of: ReportName }>;
  limits: ("range" | "thread")[];
  /** It has a tab only where the trace holds one of these. */
  needs?: Content[];
  /** The reports that it shows, beside those that it needs. */
  shows?: ReportName[];
  /** A shared page has it only if it holds such an answer. */
  asks?: keyof Answers;
}

const BOTH: PanelKind["limits"] = ["range", "thread"];

const PANELS: PanelKind[] = [
  { id: "compare", title: "Compare", Panel: ComparePanel, limits: [], needs: ["comparison"], asks: "diff" },
  { id: "stats", title: "Statistics", Panel: StatsPanel, limits: BOTH, shows: ["zones", "gpu", "spans", "counters"] },
  { id: "zone", title: "Zone", Panel: ZonePanel, limits: [] },
  { id: "find", title: "Find zone", Panel: FindPanel, limits: BOTH },
  { id: "explain", title: "Explain", Panel: ExplainPanel, limits: BOTH, asks: "explain" },
  { id: "flame", title: "Flame graph", Panel: FlamePanel, limits: BOTH },
  { id: "frames", title: "Frames", Panel: FramesPanel, limits: ["range"], shows: ["frames"] },
  { id: "messages", title: "Messages", Panel: MessagesPanel, limits: BOTH },
  { id: "locks", title: "Locks", Panel: LocksPanel, limits: BOTH, needs: ["locks"] },
  { id: "waits", title: "Waits", Panel: WaitsPanel, limits: BOTH, needs: ["waits"] },
  { id: "critical-path", title: "Critical path", Panel: PathPanel, limits: BOTH, needs: ["critical-path"] },
  { id: "memory", title: "Memory", Panel: ReportPanel, limits: BOTH, needs: ["memory"] },
  { id: "requests", title: "Requests", Panel: RequestsPanel, limits: BOTH, needs: ["requests"] },
  { id: "tracepoints", title: "Tracepoints", Panel: TracepointsPanel, limits: BOTH, needs: ["tracepoints"] },
  { id: "samples", title: "Samples", Panel: SamplesPanel, limits: BOTH, needs: ["samples", "scheduling"] },
  { id: "code", title: "Source", Panel: CodePanel, limits: BOTH, needs: ["samples"], asks: "code" },
];

const LAST_PANELS: PanelKind[] = [
  { id: "sql", title: "SQL", Panel: SqlPanel, limits: [], asks: "sql" },
  { id: "notes", title: "Notes", Panel: NotesPanel, limits: [] },
  { id: "info", title: "Trace", Panel: InfoPanel, limits: [] },
];

/** The chosen one, or the one to open on: a trace without zones has nothing for the statistics. */
export function panelNow(): PanelKind {
  const panels = panelsNow();
  const bare = state.trace?.zones === 0 && !state.trace.has.comparison && !state.trace.has.counters;
  // A shared page may have no tab for one that a click leads to. It then says what it lacks.
  const chosen = [...panels, ...(state.shared ? PANELS.filter(({ asks }) => asks) : [])].find(
    ({ id }) => id === state.panel,
  );
  const opening = ["samples", "tracepoints", "memory"].map((wanted) => panels.find(({ id }) => bare && id === wanted));
  return chosen ?? opening.find(Boolean) ?? panels[0];
}

function hasTab({ id, needs, asks }: PanelKind): boolean {
  const { trace, shared, notes, news } = state;
  if (id === "notes") return notes.length > 0 || Boolean(news?.path);
  return (needs?.some((content) => trace?.has[content]) ?? true) && (!shared || !asks || shared.routes.has(asks));
}

export function panelsNow(): PanelKind[] {
  const claimed = new Set<Content>(PANELS.flatMap(({ needs = [], shows = [] }) => [...needs, ...shows]));
  const plain = (state.trace?.reports ?? [])
    .filter(({ name }) => !claimed.has(name))
    .map<PanelKind>(({ name, title, threads }) => ({
      id: name,
      title,
      Panel: ReportPanel,
      limits: threads ? BOTH : ["range"],
      needs: [name],
    }));
  return [...PANELS, ...plain, ...LAST_PANELS].filter(hasTab);
}
