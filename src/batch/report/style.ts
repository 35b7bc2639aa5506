export const STYLE = `
:root { color-scheme: light dark; --line: #8884; --faint: #8881; --dim: light-dark(#59636e, #9aa4b0); --link: light-dark(#0969da, #6cb6ff); --page: light-dark(#fff, #14171c) }
.completed, ins, progress { color: light-dark(#1a7f37, #4ac26b) }
.failed, del { color: light-dark(#cf222e, #ff7b72) }
.interrupted, .cut { color: light-dark(#8a5c00, #d4a72c) }
.running, a, pre i { color: var(--link) }
.pending, small, thead, dt, h3, .head, output { color: var(--dim) }
body { font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; max-width: 72rem; margin: 2rem auto 4rem; padding: 0 1rem; background: var(--page); overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0 }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem }
h3 { margin: .8rem 0 .2rem; font-weight: 600 }
small, thead, dt, h3, .head, output, .cut, details dl { font-size: .85rem }
b { font-weight: 600 }
a, ins, del { text-decoration: none }
a:hover { text-decoration: underline }
code, pre { font: .82rem/1.5 ui-monospace, Menlo, Consolas, monospace }
input, select, button { font: inherit; color: inherit; padding: .25rem .6rem; border: 1px solid #8887; border-radius: .4rem; background: var(--page) }
button { cursor: pointer; white-space: nowrap }
button:hover, [aria-pressed=true] { border-color: var(--link); color: var(--link) }
dd { margin: 0 }
#totals { display: grid; grid-template-columns: repeat(auto-fit, minmax(6.5rem, 1fr)); gap: .6rem }
#totals div { padding: .5rem .75rem; border: 1px solid var(--line); border-radius: .5rem }
#totals dd { font-size: clamp(1.1rem, 2.5vw, 1.5rem); font-weight: 600 }
.wide { overflow: auto; max-height: 32rem }
table { width: 100%; border-collapse: collapse; white-space: nowrap }
td, th { padding: .35rem .5rem; border-bottom: 1px solid var(--line); text-align: left; font-weight: normal }
thead { position: sticky; top: 0; background: var(--page) }
tbody th { max-width: 16rem; overflow: hidden; text-overflow: ellipsis }
#agents tr > :nth-child(n + 3) { text-align: right }
#comparison b { display: inline-block; min-width: 6.4rem }
progress { appearance: none; width: 5rem; height: .5rem; margin-right: .3rem; border: 0; background: var(--line); vertical-align: .05rem }
::-webkit-progress-bar { background: none }
::-webkit-progress-value { background: currentColor }
::-moz-progress-bar { background: currentColor }
#causes { margin: 0; padding: 0; max-height: 32rem; overflow: auto }
#causes li { display: grid; grid-template-columns: minmax(5.5rem, auto) 1fr; gap: .9rem; align-items: start; padding: .5rem; border-bottom: 1px solid var(--line) }
#causes small { display: block }
#causes a, #causes b { margin-right: .4rem }
search { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; margin-bottom: .5rem }
search input { flex: 1 1 9rem; max-width: 20rem; min-width: 0; scroll-margin-top: 3rem }
.row { display: grid; grid-template-columns: minmax(6rem, 3fr) 7.5rem 7rem 3fr 7.5rem 4.5rem 4.5rem; gap: .75rem; align-items: center; padding: .35rem .5rem; border-bottom: 1px solid var(--line) }
.row > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.row > :nth-child(n + 5) { text-align: right }
.axis { display: flex; justify-content: space-between }
svg { width: 100%; height: .6rem; background: var(--faint) }
rect { fill: currentColor }
details:not([open]) { content-visibility: auto; contain-intrinsic-size: auto 2.2rem }
summary { cursor: pointer; outline-offset: -2px }
summary:hover, [open] > summary { background: var(--faint) }
summary > :first-child::before { content: "▸ "; color: var(--dim) }
[open] > summary > :first-child::before { content: "▾ " }
details > div { padding: 0 1.5rem 1rem; border-bottom: 1px solid var(--line) }
details dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem; margin: .75rem 0 }
pre { margin: 0; padding: .6rem; max-height: 30rem; overflow: auto; white-space: pre-wrap; background: var(--faint); border-radius: .4rem; tab-size: 4 }
pre ins, pre del { display: block; background: color-mix(in srgb, currentColor 9%, transparent) }
pre i { font-style: normal }
.cut { margin: .3rem 0 }
.cut code { user-select: all }
@media (max-width: 56rem) {
  .row { grid-template-columns: 1fr 6.5rem 4.5rem; gap: .5rem }
  .row > :is(:nth-child(2), :nth-child(4), :nth-child(5), :nth-child(6)) { display: none }
  #comparison small { display: block; white-space: normal; overflow-wrap: normal }
  #comparison small span { white-space: nowrap }
  progress { display: none }
  details > div { padding-inline: .5rem }
}
`;
