// Requests to the server. One that gets no answer is sent again until it does.

const RETRY = 700, PATIENCE = 2500; // Milliseconds.
const LOST = "The server does not answer. Your game is kept, and goes on when the server is back.";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// `notify` gets a text while the server is away, and null once it is back.
export async function call(path, body, notify) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let isLost = false;
  for (;;) {
    // A bot may think for long, so only a second request tells that from a dead line.
    const stop = new AbortController();
    const watch = setInterval(() => fetch("about", { signal: AbortSignal.timeout(PATIENCE) }).catch(() => stop.abort()), PATIENCE);
    let response, answer;
    try {
      response = await fetch(path, { ...options, signal: stop.signal });
      answer = await response.json();
    } catch {
      isLost = true;
      notify(LOST);
      await new Promise((resolve) => setTimeout(resolve, RETRY));
      continue;
    } finally {
      clearInterval(watch);
    }
    if (isLost) notify(null);
    if (!response.ok) throw new Refusal(answer.error, response.status);
    return answer;
  }
}
