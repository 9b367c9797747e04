// A search as the viewer knows it. It grows one event at a time, so a live search and a saved one are the same thing.

// The most considered of a region's scores: the one that decides, or else the latest.
const bestScore = (scores = {}) => scores.score ?? Object.values(scores).at(-1);

const descending = (read) => (a, b) => (read(b) ?? -1e9) - (read(a) ?? -1e9);
const byScore = descending((region) => bestScore(region.scores));
const isFocus = (mark) => mark.slot === "Focus";
const isEntity = (mark) => mark.kind === "entity" && !mark.id;
const isEvidence = (mark) => mark.slot === "Evidence";
const kindOf = (mark) => (isEvidence(mark) ? "evidence" : mark.kind);

class Search {
  events = [];
  shots = [];
  looks = [];
  regions = new Map();
  roots = new Map(); // by target
  scoreRanges = new Map(); // by name: 0 to 1, or wider if the scores are
  standing = new Map(); // by target: the focus and entities that later events build on

  constructor({ picture, question, options, setup, events = [], outcome = null }) {
    Object.assign(this, { picture, question, options, setup, outcome });
    this.box = [0, 0, ...picture.size];
    for (const event of events) this.add(event);
  }

  add(event) {
    event.index = this.events.push(event) - 1;
    event.marks = event.marks.filter((mark) => mark.boxes);
    this.#carryOver(event);
    const marks = event.marks.filter((mark) => mark.id);
    for (const mark of marks) mark.region = this.#region(mark, event);
    // A scorer hands on every candidate, but its step is about those that it scored.
    event.scored = marks.filter((mark) => mark.fresh.length);
    event.regions = (event.scored.length ? event.scored : marks).map((mark) => mark.region);
    const names = new Set(event.scored.flatMap((mark) => mark.fresh));
    event.scoreName = names.has("score") ? "score" : [...names].at(-1);
    for (const look of event.looks) {
      look.shots = look.shots.map((shot) => (this.shots[shot.number] ??= shot));
      look.event = event;
      this.looks.push(look);
    }
  }

  #carryOver(event) {
    const before = this.standing.get(event.target) ?? { focus: null, entities: [] };
    const focus = event.marks.findLast(isFocus) ?? before.focus;
    const found = event.marks.filter(isEntity);
    const entities = found.length || focus?.id !== before.focus?.id ? found : before.entities;
    this.standing.set(event.target, { focus, entities });
    Object.assign(event, { focus, entities, left: event.op === "Backtrack" ? before.focus : null });
  }

  // Sub-searches score the same regions for different targets, so each has a tree of its own.
  #region(mark, event) {
    const key = (id) => JSON.stringify([event.target, id]);
    // Evidence that is collected from a sub-search is labelled with its target.
    const collected = isEvidence(mark) && this.regions.get(JSON.stringify([mark.label, mark.id]));
    let region = collected || this.regions.get(key(mark.id));
    if (!region) {
      const parent = this.regions.get(key(mark.parent));
      region = { ...mark, key: key(mark.id), target: event.target, parent, scores: {}, children: [], first: event.index };
      this.regions.set(region.key, region);
      if (!this.roots.has(event.target)) this.roots.set(event.target, []);
      (parent?.children ?? this.roots.get(event.target)).push(region);
    }
    mark.fresh = Object.keys(mark.scores ?? {}).filter((name) => region.scores[name] !== mark.scores[name]);
    Object.assign(region.scores, mark.scores);
    for (const [name, score] of Object.entries(mark.scores ?? {})) {
      const [least, most] = this.scoreRanges.get(name) ?? [0, 1];
      this.scoreRanges.set(name, [Math.min(least, score), Math.max(most, score)]);
    }
    if (mark.fresh.length) region.scoredAt = event.index;
    if (mark.fresh.length && event.looks.length) region.shownToVlm = true;
    if (isFocus(mark)) region.visited = true;
    if (isFocus(mark) && event.op === "Backtrack") region.resumed = true;
    return region;
  }

  get scoreColumns() {
    return [...this.scoreRanges.keys()].toSorted((a, b) => (a === "score") - (b === "score"));
  }

  shareOf(name, score) {
    const [least, most] = this.scoreRanges.get(name);
    return (score - least) / (most - least);
  }

  isFinding({ boxes, target }) {
    const box = String(boxAround(boxes));
    return Boolean(this.outcome?.findings.some((found) => String(found.box) === box && (!target || target === found.target)));
  }
}

// Counted instances share one target, so they are numbered.
function numberOf(finding, findings) {
  const alike = findings.filter(({ target }) => target === finding.target);
  return alike.length > 1 && `${alike.indexOf(finding) + 1}`;
}

// What happened in an event, in a few words.
function narrate(event) {
  const made = Map.groupBy(event.scored.length ? event.scored : event.marks.filter((mark) => !isFocus(mark)), kindOf);
  const plural = (kind) => ({ entity: "entities", evidence: "evidence boxes" })[kind] ?? `${kind}s`;
  const singular = (kind) => (kind === "evidence" ? "evidence box" : kind);
  const things = [...made].map(([kind, marks]) => count(marks.length, singular(kind), plural(kind))).join(", ");
  const moved = event.marks.some(isFocus) && dimensions(boxSize(boxAround(event.focus.boxes)));
  return dotted(
    event.note,
    event.scoreName ? `${event.scoreName} of ${things}` : things,
    moved && `${event.op === "Backtrack" ? "back to" : "on"} a region of ${moved}`,
    event.looks.length > 0 && count(event.looks.length, "VLM look"),
    duration(event.seconds),
  );
}
