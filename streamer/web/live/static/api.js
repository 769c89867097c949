// Talks to the server.

const PATIENCE = 20_000;

export async function ask(address, method = "GET", body = undefined) {
  const content = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(address, { method, signal: AbortSignal.timeout(PATIENCE), ...content });
  if (response.status === 401) location.reload(); // the token has changed, so this brings the form that asks for it
  if (response.ok) return response.json();
  const cause = response.headers.get("Content-Type")?.includes("json") ? (await response.json()).error : await response.text();
  throw Object.assign(new Error(cause), { status: response.status });
}
