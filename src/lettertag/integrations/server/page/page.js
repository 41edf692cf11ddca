// Users' text and labels reach the page only as text nodes, never as markup.
const MOST_SHOWN = 50_000;
const MOST_BYTES = 10_000_000;
const $ = (id) => document.getElementById(id);
const hiddenLabels = new Set();
let models = [];
let tagged = { text: "", spans: [] };
let words = [];
let isBusy = false;
let isStale = false;

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function coloured(node, label) {
  const { labels } = models.find((model) => model.name === $("model").value);
  node.style.setProperty("--hue", (labels.indexOf(label) * 137.5) % 360);
  return node;
}

function say(message, isError = false) {
  $("status").textContent = message;
  $("status").classList.toggle("error", isError);
}

async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  if ($("token").value) headers.Authorization = `Bearer ${$("token").value}`;
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(path, { headers, ...options });
  if (response.status === 401) {
    $("token-field").hidden = false;
    throw new Error("Enter the server's token.");
  }
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

const tagWith = (model, text) => ask(`models/${encodeURIComponent(model)}/tag`, { text });
const shownSpans = () =>
  tagged.spans.filter((s) => !hiddenLabels.has(s.label) && s.score >= $("threshold").valueAsNumber);

function showText() {
  // The server counts code points, and a JavaScript string counts an emoji twice.
  const chars = Array.from(tagged.text.slice(0, 2 * MOST_SHOWN)).slice(0, MOST_SHOWN);
  const slice = (start, end) => chars.slice(start, end).join("");
  let next = 0;
  function fill(parent, at, limit) {
    for (; next < words.length && words[next].start < limit; next++) {
      const { start, end, tag } = words[next];
      const stop = Math.min(end, limit);
      parent.append(slice(at, start), element("ruby", slice(start, stop), element("rt", tag)));
      at = stop;
    }
    parent.append(slice(at, limit));
    return parent;
  }
  const page = new DocumentFragment();
  const spans = shownSpans();
  let at = 0;
  for (const { start, end, label, score } of spans.filter((span) => span.end <= chars.length)) {
    fill(page, at, start);
    const name = element("small", label);
    if ($("scores").checked) name.append(element("data", score.toFixed(2)));
    page.append(coloured(element("mark", fill(element("span"), start, end), name), label));
    at = end;
  }
  $("result").replaceChildren(fill(page, at, chars.length));
  $("threshold-value").value = $("threshold").valueAsNumber.toFixed(2);
  const cut = chars.length === MOST_SHOWN ? " The download has the text past 50,000 characters." : "";
  say(`${spans.length} of ${tagged.spans.length} spans.${cut}`);
}

function showFilters() {
  const counts = new Map();
  for (const { label } of tagged.spans) counts.set(label, (counts.get(label) ?? 0) + 1);
  const filters = [...counts.keys()].sort().map((label) => {
    const box = Object.assign(element("input"), { type: "checkbox" });
    box.checked = !hiddenLabels.has(label);
    box.onchange = () => {
      box.checked ? hiddenLabels.delete(label) : hiddenLabels.add(label);
      showText();
    };
    return coloured(element("label", box, ` ${label} ${counts.get(label)}`), label);
  });
  $("filters").replaceChildren(...filters);
}

async function retag() {
  if (!models.length) {
    models = await ask("models");
    $("model").replaceChildren(...models.map(({ name }) => new Option(name, name)));
  }
  const plain = models.find((model) => !model.has_spans);
  $("word-tags-field").hidden = !plain;
  const text = $("text").value;
  const answer = await tagWith($("model").value, text);
  const { sentences = [] } =
    !answer.sentences && $("word-tags").checked ? await tagWith(plain.name, text) : answer;
  tagged = answer;
  words = sentences.flatMap(({ offsets, tags }) =>
    offsets.map(([start, end], number) => ({ start, end, tag: tags[number] })),
  );
  showFilters();
  showText();
}

// One request at a time, so that answers cannot overtake each other.
async function update() {
  isStale = true;
  if (isBusy) return;
  isBusy = true;
  while (isStale) {
    isStale = false;
    await retag().catch((error) => say(error.message, true));
  }
  isBusy = false;
}

async function open(file) {
  if (!file) return;
  if (file.size > MOST_BYTES) return say(`${file.name} is over the limit of 10 MB.`, true);
  try {
    $("text").value = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    return say(`${file.name} is not UTF-8 text. Save it as that.`, true);
  }
  update();
}

function download() {
  const content = JSON.stringify({ ...tagged, spans: shownSpans() });
  const href = URL.createObjectURL(new Blob([content, "\n"], { type: "application/json" }));
  Object.assign(element("a"), { href, download: "tagged.json" }).click();
  URL.revokeObjectURL(href);
}

for (const id of ["text", "model", "word-tags", "token"]) $(id).oninput = update;
for (const id of ["threshold", "scores"]) $(id).oninput = showText;
$("download").onclick = download;
$("open").onclick = () => $("file").click();
$("file").onchange = () => open($("file").files[0]);
document.ondragover = (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
};
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  open(event.dataTransfer.files[0]);
};
update();
