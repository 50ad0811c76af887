import { go, here, param } from "./route";
import { Signal } from "./signal";

const system = matchMedia("(prefers-color-scheme: dark)");

function stored(): string | null {
  try {
    return localStorage.getItem("theme");
  } catch {
    return null; // storage can be switched off
  }
}

function wanted(): "dark" | "light" {
  const chosen = param("theme") ?? stored();
  return (chosen ? chosen === "dark" : system.matches) ? "dark" : "light";
}

export const theme = new Signal(wanted());

export function applyTheme(name = wanted()): void {
  document.documentElement.dataset.theme = name;
  theme.set(name);
}

export function toggleTheme(): void {
  applyTheme(theme.value === "dark" ? "light" : "dark");
  if (param("theme")) go(here({ theme: null }), true);
  try {
    localStorage.setItem("theme", theme.value);
  } catch {
    // then it lasts for this visit
  }
}

system.addEventListener("change", () => applyTheme());

/** A canvas cannot read the style sheet's variables by itself. */
export const colour = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
