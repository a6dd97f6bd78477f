import _ from "lodash";

import { money } from "./money.js";

/** One line for each customer, the largest total first. */
export function totals(orders) {
  const groups = _.groupBy(orders, "customer");
  const rows = _.map(groups, (own, customer) => ({ customer, cents: _.sumBy(own, "cents") }));
  const sorted = _.orderBy(rows, ["cents", "customer"], ["desc", "asc"]);
  return sorted.map(({ customer, cents }) => `${customer}: ${money(cents)}`);
}
