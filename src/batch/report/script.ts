/** The page's filters. It writes no markup, and nothing of a batch is in it. Without it, the page lists every job. */
export const SCRIPT = `
const [text, status, clear, shown] = ["text", "status", "clear", "shown"].map((id) => document.getElementById(id));
const jobs = [...document.querySelectorAll("#jobs > details")];
const causes = [...document.querySelectorAll("#causes button")];
const contents = new Map();
let cause = "";

function contentOf(job) {
  if (!contents.has(job)) {
    const values = job.querySelectorAll("summary, dd, pre");
    contents.set(job, Array.from(values, (value) => value.textContent).join("\\n").toLowerCase());
  }
  return contents.get(job);
}

function filter() {
  const wanted = text.value.trim().toLowerCase();
  for (const job of jobs)
    job.hidden = !(
      (status.value === "" || job.dataset.status === status.value) &&
      (cause === "" || job.dataset.cause === cause) &&
      (wanted === "" || contentOf(job).includes(wanted))
    );
  for (const button of causes) button.setAttribute("aria-pressed", button.value === cause);
  clear.hidden = !(wanted || status.value || cause);
  const count = jobs.filter((job) => !job.hidden).length;
  shown.value = clear.hidden ? "" : count + " of " + jobs.length + (cause ? ", with the chosen cause" : "");
}

function showOnly(number) {
  [text.value, status.value, cause] = ["", "", number];
  filter();
}

function reveal(hash) {
  const job = jobs.find(({ id }) => "#" + id === hash);
  if (!job) return;
  if (job.hidden) showOnly("");
  job.open = true;
  job.scrollIntoView();
}

text.oninput = status.onchange = filter;
clear.onclick = () => showOnly("");
for (const button of causes)
  button.onclick = () => {
    showOnly(button.value === cause ? "" : button.value);
    text.scrollIntoView();
  };
document.onclick = ({ target }) => reveal(target.closest("a")?.getAttribute("href"));
filter();
reveal(location.hash);
`;
