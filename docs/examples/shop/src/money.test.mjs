import assert from "node:assert/strict";
import { test } from "node:test";
import { money } from "./money.mjs";

test("prints cents with two digits", () => assert.equal(money(1205), "$12.05"));
