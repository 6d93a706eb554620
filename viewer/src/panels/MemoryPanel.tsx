import { count, moment, size } from "../format";
import { jumpToMoment } from "../navigate";
import { useQuery, useScope } from "../query";
import { placeOf, siteOf } from "../store";
import { StackCell } from "./code";
import { choosable, Empty, Heading, Pending, Share, SiteName, Table, ZoneCell } from "./parts";

function Usage({ steps, peak }: { steps: number[]; peak: number }) {
  return (
    <td>
      <span class="usage">
        {steps.map((bytes, i) => (
          <i key={i} title={size(bytes)} style={{ height: `${peak ? (100 * bytes) / peak : 0}%` }} />
        ))}
      </span>
    </td>
  );
}

export function MemoryPanel() {
  const query = useQuery("memory", useScope());
  if (!query.answer) return <Pending query={query} />;
  const { rows, rowCount, live, liveCount, stacked, stackedCount, lost } = query.answer;
  if (!rows.length) return <Empty>No memory is in use in this range. Select a wider one.</Empty>;
  return (
    <div class="columns halves" aria-busy={query.stale}>
      <div class="column scroll">
        <Heading title="Pools" shown={rows.length} all={rowCount} lost={lost} />
        <Table
          class="totals"
          columns={[
            "Pool",
            "#Allocations",
            "#Frees",
            "#Allocated",
            "#Live at the end",
            "#Peak",
            "#Peak at",
            "Over time",
          ]}
        >
          {rows.map((row) => (
            <tr key={row.site} {...choosable(() => jumpToMoment(row.peakAt))}>
              <td>
                <SiteName site={row.site} />
              </td>
              <td class="number">{count(row.allocations)}</td>
              <td class="number">{count(row.frees)}</td>
              <td class="number">{size(row.allocated)}</td>
              <td class="number">{size(row.live)}</td>
              <Share part={row.peak} whole={rows[0].peak}>
                {size(row.peak)}
              </Share>
              <td class="number">{moment(row.peakAt, 1000)}</td>
              <Usage steps={row.usage} peak={row.peak} />
            </tr>
          ))}
        </Table>
        {stacked.length > 0 && (
          <>
            <Heading title="Allocated, by call stack" shown={stacked.length} all={stackedCount} />
            <Table class="stacks" columns={["Pool", "#Allocations", "#Allocated", "#Live at the end", "Call stack"]}>
              {stacked.map((row) => (
                <tr>
                  <td>{siteOf(row.site).name}</td>
                  <td class="number">{count(row.allocations)}</td>
                  <Share part={row.allocated} whole={stacked[0].allocated}>
                    {size(row.allocated)}
                  </Share>
                  <td class="number">{size(row.live)}</td>
                  {row.frames.length > 0 && <StackCell frames={row.frames} />}
                </tr>
              ))}
            </Table>
          </>
        )}
      </div>
      <div class="column scroll">
        <Heading title="Live at the end, by where it was allocated" shown={live.length} all={liveCount} />
        {live.length ? (
          <Table class="blocks" columns={["Pool", "In zone", "#Blocks", "#Size", "#Oldest", "Source"]}>
            {live.map((row, i) => (
              <tr key={i} {...choosable(() => jumpToMoment(row.oldest))}>
                <td>{siteOf(row.site).name}</td>
                <ZoneCell site={row.zone} />
                <td class="number">{count(row.blocks)}</td>
                <Share part={row.bytes} whole={live[0].bytes}>
                  {size(row.bytes)}
                </Share>
                <td class="number">{moment(row.oldest, 1000)}</td>
                {row.frames.length ? (
                  <StackCell frames={row.frames} />
                ) : (
                  <td class="faint">{placeOf(siteOf(row.site))}</td>
                )}
              </tr>
            ))}
          </Table>
        ) : (
          <p class="faint">All was freed.</p>
        )}
      </div>
    </div>
  );
}
