import { expect, it } from "vitest";
import { Masker } from "../src/index.ts";

const SECRETS = [
  { name: "SHORT", value: "abab-secret-ab" },
  { name: "LONG", value: "abab-secret-ab-and-more" },
  { name: "WIDE", value: "密码-$&-пароль" },
];

it("masks a stream as it does the whole text, whatever the size of its chunks", () => {
  const text = "ababab-secret-ab abab-secret-ab-and-more 密码-$&-пароль 密码 abab-secret-ab-and abab-sec";
  const masked = "ab[SHORT] [LONG] [WIDE] 密码 [SHORT]-and abab-sec";
  const masker = new Masker(SECRETS);
  expect(masker.redact({ list: [text] })).toEqual({ list: [masked] });
  const bytes = Buffer.from(text);
  for (let size = 1; size <= bytes.length; size++) {
    const passed: Buffer[] = [];
    const stream = masker.stream((chunk) => passed.push(chunk));
    for (let at = 0; at < bytes.length; at += size) stream.write(bytes.subarray(at, at + size));
    stream.flush();
    expect(Buffer.concat(passed).toString()).toBe(masked);
  }
});

it("passes other bytes on at once, and unchanged", () => {
  const passed: Buffer[] = [];
  const bytes = Buffer.from([0xff, 0, 0xc3, 0x28]);
  new Masker(SECRETS).stream((chunk) => passed.push(chunk)).write(bytes);
  expect(passed).toEqual([bytes]);
});

it("knows as masks only those that it has applied", () => {
  const masker = new Masker(SECRETS);
  expect(masker.masksIn(masker.redact("list[LONG] = abab-secret-ab"))).toEqual(["[SHORT]"]);
});
