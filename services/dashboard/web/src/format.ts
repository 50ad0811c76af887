type Maybe = number | null | undefined;

export const NONE = "–";

export function percent(share: Maybe, digits = 1): string {
  if (share == null) return NONE;
  const least = 10 ** -digits;
  if (share > 0 && 100 * share < least / 2) return `<${least.toFixed(digits)}%`;
  if (share < 1 - 1e-9 && 100 * share >= 100 - least / 2)
    return `>${(100 - least).toFixed(digits)}%`;
  return `${(100 * share).toFixed(digits)}%`;
}

export function signed(value: Maybe, digits = 1): string {
  if (value == null) return NONE;
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : `${value < 0 ? "−" : "+"}${size}`;
}

/** A difference of two probabilities, in points. */
export const points = (change: Maybe, digits = 1) =>
  signed(change == null ? null : 100 * change, digits);

export const cents = (price: Maybe) => (price == null ? NONE : `${(100 * price).toFixed(1)}¢`);

export const score = (value: number) => String(value).replace(/(^0)?\.5$/, "½");

export const result = (text: string) => text.replaceAll("1/2", "½").replace("-", "–");

export function clock(seconds: Maybe): string {
  if (seconds == null) return NONE;
  const whole = Math.max(Math.floor(seconds), 0);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const pad = (part: number) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

export const localTime = (seconds: number, timeStyle: "short" | "medium" = "short") =>
  new Date(1000 * seconds).toLocaleTimeString([], { timeStyle });

export function dollars(amount: Maybe): string {
  if (amount == null) return NONE;
  const digits = Math.abs(amount) < 100 && amount ? 2 : 0;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `${amount <= -0.005 ? "−" : ""}$${Math.abs(amount).toLocaleString("en", options)}`;
}

export const count = (value: number) => value.toLocaleString("en", { maximumFractionDigits: 2 });

/** "Carlsen" for "Carlsen, Magnus". A name with no comma stays whole. */
export const surname = (name: string) => name.split(",")[0] ?? name;

export const words = (name: string) => name.replaceAll("_", " ");

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
