// What the VLM saw, what it was asked and what it said.

const CHOICES_SHOWN = 2;

function replyOf({ output }, most = Infinity) {
  if (typeof output === "string" || !output) return html("q", { dir: "auto" }, output ?? "");
  const given = Object.entries(output);
  const choices = given.length > most ? given.toSorted((a, b) => b[1] - a[1]).slice(0, most) : given;
  return html("span.choices", {}, choices.map(([word, share]) => [html("b", {}, word), meter(share), html("span", {}, percent(share))]));
}

class Looks {
  #cards = [];

  constructor(search, onPick) {
    Object.assign(this, { search, onPick });
    this.element = html("div.gallery", {}, html("p.empty", {}, "The VLM has not been asked anything."));
  }

  render() {
    for (const look of this.search.looks.slice(this.#cards.length)) {
      if (!this.#cards.length) fill(this.element);
      const pictures = look.shots.map((shot) => html("img", { src: shot.src, alt: "" }));
      const card = html("button.look", { type: "button", onclick: () => this.#open(look) },
        html("span.shots", {}, pictures.length ? pictures : html("small", {}, "text only")),
        html("small", {}, dotted(look.event.node, look.event.target, look.cached && "cached")),
        html("span.prompt", { dir: "auto" }, look.text),
        replyOf(look, CHOICES_SHOWN));
      this.#cards.push(card);
      this.element.append(card);
    }
  }

  highlight(event) {
    this.#cards.forEach((card, index) => card.classList.toggle("active", this.search.looks[index].event === event));
    reveal(this.element, this.element.querySelector(".active"));
  }

  #open(look) {
    const shown = (shot) => html("figure", {},
      html("img", { src: shot.src, alt: "What the VLM saw", width: shot.size[0], style: `aspect-ratio: ${shot.size.join("/")}` }),
      html("figcaption", {}, dotted(
        `${dimensions(boxSize(shot.box))} at ${shot.box[0]}, ${shot.box[1]}`,
        `seen at ${dimensions(shot.size)}`,
        shot.kept[0] < shot.size[0] && `kept here at ${dimensions(shot.kept)}`)));
    const locate = () => {
      dialog.close();
      this.onPick(look);
    };
    const dialog = html("dialog", { onclose: () => dialog.remove(), onclick: ({ target }) => target === dialog && dialog.close() },
      html("div.sheet", {},
        html("header", {}, html("h2", {}, dotted(look.event.node, look.event.target)), iconButton("close", "Close", () => dialog.close())),
        html("div.seen", {}, look.shots.map(shown)),
        html("h3", {}, "Prompt"), html("pre", { dir: "auto" }, look.text),
        html("h3", {}, "Reply"), replyOf(look),
        html("button.plain", { type: "button", onclick: locate }, "Show this step on the picture")));
    document.body.append(dialog);
    dialog.showModal();
  }
}
