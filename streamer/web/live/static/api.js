// Talks to the server, which also keeps the labels.

const PATIENCE = 20_000;

export async function ask(address, method = "GET", body = undefined) {
  const content = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(address, { method, signal: AbortSignal.timeout(PATIENCE), ...content });
  if (response.status === 401) location.reload(); // the token has changed, so this brings the form that asks for it
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export class ServedLabels {
  /** Rises with each change, so that an answer from before it can be told. */
  changes = 0;
  #labels = [];

  constructor(path) {
    this.path = path;
  }

  hint(base) {
    return `They are saved. To learn from them, run: streamer train ${this.path} --base ${base} -o mine.model`;
  }

  take(labels) {
    this.#labels = labels;
  }

  of() {
    return this.#labels;
  }

  add(recording, label) {
    return this.#send("POST", recording, label);
  }

  remove(recording, label) {
    return this.#send("DELETE", recording, label);
  }

  async #send(method, recording, label) {
    this.take(await ask(`${recording.address}/labels`, method, label));
    this.changes++;
  }
}
