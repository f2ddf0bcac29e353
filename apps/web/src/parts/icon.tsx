const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2Z";

const PATHS = {
  check: "m3.5 8.5 3 3 6-7",
  close: "m4 4 8 8M12 4l-8 8",
  left: "m10 4-4 4 4 4",
  right: "m6 4 4 4-4 4",
  send: "M8 13V3M3.5 7.5 8 3l4.5 4.5",
  play: "M5 3.2v9.6L12.5 8Z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  back: "M4 3.5v9M12 3.8v8.4L6 8Z",
  forward: "M12 3.5v9M4 3.8v8.4L10 8Z",
  stop: "M4.5 4.5h7v7h-7Z",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3",
  zoom: "M9.5 3H13v3.5M13 3 9.2 6.8M6.5 13H3V9.5M3 13l3.8-3.8",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM10.5 10.5l3 3",
  image: "M2.5 3h11v10h-11ZM2.5 11l3.5-3.5 3 3L10.5 9l3 3M10.5 6h.01",
  download: "M8 2.5V10M5 7.2l3 3 3-3M3 13h10",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  fork: "M5 13.5v-11M5 10c0-3 6-1.5 6-5.5V2.5",
  undo: "M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  theme: `${RING}M8 2v12M8 5h5M8 8h6M8 11h5`,
  settings: "M2.5 5H9M12 5h1.5M2.5 11H4M7 11h6.5M10.5 3.5v3M5.5 9.5v3",
  pending: RING,
  running: "M8 2a6 6 0 1 1-6 6",
  completed: `${RING}M5.5 8.2l1.8 1.8 3.2-3.8`,
  failed: `${RING}M6 6l4 4M10 6l-4 4`,
  blocked: `${RING}M8 5v3.5M8 11h.01`,
  stopped: `${RING}M6.5 6v4M9.5 6v4`,
  waiting: `${RING}M8 5v3l2 1.5`,
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg className={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden>
    <path d={PATHS[name]} />
  </svg>
);
