// The graph's diagram, with the current node lit.

const LARGEST_CAPTIONED = [520, 1100];
const LARGEST_NAME = 26;

class Diagram {
  element = html("div.diagram");

  constructor(text) {
    if (!text) return;
    const drawn = new DOMParser().parseFromString(text, "text/html").querySelector("svg");
    const size = ["width", "height"].map((side) => Number(drawn.getAttribute(side)));
    this.element.style.setProperty("--height", `${size[1]}px`);
    this.element.append(drawn);
    if (size.some((side, axis) => side > LARGEST_CAPTIONED[axis])) this.#nodes.forEach((node) => this.#nameOnly(node));
  }

  get #nodes() {
    return this.element.querySelectorAll("[data-node]");
  }

  // A large graph is shown small, so each name takes its whole box and the caption becomes a tooltip.
  #nameOnly(node) {
    const [box, name, caption] = node.children;
    name.style.fontSize = `${Math.min(LARGEST_NAME, (1.5 * box.getAttribute("width")) / name.textContent.length)}px`;
    name.setAttribute("y", box.getAttribute("height") / 2);
    name.setAttribute("dominant-baseline", "central");
    caption.replaceWith(svg("title", {}, caption.textContent));
  }

  light(active, visited) {
    for (const node of this.#nodes) {
      node.classList.toggle("visited", visited.has(node.dataset.node));
      node.classList.toggle("active", node.dataset.node === active);
    }
    reveal(this.element, this.element.querySelector(".active"));
  }
}
