// Where the window is scrolled to: kept for Back, and moved so that a tap's effect is seen.

const PATIENCE_MS = 5000;
let restoring: AbortController | undefined;

history.scrollRestoration = "manual";

export function rememberScroll(): void {
  restoring?.abort();
  history.replaceState({ top: scrollY }, "");
}

/** A page grows as its answers come, so this tries again until it is tall enough. */
function restoreScroll(): void {
  const { top } = (history.state ?? {}) as { top?: number };
  restoring?.abort();
  if (top === undefined) return;
  const own = (restoring = new AbortController());
  const sizes = new ResizeObserver(() => scrollTo(0, top));
  sizes.observe(document.body);
  own.signal.onabort = () => sizes.disconnect();
  for (const input of ["wheel", "pointerdown", "keydown"])
    addEventListener(input, () => own.abort(), { signal: own.signal });
  setTimeout(() => own.abort(), PATIENCE_MS);
}

export const reveal = (selector: string) =>
  document.querySelector(selector)?.scrollIntoView({ block: "nearest" });

addEventListener("popstate", restoreScroll);
addEventListener("pagehide", rememberScroll);
restoreScroll();
