import { useChoice } from "../store";
import { ReportPanel } from "./ReportPanel";

export function LocksPanel() {
  const [chosen, setChosen] = useChoice("locks", -1);
  return (
    <ReportPanel
      of="locks"
      hooks={() => ({
        rows: {
          choose: (row) => setChosen(row.site === chosen ? -1 : row.site),
          isChosen: (row) => row.site === chosen,
        },
      })}
      beside={({ tables: { blocking, deadlocks } }) => [
        ...(deadlocks.rows.length ? [deadlocks] : []),
        { ...blocking, rows: blocking.rows.filter((row) => chosen < 0 || row.site === chosen) },
      ]}
    />
  );
}
