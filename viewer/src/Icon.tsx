const PATHS = {
  chevron: "M4.5 6.5 8 10l3.5-3.5",
  pin: "M6 2.5h4l-.5 4 2 2.5h-7l2-2.5zM8 9v4.5",
  fold: "M5 2.5l3 3 3-3M5 13.5l3-3 3 3M3 8h10",
  fit: "M2 3.5v9M14 3.5v9M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3.5v9l7.5-4.5z",
  theme: "M13 9.5A5.5 5.5 0 0 1 6.5 3 5.5 5.5 0 1 0 13 9.5z",
  help: "M5.75 6a2.25 2.25 0 1 1 3.4 1.9C8.4 8.4 8 8.8 8 9.7M8 12.2v.1",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton({ icon, label, onClick }: { icon: keyof typeof PATHS; label: string; onClick: () => void }) {
  return (
    <button class="plain" title={label} aria-label={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
