import { useMemo, useState } from "preact/hooks";
import type { CallNode } from "../api";
import { paintOf, paintOfName } from "../colors";
import { count, duration, moment, percent, size } from "../format";
import { Name } from "../Name";
import { culledFrom, trackName } from "../names";
import { find, showCode } from "../navigate";
import { useQuery, useScope } from "../query";
import { siteOf, useChoice, useStore } from "../store";
import { type Hover, hoverOf, Tip } from "../timeline/surface";
import { whereIs } from "./code";
import { Choice, InsideChoice, Nothing, Omissions, Pending, useInside } from "./parts";
import { Scroll } from "./scrolling";

const ROW_HEIGHT = 19;
const NARROWEST = 0.001;

/** What the heap's graphs weigh, in the server's order. */
const MEASURES = ["Peak", "Live", "Allocated", "Short-lived"];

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
  const [wantsSamples, setSampled] = useChoice(
    "flame.samples",
    trace?.has.samples === true && trace.zones === 0,
    "flame.focus",
  );
  const hasHeap = trace?.has.memory === true && trace.has.stacks;
  // 0 is time, and the others count the measures from 1.
  const [weight, setWeight] = useChoice(
    "flame.heap",
    Number(hasHeap && trace.zones === 0 && !trace.has.samples),
    "flame.focus",
  );
  const ofHeap = hasHeap && weight > 0;
  const sampled = wantsSamples && !ofHeap;
  const amount = ofHeap ? size : duration;
  const inside = useInside("flame");
  const root = thread ? trackName(thread) : "All threads";
  const [up, setUp] = useChoice("flame.up", false, "flame.focus");
  const [focus, setFocus] = useChoice("flame.focus", "");
  const [hover, setHover] = useState<Hover | null>(null);
  const query = useQuery(ofHeap ? "memoryTree" : sampled ? "sampleTree" : "tree", {
    ...useScope(),
    ...(sampled && inside.scope),
    ...(ofHeap && { measure: weight - 1 }),
    up: Number(up),
  });
  const tree = query.answer;
  const boxes = useMemo(
    () => (tree ? boxesOf(tree.nodes, focus ? focus.split(",").map(Number) : []) : []),
    [tree, focus],
  );
  if (!tree) return <Pending query={query} />;
  const whole = tree.nodes[0].total;
  const functionOf = (node: CallNode) => tree.functions?.at(node.site - 1);
  const nameOf = ({ node, path }: Box) => (path.length ? (functionOf(node)?.name ?? siteOf(node.site).name) : root);
  const culledOf = ({ node, path }: Box) => (path.length && !tree.functions ? culledFrom(node.site) : undefined);
  const paintOfBox = (box: Box) => (tree.functions ? paintOfName(nameOf(box)) : paintOf(box.node.site));
  const describe = (box: Box) => {
    const { node, path } = box;
    const code = path.length ? functionOf(node) : undefined;
    const facts: [string, string][] = [
      [ofHeap ? "Bytes" : "Time", `${amount(node.total)}, ${percent(node.total, whole)}`],
    ];
    if (path.length && !up) facts.push(["Self", amount(node.self)]);
    if (path.length) facts.push([ofHeap ? "Blocks" : code ? "Samples" : "Count", count(node.count)]);
    const culled = culledOf(box);
    if (culled !== undefined) facts.push(["Culled from", moment(culled, 1e3)]);
    if (code) facts.push(["Source", whereIs(code)]);
    return { title: nameOf(box), facts };
  };
  return (
    <>
      <div class="tools">
        {hasHeap && (
          <Choice
            options={["Time", ...MEASURES].map((title, i): [number, string] => [i, title])}
            value={weight}
            set={setWeight}
          />
        )}
        {trace?.has.samples && !ofHeap && (
          <Choice
            options={[
              [false, "Zones"],
              [true, "Samples"],
            ]}
            value={sampled}
            set={setSampled}
          />
        )}
        <Choice
          options={[
            [false, "Top-down"],
            [true, "Bottom-up"],
          ]}
          value={up}
          set={setUp}
        />
        {sampled && <InsideChoice inside={inside} />}
        <span class="detail">
          {up ? `Self ${ofHeap ? "bytes" : "time"}, with callers below. ` : ""}
          Click to focus, double-click {sampled || ofHeap ? "for the source" : "to find"}.
        </span>
        {tree.cutAt !== null && (
          <span class="caveat">
            Too many zones: this ends at {moment(tree.cutAt, 1e6)}. Select a range to see another part.
          </span>
        )}
      </div>
      {whole ? (
        <Scroll id="flame.top" busy={query.stale}>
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
                  onClick={() => setFocus(path.join())}
                  onDblClick={() => {
                    const code = functionOf(node);
                    if (path.length && code) showCode(code.name, siteOf(code.module).name);
                    else if (path.length) find(node.site);
                  }}
                  onPointerMove={(event) => setHover(hoverOf(describe(box), event))}
                >
                  {width > 0.02 && (
                    <>
                      <span>
                        <Name>{nameOf(box)}</Name>
                      </span>{" "}
                      <span>
                        {amount(node.total)}
                        {culledOf(box) !== undefined && ", culled"}
                      </span>
                    </>
                  )}
                </button>
              );
            })}
          </div>
        </Scroll>
      ) : (
        <Nothing what={ofHeap ? "such block" : sampled ? "sample" : "zone"} />
      )}
      <Omissions of={tree.omissions} />
      <Tip hover={hover} />
    </>
  );
}
