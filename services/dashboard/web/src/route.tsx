// All that a page shows is in its address.
import type { ComponentChildren } from "preact";
import { rememberScroll, reveal } from "./scroll";
import { Signal } from "./signal";

export type Query = Record<string, string | number | null | undefined>;

const SHARED = ["event", "run", "state", "theme"];
const SUBJECTS = ["id", "name"]; // with another of these, it is another page
export const address = new Signal(new URL(location.href));
addEventListener("popstate", () => address.set(new URL(location.href)));

export function withQuery(path: string, query: Query, kept = new URLSearchParams()): string {
  const params = new URLSearchParams(kept);
  for (const [name, value] of Object.entries(query)) {
    if (value === null || value === undefined) params.delete(name);
    else params.set(name, String(value));
  }
  return params.size ? `${path}?${params.toString()}` : path;
}

export const param = (name: string) => address.value.searchParams.get(name);

/** This page, with some parameters changed. */
export const here = (query: Query) =>
  withQuery(address.value.pathname, query, address.value.searchParams);

/** Another page, of the same event and moment. */
export const page = (path: string, query: Query = {}) =>
  withQuery(path, { ...Object.fromEntries(SHARED.map((name) => [name, param(name)])), ...query });

export function go(to: string, replace = false): void {
  const url = new URL(to, location.href);
  const another =
    url.pathname !== location.pathname ||
    SUBJECTS.some((name) => url.searchParams.get(name) !== param(name));
  rememberScroll();
  if (replace) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
  if (another) scrollTo(0, 0);
  address.set(url);
}

interface LinkProps {
  to: string;
  children: ComponentChildren;
  class?: string;
  title?: string;
  current?: boolean;
  /** A selector for the part of the page that the link changes, which is brought into view. */
  shows?: string;
}

export function Link({ to, current, shows, ...rest }: LinkProps) {
  const follow = (click: MouseEvent) => {
    click.stopPropagation();
    if (click.metaKey || click.ctrlKey || click.shiftKey) return;
    click.preventDefault();
    go(to);
    if (shows) reveal(shows);
  };
  return <a href={to} aria-current={current ? "true" : undefined} onClick={follow} {...rest} />;
}
