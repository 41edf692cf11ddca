// Opening and saving files.
import { MOST_BYTES } from "./client.js";

const MARKED_ENCODINGS = { "255,254": "utf-16le", "254,255": "utf-16be" };
// UTF-16 with no byte-order mark can pass as UTF-8, but its spaces and digits bring zero bytes.
const NOT_PLAIN_TEXT = /^%PDF-|^\{\\rtf|\0/;

/** A file's text with its own line ends, so that offsets into the text fit the file. */
export async function readText(file) {
  if (file.size > MOST_BYTES) throw new Error("it is over the limit of 10 MB. Divide it.");
  const buffer = await file.arrayBuffer().catch(() => {
    throw new Error("it is a folder, or cannot be read.");
  });
  const bytes = new Uint8Array(buffer);
  const encoding = MARKED_ENCODINGS[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!NOT_PLAIN_TEXT.test(text)) return text;
  } catch {
    // Refused below.
  }
  throw new Error(
    "it has another encoding, such as UTF-16 or Windows-1252, or is a document such as a PDF. " +
      "Save it as plain text in UTF-8.",
  );
}

export function saveJson(content, name) {
  const blob = new Blob([JSON.stringify(content), "\n"], { type: "application/json" });
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
