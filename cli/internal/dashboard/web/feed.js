// Does all of the page's fetching.

import { showViewer } from "./viewer.js";

// In milliseconds.
const shortestPause = 2000, longestPause = 6000, overdueAfter = 4000, timeout = 60000;

const refusals = { 401: "Signed out: reload the page", 403: "No longer allowed: reload the page" };

async function get(url, headers) {
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(timeout) });
  if (!response.ok && response.status !== 304) throw new Error((await response.text()).trim(), { cause: response.status });
  return response;
}

// ask returns a route's answer, or throws an Error with the server's words.
export const ask = async (route, parameters) => (await get(`${route}?${new URLSearchParams(parameters)}`)).json();

// patched applies what patch.go makes: skip so many of the old bytes, keep so many, add a text, and again.
function patched(old, steps) {
  const encoder = new TextEncoder();
  // A text takes at most three bytes for each unit of its length.
  const next = new Uint8Array(steps.reduce((room, step, i) => room + [0, step, 3 * step.length][i % 3], 0));
  let read = 0, written = 0;
  for (let i = 0; i < steps.length; i += 3) {
    read += steps[i];
    next.set(old.subarray(read, (read += steps[i + 1])), written);
    written += steps[i + 1];
    written += encoder.encodeInto(steps[i + 2], next.subarray(written)).written;
  }
  return next.subarray(0, written);
}

// renew returns the latest version of the overview, which is the given one if nothing has changed.
async function renew(version) {
  const response = await get("overview.json?patch", { "If-None-Match": version.tag });
  if (response.status === 304) return version;
  const isPatch = response.headers.get("Content-Type").includes("patch");
  const bytes = isPatch ? patched(version.bytes, await response.json()) : new Uint8Array(await response.arrayBuffer());
  return { bytes, tag: response.headers.get("ETag"), overview: JSON.parse(new TextDecoder().decode(bytes)) };
}

// follow calls show with the latest overview after each answer, and each second that one is overdue.
// In that case silentSince is when the last one came, and problem is set if the viewer has been turned away.
// It rests longer for a large cluster, and altogether while the tab is hidden.
export async function follow(show) {
  let version = { tag: "" }, viewer, answered = Date.now();
  for (;;) {
    const start = Date.now();
    const watchdog = setInterval(() => Date.now() - start >= overdueAfter && show({ overview: version.overview, silentSince: answered }), 1000);
    let silentSince, problem;
    try {
      if (viewer === undefined && (viewer = await ask("viewer.json"))) showViewer(viewer);
      version = await renew(version);
      answered = Date.now();
    } catch (error) {
      [silentSince, problem] = [answered, refusals[error.cause]];
    }
    clearInterval(watchdog);
    show({ overview: version.overview, silentSince, problem });
    if (problem) return; // Asking again would make the browser prompt for a token every few seconds.
    const pause = silentSince ? shortestPause : Math.min(longestPause, Math.max(shortestPause, 4 * (Date.now() - start)));
    await new Promise((resume) => setTimeout(resume, pause));
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
  }
}
