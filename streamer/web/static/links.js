// Where the files of a report are. It holds only links from its own folder, so that it can be sent on.

// Unlike decodeURIComponent, this takes a name that is not UTF-8.
const decoded = (link) => new URLSearchParams(`place=${link.replace(/[+&]/g, encodeURIComponent)}`).get("place");

/** Where a link leads from where the page is now. */
export function placeOf(link) {
  const { protocol, host, pathname } = new URL(link, location);
  return decoded(protocol === "file:" ? (host && `//${host}`) + pathname.replace(/^\/(?=[a-z]:\/)/i, "") : link);
}

/** Each link's path below the folder that they all share. */
export function belowSharedFolder(links) {
  const paths = links.map((link) => decoded(link).split("/"));
  const isShared = (level) => paths.every((path) => path.length > level + 1 && path[level] === paths[0][level]);
  let depth = 0;
  while (paths.length && isShared(depth)) depth++;
  return new Map(links.map((link, index) => [link, paths[index].slice(depth).join("/")]));
}

/** Whether a source's link still leads to its file. `home` is as in report.py. */
export async function leadsToFile({ path, home }) {
  if (location.protocol !== "file:") return false;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(placeOf(path))));
  if (digest[0] * 256 + digest[1] === home) return true;
  // The files may have moved with the page. A player is the only way to look.
  const player = Object.assign(document.createElement("video"), { preload: "metadata", src: path });
  const plays = await new Promise((resolve) => {
    player.onloadedmetadata = () => resolve(true);
    player.onerror = () => resolve(false);
  });
  player.removeAttribute("src");
  player.load();
  return plays;
}
