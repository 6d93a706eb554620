import { isReplayed } from "../api";
import { useScope } from "../query";
import { siteOf, useStore } from "../store";
import { ReportPanel } from "./ReportPanel";

/** The selection, from its end; or with none, what all panels are about. */
export function usePathScope(): ReturnType<typeof useScope> {
  const { selection } = useStore("selection");
  const scope = useScope();
  if (!selection || selection.to <= selection.from) return scope;
  const ofZone = selection.kind === "zone" && !isReplayed(selection.track);
  return { from: selection.from, to: selection.to, tracks: ofZone ? selection.track : scope.tracks };
}

export function PathPanel() {
  const { selection } = useStore("selection");
  const about = selection?.site
    ? `What the end of the selected ${siteOf(selection.site).name} waited for.`
    : "The critical path within the selected range.";
  return (
    <ReportPanel of="critical-path" parameters={usePathScope()}>
      <span class="detail">
        {selection && selection.to > selection.from
          ? about
          : "What the end of the run waited for. Select a zone for its own path."}
      </span>
    </ReportPanel>
  );
}
