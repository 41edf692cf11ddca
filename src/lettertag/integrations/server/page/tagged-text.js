// Drawing a tagged text. Users' text and labels reach the page only as text nodes, never as markup.
const CHARS_AT_A_TIME = 500_000;
const PASSAGE_CHARS = 2000;
const LONGEST_LINE = 5000;
const RIGHT_TO_LEFT = /^\P{L}*[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{1e800}-\u{1efff}]/u;

export function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

/** With a direction of its own, a label has no say in that of its line. */
const annotation = (name, text) => Object.assign(element(name, text), { dir: "ltr" });

/** A word above its tag is a box, and boxes have no direction. The class gives it its letters'. */
function taggedWord(letters, tag) {
  const word = element("span", element("ruby", letters, annotation("rt", tag)));
  const direction = RIGHT_TO_LEFT.test(letters) ? "rtl" : /\p{L}/u.test(letters) ? "ltr" : "";
  word.className = `word ${direction}`;
  return word;
}

export function coloured(node, label, labels) {
  node.style.setProperty("--hue", (labels.indexOf(label) * 137.5) % 360);
  return node;
}

export class TaggedText {
  #container;
  #labels;
  #chars;
  #spans;
  #words;
  #drawn = [];
  #nextWord = 0;
  #at = 0;

  /** Empties the container. Nothing is drawn until `drawMore`. */
  constructor(container, { text, spans, sentences = [] }, labels) {
    this.#container = container;
    this.#labels = labels;
    // The server counts code points, and a JavaScript string counts an emoji twice.
    this.#chars = Array.from(text);
    this.#spans = spans.toSorted((a, b) => a.start - b.start || b.end - a.end);
    this.#words = sentences.flatMap(({ offsets, tags }) =>
      offsets.map(([start, end], number) => ({ start, end, tag: tags[number] })),
    );
    container.replaceChildren();
  }

  get charsDrawn() {
    return this.#at;
  }

  get isWhole() {
    return this.#at === this.#chars.length;
  }

  get wordCount() {
    return this.#words.length;
  }

  drawMore() {
    const limit = this.#at + CHARS_AT_A_TIME;
    const passages = new DocumentFragment();
    while (!this.isWhole && this.#at < limit) {
      const passage = passages.appendChild(element("div"));
      for (const start = this.#at; !this.isWhole && this.#at < start + PASSAGE_CHARS; ) {
        const line = Object.assign(element("p"), { dir: "auto" });
        passage.append(this.#fill(line, this.#lineEnd()));
      }
    }
    this.#container.append(passages);
  }

  /** Marks the spans that pass and no others, touching only those that change. */
  mark(passes) {
    for (const drawn of this.#drawn) {
      const { span, content } = drawn;
      if (passes(span) === Boolean(drawn.mark)) continue;
      if (drawn.mark) {
        drawn.mark.replaceWith(content);
        drawn.mark = null;
      } else {
        const name = annotation("small", span.label);
        name.append(element("data", span.rule ?? span.score?.toFixed(2) ?? ""));
        drawn.mark = coloured(element("mark", name), span.label, this.#labels);
        drawn.mark.title = span.rule ? `Found by a rule (${span.rule})` : "Found by the model";
        content.replaceWith(drawn.mark);
        drawn.mark.prepend(content);
      }
    }
  }

  /** After the next line break outside a span or, to keep layout quick, a space in a long line. */
  #lineEnd() {
    const chars = this.#chars;
    let next = this.#drawn.length;
    let spansEnd = 0;
    for (let end = this.#at + 1; end < chars.length; end++) {
      for (; this.#spans[next]?.start < end; next++) {
        spansEnd = Math.max(spansEnd, this.#spans[next].end);
      }
      const [last, length] = [chars[end - 1], end - this.#at];
      const endsLine = last === "\n" || (last === "\r" && chars[end] !== "\n");
      const isLong = length > (last === " " ? LONGEST_LINE : 2 * LONGEST_LINE);
      if (end >= spansEnd && (endsLine || isLong)) return end;
    }
    return chars.length;
  }

  #fill(parent, limit) {
    for (let span; (span = this.#spans[this.#drawn.length])?.start < limit; ) {
      this.#fillWithWords(parent, span.start);
      const content = parent.appendChild(element("span"));
      this.#drawn.push({ span, content, mark: null });
      this.#fill(content, Math.min(span.end, limit));
    }
    this.#fillWithWords(parent, limit);
    return parent;
  }

  #fillWithWords(parent, limit) {
    for (let word; (word = this.#words[this.#nextWord])?.start < limit; this.#nextWord++) {
      parent.append(this.#takeUntil(word.start));
      parent.append(taggedWord(this.#takeUntil(Math.min(word.end, limit)), word.tag));
    }
    parent.append(this.#takeUntil(limit));
  }

  #takeUntil(end) {
    const text = this.#chars.slice(this.#at, end).join("");
    this.#at = Math.max(this.#at, end);
    return text.replace(/\r\n?/g, "\n");
  }
}

/** Copies a selection inside the container as it was written, with no labels or added breaks. */
export function copyTextOnly(event, container) {
  const selection = getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0);
  if (!container.contains(range?.commonAncestorContainer ?? null)) return;
  const copy = range.cloneContents();
  for (const label of copy.querySelectorAll("small, rt")) label.remove();
  event.clipboardData.setData("text/plain", copy.textContent);
  event.preventDefault();
}
