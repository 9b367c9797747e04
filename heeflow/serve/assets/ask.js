// The live page: choose an image, ask, and watch the search arrive.

const SEARCHES_KEPT = 12;

let key = "";
let setup = {};
let upload = null; // { image, picture, resend }
let running = null;
let searches = [];

async function call(path, options = {}) {
  const response = await fetch(path, { ...options, headers: key ? { Authorization: `Bearer ${key}` } : {} });
  byId("unlock").hidden = response.status !== 401;
  byId("composer").hidden = response.status === 401;
  if (response.ok) return response;
  const locked = response.status === 401 && (key ? "That is not the server's key." : "Enter the server's key first.");
  const reply = await response.json().catch(() => null);
  throw Object.assign(new Error(locked || reply?.error?.message || response.statusText), { status: response.status });
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function showState(problem) {
  fill(byId("problem"), problem).hidden = !problem;
  byId("stop").hidden = !running;
  byId("ask").hidden = Boolean(running);
  byId("ask").disabled = !upload;
}

// Runs one thing at a time: a new one stops the last.
async function attempt(work) {
  running?.abort();
  const mine = (running = new AbortController());
  showState();
  const problem = await work(mine.signal).then(() => null, (error) => !mine.signal.aborted && error.message);
  if (running !== mine) return;
  running = null;
  showState(problem);
}

function showSearch(shown) {
  fill(byId("viewer"), shown.element);
  const chip = (search) =>
    html("button", { type: "button", "aria-current": `${search === shown}`, onclick: () => showSearch(search) }, search.question);
  fill(byId("history"), searches.length > 1 && searches.map(chip));
}

async function open(name, path, body, signal) {
  const resend = async (signal) => (await call(path, { method: "POST", body, signal })).json();
  upload = { ...(await resend(signal)), resend };
  searches = [];
  showSearch({ element: html("div.card", {}, new Stage(upload.picture).element) });
  describePage(name, dimensions(upload.picture.size), ...setupWords(setup));
  byId("question").focus();
}

async function ask(signal) {
  const options = byId("options").value.split("\n").map((line) => line.trim()).filter(Boolean);
  const body = JSON.stringify({ image: upload.image, question: byId("question").value, options });
  const send = () => call("api/ask", { method: "POST", body, signal });
  const response = await send().catch((error) => (error.status === 404 ? upload.resend(signal).then(send) : Promise.reject(error)));
  let viewer;
  try {
    for await (const { start, event, outcome, error } of linesOf(response)) {
      if (error) throw new Error(error.message);
      if (event) viewer.add(event);
      if (outcome) return viewer.finish(outcome);
      if (start) {
        searches = [{ question: start.question, element: html("div") }, ...searches].slice(0, SEARCHES_KEPT);
        showSearch(searches[0]);
        viewer = new Viewer(searches[0].element, { ...start, setup, picture: upload.picture });
      }
    }
    throw new Error("The server stopped before it answered.");
  } catch (error) {
    viewer?.finish(null);
    throw error;
  }
}

const openFile = (file) => file && attempt((signal) => open(file.name, "api/images", file, signal));

async function connect() {
  setup = await (await call("api/setup")).json();
  describePage(...setupWords(setup));
}

function on(target, name, listener) {
  target.addEventListener(name, (event) => {
    event.preventDefault();
    listener(event);
  });
}

on(byId("unlock"), "submit", () => {
  key = byId("key").value.trim();
  attempt(connect);
});
on(byId("composer"), "submit", () => upload && attempt(ask));
on(byId("stop"), "click", () => running.abort());
on(byId("choose"), "click", () => byId("file").click());
on(byId("file"), "change", ({ target }) => {
  openFile(target.files[0]);
  target.value = "";
});
on(byId("example"), "click", () => attempt(async (signal) => {
  await open("built-in example", "api/example", null, signal);
  byId("question").value = upload.question;
  byId("options").value = upload.options.join("\n");
  await ask(signal);
}));
on(document, "dragover", () => document.body.classList.add("dragging"));
on(document, "dragleave", () => document.body.classList.remove("dragging"));
on(document, "drop", (event) => {
  document.body.classList.remove("dragging");
  openFile(event.dataTransfer.files[0]);
});
document.addEventListener("paste", ({ clipboardData }) => clipboardData.getData("text") || openFile(clipboardData.files[0]));
byId("question").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("composer").requestSubmit();
});
connect().catch((error) => error.status === 401 || showState(error.message));
