// The controls, and the state of the result: pending, current or failed.
import { listModels, tag } from "./client.js";
import { readText, saveJson } from "./files.js";
import { TaggedText, coloured, copyTextOnly, element } from "./tagged-text.js";

const LONGEST_RETRY_SECONDS = 10;
const $ = (id) => document.getElementById(id);
const main = document.querySelector("main");
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

/** What to tag. The box turns CRLF into LF, so a file's own text is held here until an edit. */
let source = { text: $("text").value, fileName: null };
let hiddenLabels = new Set();
let models = [];
let modelName = null;
/** The last answer, its model and its drawing. Null after a failure. */
let result = null;
let latestUpdate = new AbortController();

/** In reading order. Of two with the same ends, the outer comes first. */
const allSpans = ({ spans, nested_spans = [] }) =>
  [...spans, ...nested_spans].sort((a, b) => a.start - b.start || b.end - a.end);
const passesThreshold = (span) => (span.score ?? 1) >= $("threshold").valueAsNumber;
const isShown = (span) => passesThreshold(span) && !hiddenLabels.has(span.label);

function setState(state, message) {
  main.dataset.state = state;
  if ($("status").textContent !== message) $("status").textContent = message;
  $("result").ariaBusy = state === "pending";
  $("download").disabled = state !== "current";
  $("retry").hidden = state !== "failed";
}

/** For what does not change the result. It stays until the text does. */
function notify(message) {
  $("notice").textContent = message;
}

function summary({ answer, model, view }) {
  const spans = allSpans(answer);
  const found = model.has_spans
    ? `${spans.filter(isShown).length.toLocaleString("en")} of ${counted(spans.length, "span")}`
    : counted(view.wordCount, "word");
  const cut = ` The first ${counted(view.charsDrawn, "character")} are shown.`;
  const where = source.fileName ? ` in ${source.fileName}` : "";
  return `Up to date: ${found}${where}.${view.isWhole ? "" : cut}`;
}

function applyFilters() {
  $("threshold-value").textContent = $("threshold").valueAsNumber.toFixed(2);
  $("result").classList.toggle("without-scores", !$("scores").checked);
  $("more").hidden = !result || result.view.isWhole;
  if (!result) return;
  result.view.mark(isShown);
  for (const { spans, count } of result.filters) {
    count.data = ` ${spans.filter(passesThreshold).length.toLocaleString("en")}`;
  }
  if (main.dataset.state === "current") setState("current", summary(result));
}

function labelFilter(label, spans, model) {
  const box = Object.assign(element("input"), { type: "checkbox" });
  box.checked = !hiddenLabels.has(label);
  box.onchange = () => {
    box.checked ? hiddenLabels.delete(label) : hiddenLabels.add(label);
    applyFilters();
  };
  const count = new Text();
  const chip = element("label", box, " ", element("bdi", label), count);
  return { chip: coloured(chip, label, model.labels), spans, count };
}

function showResult(answer, model) {
  const spans = allSpans(answer);
  const view = new TaggedText($("result"), { ...answer, spans }, model.labels);
  view.drawMore();
  const byLabel = Map.groupBy(spans, (span) => span.label);
  const labels = [...byLabel.keys()].sort();
  const filters = labels.map((label) => labelFilter(label, byLabel.get(label), model));
  $("filters").replaceChildren(...filters.map(({ chip }) => chip));
  result = { answer, model, view, filters };
  setState("current", summary(result));
  applyFilters();
}

function showFailure({ message, mayPass, needsToken }) {
  result = null;
  $("result").replaceChildren();
  $("filters").replaceChildren();
  setState("failed", `Not tagged. ${message}${mayPass ? " This page keeps trying." : ""}`);
  applyFilters();
  if (needsToken && $("token-field").hidden) {
    $("token-field").hidden = false;
    // Later on, the user may be typing the text.
    if (!models.length) $("token").focus();
  }
}

const areOtherModels = (listed) => JSON.stringify(listed) !== JSON.stringify(models);

function showModels(listed) {
  models = listed;
  $("model").replaceChildren(...models.map(({ name }) => new Option(name, name)));
  if (models.some(({ name }) => name === modelName)) $("model").value = modelName;
  else if (modelName) notify(`The server no longer has ${modelName}, so another is chosen.`);
  modelName = $("model").value;
}

async function retag(signal) {
  const options = { token: $("token").value.trim(), signal };
  // The server may have been started again, with other models, since the last request.
  const listed = await listModels(options);
  if (areOtherModels(listed)) showModels(listed);
  const model = models.find(({ name }) => name === modelName);
  const wordModel = model.has_spans && models.find(({ has_spans }) => !has_spans);
  $("word-tags-field").hidden = !wordModel;
  for (const field of document.querySelectorAll(".for-spans")) field.hidden = !model.has_spans;
  const answer = await tag(model, source.text, options);
  if (wordModel && $("word-tags").checked) {
    answer.sentences = (await tag(wordModel, source.text, options)).sentences;
  }
  signal.throwIfAborted();
  showResult(answer, model);
}

/** Gives up the update under way, so that no answer can be late and no request can block. */
function startAfresh(message) {
  latestUpdate.abort();
  latestUpdate = new AbortController();
  setState("pending", message);
  return latestUpdate.signal;
}

async function update(delay = 0) {
  const signal = startAfresh(`Tagging ${source.fileName ?? "the text"}…`);
  await pause(delay);
  for (let wait = 1; !signal.aborted; wait = Math.min(2 * wait, LONGEST_RETRY_SECONDS)) {
    try {
      return await retag(signal);
    } catch (failure) {
      if (signal.aborted) return;
      showFailure(failure);
      if (!failure.mayPass) return;
    }
    await pause(wait);
  }
}

async function checkModels() {
  if (main.dataset.state !== "current") return;
  const options = { token: $("token").value.trim(), signal: latestUpdate.signal };
  // A server that has stopped since does not make the result any less right.
  if (areOtherModels(await listModels(options).catch(() => models))) update();
}

async function open(files) {
  const [file] = files;
  if (files.length > 1) return notify("No file was opened. Drop one at a time.");
  let text;
  try {
    text = await readText(file);
  } catch (error) {
    return notify(`${file.name} was not opened: ${error.message}`);
  }
  notify("");
  startAfresh(`Opening ${file.name}…`);
  // The box takes seconds to lay out megabytes: after the message is drawn, and before any timeout.
  await pause(0.05);
  source = { text, fileName: file.name };
  $("text").value = text;
  $("text").scrollTo(0, 0);
  update();
}

function download() {
  const name = source.fileName ? `${source.fileName}.json` : "tagged.json";
  // A span whose holder is hidden is now outermost.
  const [spans, nested] = [[], []];
  for (const span of allSpans(result.answer).filter(isShown)) {
    (span.start < spans.at(-1)?.end ? nested : spans).push(span);
  }
  saveJson({ ...result.answer, spans, nested_spans: nested.length ? nested : undefined }, name);
}

// The text is private, so it is kept for this tab alone. The token is not kept at all.
function keep() {
  const settings = {
    modelName,
    hiddenLabels: [...hiddenLabels],
    threshold: $("threshold").value,
    scores: $("scores").checked,
    wordTags: $("word-tags").checked,
  };
  try {
    sessionStorage.lettertag = JSON.stringify({ ...settings, source });
  } catch {
    sessionStorage.lettertag = JSON.stringify(settings);
  }
}

function restore() {
  const kept = JSON.parse(sessionStorage.lettertag ?? "null");
  if (!kept) return;
  source = kept.source ?? { text: "", fileName: null };
  if (!kept.source) notify("The text was too long to keep across the reload.");
  modelName = kept.modelName;
  hiddenLabels = new Set(kept.hiddenLabels);
  $("text").value = source.text;
  $("threshold").value = kept.threshold;
  $("scores").checked = kept.scores;
  $("word-tags").checked = kept.wordTags;
}

$("text").oninput = () => {
  source = { text: $("text").value, fileName: null };
  notify("");
  // The server finishes even a request that was given up, so a long text waits for a longer lull.
  update(Math.min(0.05 + source.text.length / 500_000, 1));
};
$("model").onchange = () => {
  modelName = $("model").value;
  notify("");
  update();
};
$("token").oninput = () => update(0.3);
$("word-tags").onchange = $("retry").onclick = () => update();
$("threshold").oninput = $("scores").onchange = applyFilters;
$("more").onclick = () => {
  result.view.drawMore();
  applyFilters();
};
$("download").onclick = download;
$("open").onclick = () => $("file").click();
$("file").onchange = () => {
  if ($("file").files.length) open([...$("file").files]);
  // Or else choosing the same file again would be no change.
  $("file").value = "";
};
document.ondragover = (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
};
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  open([...event.dataTransfer.files]);
};
document.oncopy = (event) => copyTextOnly(event, $("result"));
window.onfocus = $("model").onfocus = checkModels;
window.onpagehide = document.onvisibilitychange = keep;

try {
  restore();
} catch {
  // The browser may forbid storage, and the page works without it.
}
applyFilters();
update();
