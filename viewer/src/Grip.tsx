/** An edge to drag. `move` is given the pointer's new place across the window, or with `down`, down it. */
export function Grip({ label, down, move }: { label: string; down?: boolean; move: (to: number) => void }) {
  const steps: Partial<Record<string, number>> = down
    ? { ArrowUp: -20, ArrowDown: 20 }
    : { ArrowLeft: -20, ArrowRight: 20 };
  return (
    <div
      class="grip"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={down ? "horizontal" : "vertical"}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId)) move(down ? event.clientY : event.clientX);
      }}
      onKeyDown={(event) => {
        const [step, box] = [steps[event.key], event.currentTarget.getBoundingClientRect()];
        if (!step) return;
        event.stopPropagation();
        move((down ? box.top : box.right) + step);
      }}
    />
  );
}
