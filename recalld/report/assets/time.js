// Times as the reader's clock shows them. A day is "2026-03-09" and a month "2026-03", both local.

function timeFormat(options) {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (at) => (Number.isNaN(new Date(at).getTime()) ? "Undated" : format.format(at));
}

const clock = timeFormat({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const shortDate = timeFormat({ day: "numeric", month: "short", year: "numeric" });
const longDate = timeFormat({ weekday: "long", day: "numeric", month: "long", year: "numeric" });
const monthName = timeFormat({ month: "long", year: "numeric" });
const weekdayLetter = timeFormat({ weekday: "narrow" });

function dayOf(at) {
  const date = new Date(at);
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((n) => String(n).padStart(2, "0")).join("-");
}

/** A time within a day, or within a month's first day. */
function noonOf(dayOrMonth) {
  const [year, month, day = 1] = dayOrMonth.split("-").map(Number);
  return new Date(year, month - 1, day, 12).getTime();
}

function duration(minutes) {
  const hours = Math.floor(minutes / 60);
  if (hours >= 10) return `${Math.round(minutes / 60)} h`;
  return [hours && `${hours} h`, minutes % 60 && `${minutes % 60} min`].filter(Boolean).join(" ");
}
