// A search as the viewer knows it. It grows one event at a time, so a live search and a saved one are the same thing.

const SCORE_ORDER = ["similarity", "confidence", "score"];

// The most considered of a region's scores.
function bestScore(scores = {}) {
  return scores.score ?? scores.confidence ?? scores.similarity ?? Object.values(scores)[0];
}

const byScore = (a, b) => (bestScore(b.scores) ?? -1e9) - (bestScore(a.scores) ?? -1e9);
const isFocus = (mark) => mark.slot === "Focus";
const isEntity = (mark) => mark.kind === "entity";

class Search {
  events = [];
  shots = [];
  looks = [];
  regions = new Map();
  roots = new Map(); // by target
  scoreNames = new Set();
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
    event.regions = event.marks.filter((mark) => mark.id).map((mark) => this.#region(mark, event));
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
    let region = this.regions.get(key(mark.id));
    if (!region) {
      const parent = this.regions.get(key(mark.parent));
      region = { ...mark, key: key(mark.id), parent, scores: {}, children: [], first: event.index };
      this.regions.set(region.key, region);
      if (!this.roots.has(event.target)) this.roots.set(event.target, []);
      (parent?.children ?? this.roots.get(event.target)).push(region);
    }
    Object.assign(region.scores, mark.scores);
    for (const name in mark.scores) this.scoreNames.add(name);
    if (mark.scores && !isFocus(mark)) region.scoredAt = event.index;
    if (isFocus(mark)) region.visited = true;
    if (isFocus(mark) && event.op === "Backtrack") region.resumed = true;
    return region;
  }

  get scoreColumns() {
    return [...new Set([...SCORE_ORDER, ...this.scoreNames])].filter((name) => this.scoreNames.has(name));
  }
}

// What happened in an event, in a few words.
function narrate(event) {
  const made = Map.groupBy(event.marks.filter((mark) => !isFocus(mark)), (mark) => mark.kind);
  const plural = (kind) => ({ entity: "entities", evidence: "evidence boxes" })[kind] ?? `${kind}s`;
  const singular = (kind) => (kind === "evidence" ? "evidence box" : kind);
  const moved = event.marks.some(isFocus) && dimensions(boxSize(boxAround(event.focus.boxes)));
  return dotted(
    event.note,
    [...made].map(([kind, marks]) => count(marks.length, singular(kind), plural(kind))),
    moved && `${event.op === "Backtrack" ? "back to" : "on"} a region of ${moved}`,
    event.looks.length > 0 && count(event.looks.length, "VLM look"),
    duration(event.seconds),
  );
}
