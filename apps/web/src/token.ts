const KEY = "troupe-token";

/**
 * Moves the token from the address, where a screenshot or a bookmark would hold it, to local storage, for reloads and
 * new tabs. Unlike a cookie, that storage is out of reach of the servers on other ports.
 */
export function takeToken(query: URLSearchParams): string | null {
  const token = query.get("token");
  // In an editor's frame, or under a proxy's path, other pages may have the same origin and so the same storage.
  if (window.self !== window.top || location.pathname !== "/") return token;
  try {
    if (token === null) return localStorage.getItem(KEY);
    localStorage.setItem(KEY, token);
    history.replaceState(null, "", location.pathname + location.hash);
  } catch {
    // The browser allows no storage, so the token stays in the address.
  }
  return token;
}
