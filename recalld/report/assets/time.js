// Times as the reader's clock shows them. A day is a local "2026-03-09", and a range "2026-03-09..2026-03-15".

const DAY = 86_400_000;

function timeFormat(options) {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (at) => (Number.isNaN(new Date(at).getTime()) ? "Undated" : format.format(at));
}

const clock = timeFormat({ timeStyle: "short", hourCycle: "h23" });
const shortDate = timeFormat({ dateStyle: "medium" });
const longDate = timeFormat({ dateStyle: "full" });
const monthName = timeFormat({ month: "long", year: "numeric" });
const weekdayLetter = timeFormat({ weekday: "narrow" });

function dayOf(at) {
  const date = new Date(at);
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((n) => String(n).padStart(2, "0")).join("-");
}

const rangeOf = (first, last) => `${dayOf(first)}..${dayOf(last)}`;

/** Noon of a range's first and last day. */
const endsOf = (range) => range.split("..").map((day) => Date.parse(`${day}T12:00`));

function monthOf(at) {
  const date = new Date(at);
  return rangeOf(date.setDate(1), date.setMonth(date.getMonth() + 1, 0));
}

function rangeName(range) {
  const ends = endsOf(range);
  return range === monthOf(ends[0]) ? monthName(ends[0]) : [...new Set(ends.map(shortDate))].join(" – ");
}

function duration(minutes) {
  if (minutes >= 600) return `${Math.round(minutes / 60)} h`;
  const hours = Math.floor(minutes / 60);
  return [hours > 0 && `${hours} h`, minutes % 60 > 0 && `${minutes % 60} min`].filter(Boolean).join(" ");
}
