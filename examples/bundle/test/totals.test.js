import assert from "node:assert/strict";
import test from "node:test";

import { totals } from "../dist/bundle.js";

const of = (...pairs) => totals(pairs.map(([customer, cents]) => ({ customer, cents })));

test("a customer's orders add up, and the largest total comes first", () => {
  assert.deepEqual(of(["b", 105], ["a", 250], ["b", 900]), ["b: $10.05", "a: $2.50"]);
});

test("equal totals go by name", () => {
  assert.deepEqual(of(["b", 1], ["a", 1]), ["a: $0.01", "b: $0.01"]);
});

test("refunds are negative", () => {
  assert.deepEqual(of(["a", -120], ["b", 0]), ["b: $0.00", "a: -$1.20"]);
});

test("any name will do, and so will no orders", () => {
  assert.deepEqual(of(["constructor", 5]), ["constructor: $0.05"]);
  assert.deepEqual(of(), []);
});
