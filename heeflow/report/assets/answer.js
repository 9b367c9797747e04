// The answer and its evidence.

const LONG_ANSWER = 60;

const letterOf = (index) => String.fromCharCode(65 + index);

function optionChips({ options, outcome }) {
  const chip = (text, index) =>
    html(outcome?.choice === letterOf(index) ? "li.chosen" : "li", {}, html("b", {}, letterOf(index)), text);
  return options.length > 0 && html("ul.options", {}, options.map(chip));
}

function evidenceCrop(finding, number, onPick) {
  const crop = svg("svg", { viewBox: viewBox(finding.close_up) },
    placedImage(finding.src, finding.patch), svg("rect", boxAttributes(finding.box)));
  const where = `${dimensions(boxSize(finding.box))} at ${finding.box[0]}, ${finding.box[1]}`;
  return html("button.crop", { type: "button", title: `Show on the picture: ${where}`, onclick: () => onPick(finding.box) },
    crop, html("b", {}, dotted(number, finding.target || "evidence")),
    html("span", {}, dotted(decimal(finding.score), number ? dimensions(boxSize(finding.box)) : where)));
}

function answerPanel(search, onPick) {
  const { outcome } = search;
  const question = html("h1", { dir: "auto" }, search.question);
  if (!outcome) {
    const state = search.stopped ? html("p.answer.waiting", {}, "Stopped") : html("p.answer.waiting.pulse", {}, "Searching…");
    return html("div.words", {}, question, state, optionChips(search));
  }
  const text = search.options[outcome.choice?.charCodeAt(0) - 65] ?? outcome.answer;
  const verdict = outcome.confident ? html("span.badge.good", {}, "Confident") : html("span.badge.doubt", {}, "No convincing evidence");
  return [
    html("div.words", {},
      question,
      html("div.verdict", {}, html(text.length > LONG_ANSWER ? "p.answer.long" : "p.answer", { dir: "auto" }, text || "No reply"), verdict),
      optionChips(search),
      outcome.notes.map((note) => html("p.note", {}, note)),
      html("div.figures", {},
        figure(decimal(outcome.score), "score"),
        figure(duration(outcome.seconds), "in all"),
        figure(search.regions.size, search.regions.size === 1 ? "region" : "regions"),
        figure(search.looks.length, search.looks.length === 1 ? "VLM look" : "VLM looks"))),
    html("div.evidence", { "data-count": outcome.findings.length },
      outcome.findings.map((finding) => evidenceCrop(finding, numberOf(finding, outcome.findings), onPick))),
  ];
}
