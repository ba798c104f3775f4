// Numbers and times, as people read them.

const NOTHING = "–";
const MOST_LISTED = 4;
const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const RELATIVE = new Intl.RelativeTimeFormat("en");
const STYLES = {
  moment: { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" },
  time: { hour: "2-digit", minute: "2-digit" },
  weekday: { weekday: "short", day: "numeric" },
  day: { day: "numeric", month: "short" },
  month: { month: "short" },
  date: { day: "numeric", month: "short", year: "numeric" },
};
const formatters = new Map();

export const SPACE_KINDS = {
  standard: "Standard",
  accessible: "Accessible",
  charging: "Charging",
  loading: "Loading",
};
export const PLACEMENTS = { off_street: "Off-street", on_street: "On-street" };

export const number = (value) => (value === null ? NOTHING : NUMBER.format(value));
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (code) => capitalised(code.replaceAll("_", " "));

export function listed(names) {
  const more = names.length - MOST_LISTED;
  return names.slice(0, MOST_LISTED).join(", ") + (more > 0 ? ` and ${number(more)} more` : "");
}

/** Only all is 100%, and only none is 0%: 299 of 300 reads 99%. */
export function percent(share, digits = 0) {
  if (share === null) return NOTHING;
  const step = share > 0 && share < 1 ? 10 ** -digits : -Infinity;
  return `${Math.min(Math.max(share * 100, step), 100 - step).toFixed(digits)}%`;
}

export function duration(minutes) {
  if (minutes === null) return NOTHING;
  if (minutes < 60) return `${Math.round(minutes)} min`;
  return minutes < 48 * 60 ? `${number(minutes / 60)} h` : `${number(minutes / 1440)} d`;
}

/** In the browser's own zone unless one is given. A moment in another year names its year. */
export function when(time, timeZone, style = "moment") {
  if (time === null) return NOTHING;
  const date = new Date(time);
  const needsYear = style === "moment" && date.getFullYear() !== new Date().getFullYear();
  const key = `${timeZone} ${style} ${needsYear}`;
  if (!formatters.has(key)) {
    const options = { timeZone, ...STYLES[style], ...(needsYear && { year: "numeric" }) };
    formatters.set(key, new Intl.DateTimeFormat("en-GB", options));
  }
  return formatters.get(key).format(date);
}

export const zoneName = (timeZone) => timeZone.replaceAll("_", " ");

export function ago(time) {
  if (time === null) return "never";
  const minutes = (Date.now() - new Date(time)) / 60_000;
  if (minutes < 1) return "just now";
  if (minutes < 90) return RELATIVE.format(-Math.floor(minutes), "minute");
  if (minutes < 48 * 60) return RELATIVE.format(-Math.round(minutes / 60), "hour");
  return RELATIVE.format(-Math.round(minutes / 1440), "day");
}
