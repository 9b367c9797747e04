// What is drawn on the picture at each position of the slider.

const MOST_LABELS = 4;
const KINDS = ["entity", "cluster", "residual", "tile", "window", "focus", "evidence", "look", "backtrack", "expected"];
const LEGEND_WORDS = { look: "shown to the VLM", expected: "expected box" };

const colourOf = (kind) => `var(--${KINDS.includes(kind) ? kind : "other"})`;

class Drawing {
  shapes = [];
  labels = [];
  kinds = new Set();
  boxes = [];

  constructor(search) {
    this.search = search;
  }

  outline(kind, boxes, { heat = 0, faint = false, aside = false } = {}) {
    this.kinds.add(kind);
    if (!aside) this.boxes.push(...boxes);
    const style = `color: ${colourOf(kind)}; --heat: ${heat}`;
    const rectangles = boxes.map((box) => svg("rect", boxAttributes(box)));
    this.shapes.push(svg(faint ? "g.faint" : "g", { "data-kind": kind, style }, rectangles));
  }

  label(kind, box, text) {
    if (!text) return;
    const [width, height] = this.search.picture.size;
    const [late, high] = [box[0] > 0.8 * width, box[1] < 0.06 * height];
    const place = `--x: ${box[late ? 2 : 0]}; --y: ${box[1]}; translate: ${late ? "-100%" : 0} ${high ? 0 : "-100%"}`;
    this.labels.push(html("span", { style: `${place}; background: ${colourOf(kind)}` }, text));
  }

  // Darkens all but `boxes`.
  spotlight(boxes) {
    const whole = boxAttributes(this.search.box);
    const holes = boxes.map((box) => svg("rect", { ...boxAttributes(box), fill: "black" }));
    const mask = svg("mask", { id: "spotlight" }, svg("rect", { ...whole, fill: "white" }), holes);
    this.shapes.push(mask, svg("rect.shade", { ...whole, mask: "url(#spotlight)" }));
  }

  arrow(from, to) {
    const [[x1, y1], [x2, y2]] = [from, to].map((mark) => boxCentre(boxAround(mark.boxes)));
    const [angle, reach] = [Math.atan2(y1 - y2, x1 - x2), Math.hypot(x1 - x2, y1 - y2)];
    const barb = Math.min(reach / 4, this.search.picture.size[0] / 60);
    const [a, b] = [-0.45, 0.45].map((turn) => [x2 + barb * Math.cos(angle + turn), y2 + barb * Math.sin(angle + turn)]);
    this.shapes.push(svg("path.arrow", { d: `M${x1} ${y1}L${x2} ${y2}M${a}L${x2} ${y2}L${b}` }));
  }

  // The better a score the brighter its region; the best few are labelled. Scores of two names are never compared.
  marks(marks, scoreName) {
    const scoreOf = (mark) => (scoreName ? mark.scores?.[scoreName] : bestScore(mark.scores));
    const ranked = marks.toSorted(descending(scoreOf));
    const scores = ranked.map(scoreOf).filter((score) => score !== undefined);
    const [most, least] = [scores[0], scores.at(-1)];
    const crowded = marks.length > 3 * MOST_LABELS;
    for (const [rank, mark] of [...ranked.entries()].reverse()) {
      const score = scoreOf(mark);
      const heat = most > least && score !== undefined && !isEntity(mark) ? ((score - least) / (most - least)) ** 3 : 0;
      const leads = !crowded || (rank < MOST_LABELS && score !== undefined);
      this.outline(kindOf(mark), mark.boxes, { heat, faint: !leads && scores.length > 0 && !isEntity(mark) });
      if (leads) this.label(kindOf(mark), mark.boxes[0], dotted(mark.label, decimal(score)));
    }
  }

  looks(looks, options) {
    const boxes = looks.flatMap((look) => look.shots.slice(-1)).map((shot) => shot.box);
    if (boxes.length) this.outline("look", [...new Set(boxes)], options);
  }

  event(event) {
    const made = event.marks.filter((mark) => !isFocus(mark));
    const moved = event.marks.some(isFocus);
    if (event.focus && String(event.focus.boxes) !== String(this.search.box)) {
      this.spotlight([event.focus, ...made].flatMap((mark) => mark.boxes));
      this.outline("focus", event.focus.boxes);
      if (moved) this.label("focus", event.focus.boxes[0], decimal(bestScore(event.focus.scores)));
    }
    if (event.entities.length && !made.some(isEntity)) {
      this.outline("entity", event.entities.flatMap((mark) => mark.boxes), { faint: true, aside: true });
    }
    this.marks(made, event.scoreName);
    this.looks(event.looks);
    if (event.left && moved) {
      this.outline("backtrack", event.left.boxes);
      this.arrow(event.left, event.focus);
    }
  }

  summary() {
    const { looks, outcome, expected } = this.search;
    const findings = outcome?.findings ?? [];
    if (findings.length) this.spotlight([...findings.map((finding) => finding.box), ...(expected ?? [])]);
    this.looks(looks, { faint: true });
    if (expected?.length) this.outline("expected", expected);
    for (const finding of findings) {
      this.outline("evidence", [finding.box]);
      this.label("evidence", finding.box, numberOf(finding, findings) || finding.target || "evidence");
    }
  }

  get extent() {
    return this.boxes.length ? boxAround(this.boxes) : this.search.box;
  }

  get legend() {
    const key = (kind) => html("i", { style: `background: ${colourOf(kind)}` });
    return [...this.kinds].map((kind) => html("span", {}, key(kind), LEGEND_WORDS[kind] ?? kind));
  }
}
