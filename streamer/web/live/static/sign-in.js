// The form that asks for the token. It stands in for the page, so the place in the address is kept.

import { h, setText } from "dom.js";

const REFUSED = "That is not this server’s token.";

const field = h("input", { type: "password", autocomplete: "current-password", required: true });
const problem = h("p.bad", { role: "alert" });
const form = h("form.card.sign-in", {}, [
  h("h1", {}, "Sign in"),
  h("p.hint", {}, "Paste the token that the server was started with (STREAMER_TOKEN). This browser then stays signed in for 30 days."),
  h("label", {}, "Token", field),
  problem,
  h("button.primary", {}, "Sign in"),
]);

/** Offers each [token, place] in turn, and goes to the place of the first that is accepted. */
async function signIn(offers) {
  try {
    for (const [token, place] of offers) {
      const request = { method: "POST", body: JSON.stringify({ token }), headers: { "Content-Type": "application/json" } };
      if (!(await fetch("session", request)).ok) continue;
      history.replaceState(null, "", location.pathname + place);
      return location.reload();
    }
    setText(problem, REFUSED);
  } catch {
    setText(problem, "No answer from streamer. Is it running?");
  }
  field.select();
}

/** An address cuts a pasted token at "&" and "#", and escapes some of its characters. */
function offersIn({ search, hash }) {
  const typed = search.slice("?token=".length);
  const readings = (text) => [text, text.replace(/(%[0-9A-F]{2})+/g, (codes) => new URLSearchParams(`=${codes}`).get(""))];
  return [...readings(typed).map((token) => [token, hash]), ...readings(typed + (hash || "#")).map((token) => [token, ""])];
}

form.onsubmit = (event) => {
  event.preventDefault();
  signIn([field.value, field.value.trim()].map((token) => [token, location.hash]));
};
document.querySelector("main").replaceChildren(form);
field.focus();
if (location.search.startsWith("?token=")) {
  signIn(offersIn(location));
  history.replaceState(null, "", location.pathname + location.hash);
}
