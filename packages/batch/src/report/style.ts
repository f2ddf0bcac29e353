import { markup } from "./markup.ts";

export const STYLE = markup`
:root { color-scheme: light dark; --page: #f7f7f5; --card: #fff; --ink: #1c1d21; --soft: #62666e; --line: #e2e2de;
  --good: #18794e; --bad: #c42b2b; --wait: #8a6100; }
@media (prefers-color-scheme: dark) { :root { --page: #131417; --card: #1b1d21; --ink: #e8e8e6; --soft: #9b9fa8;
  --line: #2d3036; --good: #56c48c; --bad: #ff8078; --wait: #e0b04b; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 2.5rem 1.25rem; max-width: 72rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
h1 { margin: 0; font-size: 1.6rem; overflow-wrap: anywhere; }
h1 span { margin-left: .5rem; font-size: 1rem; }
h2 { margin: 2rem 0 .6rem; font-size: 1.05rem; }
h3 { margin: 1rem 0 .25rem; font-size: .8rem; color: var(--soft); }
p { margin: .25rem 0; overflow-wrap: anywhere; }
a { color: inherit; }
.soft, dt, th { color: var(--soft); }
.succeeded, .added { color: var(--good); }
.failed, .removed { color: var(--bad); }
.waiting, .running, .blocked { color: var(--wait); }
.bar { display: flex; gap: 2px; height: .5rem; margin: 1.25rem 0; border-radius: .25rem; overflow: hidden; }
.bar i { background: currentColor; }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(8rem, 1fr)); gap: .75rem; margin: 0; }
dl div, .card { background: var(--card); border: 1px solid var(--line); border-radius: .5rem; }
dl div { padding: .6rem .9rem; }
dt, th { font-size: .8rem; font-weight: 500; }
dd { margin: 0; font-size: 1.35rem; font-weight: 600; }
.card { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .5rem .9rem; text-align: right; }
th:first-child, td:first-child { text-align: left; }
td, details + details { border-top: 1px solid var(--line); }
input { margin: 0 .35rem .8rem 0; }
label { margin-right: 1rem; }
#problems:checked ~ .card details[data-ok] { display: none; }
details { content-visibility: auto; contain-intrinsic-size: auto 2.5rem; }
summary { display: grid; grid-template-columns: 7.5rem minmax(6rem, 1fr) 1.6fr 7.5rem 4.5rem 4.5rem; gap: .9rem;
  padding: .5rem .9rem; cursor: pointer; outline-offset: -2px; }
summary:hover { background: var(--page); }
summary > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
summary > :nth-child(n + 4) { text-align: right; }
details > div { padding: 0 .9rem 1rem; }
pre { margin: 0; padding: .6rem .8rem; max-height: 30rem; overflow: auto; background: var(--page); border-radius: .35rem;
  font: .82rem/1.45 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
body > pre { margin-top: 1rem; background: var(--card); border: 1px solid var(--bad); }
@media (max-width: 46rem) { summary { grid-template-columns: 7rem 1fr; } summary > :nth-child(n + 3) { display: none; } }
`;
