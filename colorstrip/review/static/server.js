// Requests. The answer 202 means that the work is still under way, and is asked for again.

const RETRY_DELAYS = [300, 1200]; // ms, for requests that change nothing
const POLL_DELAY = 80;

export const pause = (ms) => new Promise((done) => setTimeout(done, ms));
export const wasAborted = (error) => error.name === "AbortError";
export const waiting = new EventTarget();

async function ask(url, options = {}) {
  const delays = options.method ? [] : [...RETRY_DELAYS];
  for (;;) {
    let response, text;
    try {
      response = await fetch(url, options);
      text = await response.text();
    } catch (error) {
      if (wasAborted(error)) throw error;
    }
    if (response?.status === 202) {
      waiting.dispatchEvent(new Event("work"));
      await pause(POLL_DELAY);
    } else if (text !== undefined && response.ok) {
      options.signal?.throwIfAborted();
      return text;
    } else if ((text === undefined || response.status >= 500) && delays.length) {
      await pause(delays.shift());
    } else {
      const message = text || "No answer. Is colorstrip review still running?";
      throw Object.assign(new Error(message), { status: response?.status });
    }
  }
}

export const askHtml = async (url, options) =>
  document.createRange().createContextualFragment(await ask(url, options));

export const askJson = async (url, options) => JSON.parse(await ask(url, options));

export const post = (url, body, options) =>
  askJson(url, { method: "POST", body: JSON.stringify(body), ...options });

/** Start a slow action, and give its outcome once it has ended. */
export async function runTask(url, body) {
  const { task } = await post(url, body);
  return askJson(`tasks/${task}`);
}

/** Gives a signal for each new request, and aborts the one before it. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
