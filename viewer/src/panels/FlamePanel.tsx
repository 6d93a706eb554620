import { useMemo, useState } from "preact/hooks";
import type { CallNode } from "../api";
import { paintOf, paintOfName } from "../colors";
import { count, duration, moment, percent } from "../format";
import { useQuery, useScope } from "../query";
import { siteOf, trackName, update, useStore } from "../store";
import { type Hover, hoverOf, Tip } from "../timeline/surface";
import { whereIs } from "./code";
import { Choice, Empty, InsideChoice, Omissions, Pending, useInside } from "./parts";

const ROW_HEIGHT = 19;
const NARROWEST = 0.001;

/** `path` is the sites from the root, which names a box whatever the tree's numbering. */
interface Box {
  node: CallNode;
  path: number[];
  left: number;
  width: number;
}

function boxesOf(nodes: CallNode[], focus: number[]): Box[] {
  const children = nodes.map((): number[] => []);
  nodes.forEach((node, i) => {
    if (i > 0) children[node.parent].push(i);
  });
  const boxes = [{ index: 0, node: nodes[0], path: [] as number[], left: 0, width: 1 }];
  for (const { index, node, path, left, width } of boxes) {
    const focused =
      width === 1 ? children[index].find((child) => nodes[child].site === focus.at(path.length)) : undefined;
    const shown = focused ? [focused] : children[index].sort((a, b) => nodes[b].total - nodes[a].total);
    let x = left;
    for (const child of shown) {
      const share = focused ? 1 : (width * nodes[child].total) / node.total;
      if (share >= NARROWEST)
        boxes.push({ index: child, node: nodes[child], path: [...path, nodes[child].site], left: x, width: share });
      x += share;
    }
  }
  return boxes;
}

export function FlamePanel() {
  const { thread, trace } = useStore("dark", "thread", "trace");
  const [sampled, setSampled] = useState(trace?.has.samples === true && trace.zones === 0);
  const inside = useInside();
  const root = thread ? trackName(thread) : "All threads";
  const [up, setUp] = useState(false);
  const [focus, setFocus] = useState<number[]>([]);
  const [hover, setHover] = useState<Hover | null>(null);
  const query = useQuery(sampled ? "sampleTree" : "tree", {
    ...useScope(),
    ...(sampled && inside.scope),
    up: Number(up),
  });
  const tree = query.answer;
  const boxes = useMemo(() => (tree ? boxesOf(tree.nodes, focus) : []), [tree, focus]);
  if (!tree) return <Pending query={query} />;
  const whole = tree.nodes[0].total;
  const functionOf = (node: CallNode) => tree.functions?.at(node.site - 1);
  const nameOf = ({ node, path }: Box) => (path.length ? (functionOf(node)?.name ?? siteOf(node.site).name) : root);
  const paintOfBox = (box: Box) => (tree.functions ? paintOfName(nameOf(box)) : paintOf(box.node.site));
  const describe = (box: Box) => {
    const { node, path } = box;
    const code = path.length ? functionOf(node) : undefined;
    const facts: [string, string][] = [["Time", `${duration(node.total)}, ${percent(node.total, whole)}`]];
    if (path.length && !up) facts.push(["Self", duration(node.self)]);
    if (path.length) facts.push([code ? "Samples" : "Count", count(node.count)]);
    if (code) facts.push(["Source", whereIs(code)]);
    return { title: nameOf(box), facts };
  };
  return (
    <>
      <div class="tools">
        {trace?.has.samples && (
          <Choice
            options={[
              [false, "Zones"],
              [true, "Samples"],
            ]}
            value={sampled}
            set={(each) => {
              setSampled(each);
              setFocus([]);
            }}
          />
        )}
        <Choice
          options={[
            [false, "Top-down"],
            [true, "Bottom-up"],
          ]}
          value={up}
          set={(each) => {
            setUp(each);
            setFocus([]);
          }}
        />
        {sampled && <InsideChoice inside={inside} />}
        <span class="detail">
          {up ? "Self time, with callers below. " : ""}Click to focus{sampled ? "" : ", double-click to find"}.
        </span>
        {tree.cutAt !== null && (
          <span class="caveat">
            Too many zones: this ends at {moment(tree.cutAt, 1e6)}. Select a range to see another part.
          </span>
        )}
      </div>
      {whole ? (
        <div class="scroll" aria-busy={query.stale}>
          <div
            class="boxes"
            style={{ height: `${(boxes[boxes.length - 1].path.length + 1) * ROW_HEIGHT}px` }}
            onPointerLeave={() => setHover(null)}
          >
            {boxes.map((box) => {
              const { node, path, left, width } = box;
              const paint = path.length ? { background: paintOfBox(box).fill, color: paintOfBox(box).ink } : {};
              return (
                <button
                  key={path.join()}
                  style={{
                    ...paint,
                    left: `${100 * left}%`,
                    width: `${100 * width}%`,
                    top: `${path.length * ROW_HEIGHT}px`,
                  }}
                  onClick={() => setFocus(path)}
                  onDblClick={() => {
                    if (path.length && !tree.functions) update({ found: node.site, panel: "find" });
                  }}
                  onPointerMove={(event) => setHover(hoverOf(describe(box), event))}
                >
                  {width > 0.02 && (
                    <>
                      <span>{nameOf(box)}</span> <span>{duration(node.total)}</span>
                    </>
                  )}
                </button>
              );
            })}
          </div>
        </div>
      ) : (
        <Empty>No {sampled ? "sample" : "zone"} lies in this range. Select a wider one.</Empty>
      )}
      <Omissions of={tree.omissions} />
      <Tip hover={hover} />
    </>
  );
}
