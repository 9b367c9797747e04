// The report of a run: its summary, its questions and, one at a time, their searches.

const PAGE_ROWS = 100;
const TONES = { right: "good", wrong: "bad", failed: "doubt", answered: "neutral" };

function verdictOf({ error, correct }) {
  if (error) return "failed";
  return correct === null ? "answered" : correct ? "right" : "wrong";
}

const questions = pageData.rows.map((values, index) => {
  const row = Object.fromEntries(pageData.columns.map((column, place) => [column, values[place]]));
  return { ...row, index, verdict: verdictOf(row) };
});
const filter = { verdict: "all", page: 0 };
let listed = questions;

const verdictBadge = ({ verdict }) => html(`span.badge.${TONES[verdict]}`, {}, verdict);

function showSummary({ name, summary }) {
  const scored = typeof summary.accuracy === "number";
  const interval = summary.accuracy_interval?.map((end) => percent(end, 1)).join(" to ");
  describePage(...setupWords({ name: summary.graph, preset: summary.preset }), summary.data);
  fill(byId("totals"),
    html("h1", {}, name),
    html("p.answer", {}, scored ? `${percent(summary.accuracy, 1)} right` : count(summary.questions, "question")),
    html("div.figures", {},
      scored && figure(`${summary.correct} of ${summary.questions}`, "questions"),
      interval && figure(interval, "95% interval"),
      figure(summary.failed, "failed"),
      figure(duration(summary.seconds_per_question ?? 0), "a question")));
  const groups = Map.groupBy(questions.filter((row) => row.category), (row) => row.category);
  const bar = ([category, accuracy]) => html("div.bar", {},
    html("span", {}, html("b", {}, category), html("small", {}, groups.get(category)?.length)),
    meter(accuracy), html("span", {}, percent(accuracy ?? 0)));
  const bars = scored ? Object.entries(summary.by_category ?? {}).map(bar) : [];
  fill(byId("categories"), html("h2", {}, "By category"), html("div", {}, bars)).hidden = !bars.length;
  const choices = [...groups.keys()].sort().map((category) => html("option", { value: category }, category));
  fill(byId("category"), html("option", { value: "" }, "All categories"), choices).hidden = !choices.length;
}

function questionRow(row) {
  const reply = row.error ?? [row.answer, row.verdict === "wrong" && row.expected && html("small", {}, `expected ${row.expected}`)];
  return html("a.question", { href: `#${row.index + 1}` },
    verdictBadge(row),
    html("span", { dir: "auto" }, row.question, html("small", {}, dotted(`${row.id}`, row.category))),
    html("span", { dir: "auto" }, reply),
    html("small", {}, row.seconds !== null && duration(row.seconds)));
}

function showQuestions(change = {}) {
  Object.assign(filter, { page: 0 }, change);
  const [category, words] = [byId("category").value, byId("words").value.trim().toLowerCase()];
  const matching = questions.filter((row) =>
    (!category || row.category === category) && `${row.id} ${row.question} ${row.answer}`.toLowerCase().includes(words));
  const groups = { all: matching, ...Object.groupBy(matching, (row) => row.verdict) };
  const verdicts = ["all", ...Object.keys(TONES).filter((verdict) => questions.some((row) => row.verdict === verdict))];
  fill(byId("verdicts"), verdicts.map((verdict) =>
    html("button", { type: "button", "aria-pressed": `${verdict === filter.verdict}`, onclick: () => showQuestions({ verdict }) },
      verdict, html("small", {}, groups[verdict]?.length ?? 0))));
  listed = groups[filter.verdict] ?? [];
  const first = filter.page * PAGE_ROWS;
  const page = listed.slice(first, first + PAGE_ROWS);
  fill(byId("questions"), page.length ? page.map(questionRow) : html("p.empty", {}, "No question matches."));
  const turn = (label, by, possible) =>
    html("button.plain", { type: "button", disabled: !possible, onclick: () => showQuestions({ page: filter.page + by }) }, label);
  fill(byId("pager"), `${first + 1} to ${first + page.length} of ${listed.length}`,
    turn("Previous", -1, first > 0), turn("Next", 1, first + PAGE_ROWS < listed.length)).hidden = listed.length <= PAGE_ROWS;
}

async function loadSearch(src) {
  const script = html("script", { src });
  await new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
  script.remove();
  const bytes = Uint8Array.from(atob(script.packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const openedRow = () => questions[Number(location.hash.slice(1)) - 1];

async function showOpened() {
  const row = openedRow();
  byId("overview").hidden = Boolean(row);
  byId("detail").hidden = !row;
  if (!row) return;
  const neighbour = (label, by) => {
    const other = listed[listed.indexOf(row) + by];
    return html("button.plain", { type: "button", disabled: !other, onclick: () => (location.hash = other.index + 1) }, label);
  };
  fill(byId("steps"), html("a.plain", { href: "#questions" }, "All questions"),
    html("span", {}, verdictBadge(row), dotted(`${row.id}`, row.category, row.expected && `expected ${row.expected}`)),
    neighbour("Previous", -1), neighbour("Next", 1));
  scrollTo(0, 0);
  const search = row.script && (await loadSearch(row.script).catch(() => null));
  if (row !== openedRow()) return;
  if (search) {
    // Questions that differ only in the order of their options share one search.
    const outcome = { ...search.outcome, answer: row.answer, choice: row.choice };
    return new Viewer(byId("viewer"), { ...search, outcome, options: row.options ?? [], expected: row.boxes });
  }
  const problem = row.error ?? "This search is missing. Keep the searches folder beside this page.";
  fill(byId("viewer"), html("div.words", {}, html("h1", {}, row.question), html("p.problem", {}, problem)));
}

showSummary(pageData);
showQuestions();
showOpened();
for (const id of ["category", "words"]) byId(id).addEventListener("input", () => showQuestions());
addEventListener("hashchange", showOpened);
