// Does all of the page's fetching.

// In milliseconds.
const shortestPause = 2000, longestPause = 15000, overdueAfter = 4000, timeout = 60000;

async function get(url, headers) {
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(timeout) });
  if (!response.ok && response.status !== 304) throw new Error((await response.text()).trim());
  return response;
}

// ask returns a route's answer, or throws an Error with the server's words.
export const ask = async (route, parameters) => (await get(`${route}?${new URLSearchParams(parameters)}`)).json();

// follow calls show with the latest overview after each answer, and each second that one is overdue.
// In that case silentSince is when the last one came. It rests longer for a large cluster, and altogether while the tab is hidden.
export async function follow(show) {
  let overview, tag = "", answered = Date.now();
  for (;;) {
    const start = Date.now();
    const watchdog = setInterval(() => Date.now() - start >= overdueAfter && show({ overview, silentSince: answered }), 1000);
    let silentSince;
    try {
      const response = await get("overview.json", { "If-None-Match": tag });
      if (response.status !== 304) [overview, tag] = [await response.json(), response.headers.get("ETag")];
      answered = Date.now();
    } catch {
      silentSince = answered;
    }
    clearInterval(watchdog);
    show({ overview, silentSince });
    const pause = silentSince ? shortestPause : Math.min(longestPause, Math.max(shortestPause, 4 * (Date.now() - start)));
    await new Promise((resume) => setTimeout(resume, pause));
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
  }
}
