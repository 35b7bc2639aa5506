import { html } from "./report/html.ts";

export const STYLE = html`<style>
:root { color-scheme: light dark; --line: #8884; --faint: #8881; --dim: light-dark(#5b6470, #9aa4b0); --tone: var(--dim) }
.completed, .added { --tone: light-dark(#1a7f37, #4ac26b) }
.failed, .removed { --tone: light-dark(#cf222e, #ff7b72) }
.interrupted { --tone: light-dark(#9a6700, #d4a72c) }
.running, .hunk { --tone: light-dark(#0969da, #6cb6ff) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem }
small, th, dt { color: var(--dim); font-size: .85rem; font-weight: normal }
dl { display: flex; flex-wrap: wrap; gap: .75rem }
dl div { flex: 1 1 7rem; padding: .6rem .9rem; border: 1px solid var(--line); border-radius: .5rem }
dd { margin: 0; font-size: 1.5rem; font-weight: 600 }
.tone { color: var(--tone) }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: .3rem .5rem; border-bottom: 1px solid var(--line); text-align: right }
td:first-child, th:first-child { text-align: left }
.row { display: grid; grid-template-columns: minmax(6rem, 2fr) 6rem 5.5rem 3fr 4.5rem 4.5rem; gap: .75rem; align-items: center; padding: .3rem .5rem; border-bottom: 1px solid var(--line); font-variant-numeric: tabular-nums }
.row > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.row > :nth-child(n + 5) { text-align: right }
summary { cursor: pointer }
summary:hover, [open] > summary { background: var(--faint) }
summary > :first-child::before { content: "▸ "; color: var(--dim) }
[open] > summary > :first-child::before { content: "▾ " }
.axis { display: flex; justify-content: space-between }
.track { position: relative; height: .7rem; background: var(--faint) }
.track i { position: absolute; height: 100%; min-width: 2px; background: var(--tone) }
details > div { padding: .25rem 1.5rem 1rem; border-bottom: 1px solid var(--line) }
pre { font-size: .85rem; margin: .2rem 0 .6rem; padding: .6rem; max-height: 30rem; overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere; background: var(--faint); border-radius: .4rem }
@media (max-width: 44rem) { .row { grid-template-columns: 1fr 5.5rem 4.5rem } .row > :is(:nth-child(2), :nth-child(4), :nth-child(5)) { display: none } }
</style>`;
