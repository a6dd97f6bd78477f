import _ from "lodash";

export function money(cents) {
  const size = Math.abs(cents);
  return `${cents < 0 ? "-" : ""}$${Math.floor(size / 100)}.${_.padStart(size % 100, 2, "0")}`;
}
