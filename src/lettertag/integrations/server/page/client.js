// Requests to the server. Each way of failing becomes a sentence that says what to do.
export const MOST_BYTES = 10_000_000;
const PATIENCE_SECONDS = 15;
const SLOWEST_BYTES_A_SECOND = 30_000;

export class Failure extends Error {
  /** `mayPass` if asking again later could work; `needsToken` if another token could. */
  constructor(message, { mayPass = false, needsToken = false } = {}) {
    super(message);
    Object.assign(this, { mayPass, needsToken });
  }
}

function refusal(status, detail, token) {
  if (status === 401) {
    const message = token
      ? "That token is wrong. Check it, and enter it again."
      : "This server needs its token. Enter it above.";
    return new Failure(message, { needsToken: true });
  }
  if (status === 503) return new Failure("The server is busy (503).", { mayPass: true });
  const reason = typeof detail === "string" ? detail : "Its log may say why.";
  // A proxy answers 502 or 504 for a server that has stopped.
  const mayPass = status === 502 || status === 504;
  return new Failure(`The server answered with error ${status}. ${reason}`, { mayPass });
}

async function ask(path, content, { token, signal }) {
  const body = content && new Blob([JSON.stringify(content)], { type: "application/json" });
  if (body?.size > MOST_BYTES) {
    throw new Failure("The text is over the limit of 10 MB a request. Divide it.");
  }
  // A header holds bytes, not characters.
  const credentials = String.fromCharCode(...new TextEncoder().encode(token));
  const seconds = PATIENCE_SECONDS + Math.round((body?.size ?? 0) / SLOWEST_BYTES_A_SECOND);
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), 1000 * seconds);
  let response, answer;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: token ? { Authorization: `Bearer ${credentials}` } : {},
      body,
      cache: "no-store",
      signal: AbortSignal.any([signal, timeout.signal]),
    });
    answer = await response.json();
  } catch (error) {
    if (timeout.signal.aborted) throw new Failure(`No answer came in ${seconds} seconds.`);
    if (error.name !== "SyntaxError") {
      const message = "The server cannot be reached. Check that lettertag serve is running.";
      throw new Failure(message, { mayPass: true });
    }
  } finally {
    clearTimeout(timer);
  }
  if (!response.ok) throw refusal(response.status, answer?.detail, token);
  if (!answer) throw new Failure("The answer is not lettertag’s. A proxy may be in the way.");
  return answer;
}

export const listModels = (options) => ask("models", undefined, options);
export const tag = (model, text, options) =>
  ask(`models/${encodeURIComponent(model.name)}/tag`, { text }, options);
