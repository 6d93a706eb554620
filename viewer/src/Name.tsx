import { landmarksOf } from "./names";

const ALWAYS_FITS_CHARS = 18;

/** A name that gives up what it shares with others first, as its room shrinks. It shows whole on hover. */
export function Name({ children: name }: { children: string }) {
  if (name.length <= ALWAYS_FITS_CHARS) return <>{name}</>;
  const [first, second] = landmarksOf(name);
  if (second === 0) return <span title={name}>{name}</span>;
  // A short part stays whole, unless it is the last and there is no room even for it.
  const part = (kind: string, text: string, least: number) => {
    const style = text.length > least + 3 ? { minWidth: `${least}ch` } : kind === "end" ? {} : { flexShrink: 0 };
    return (
      text && (
        <span class={kind} style={style}>
          {text}
        </span>
      )
    );
  };
  return (
    <span class="long" title={name}>
      {part("start", name.slice(0, first), 3)}
      {part("middle", name.slice(first, second), 9)}
      {part("end", name.slice(second), 7)}
    </span>
  );
}
