import { join } from "node:path";
import { scratchDir } from "@troupe/testkit";
import { expect, test } from "vitest";
import { Cli } from "../src/cli.ts";
import { readMessage } from "../src/run/message.ts";

const CLEAN = "Mend the café\n\n- keep 日本語";
const WINDOWS = `\ufeff${CLEAN.replaceAll("\n", "\r\n")}\r\n`;

const cli = new Cli({});
const saved = (bytes: Uint8Array) => join(scratchDir({ file: bytes }), "file");

test.each([
  ["a final newline", Buffer.from(`${CLEAN}\n`)],
  ["a BOM and CRLF", Buffer.from(WINDOWS)],
  ["UTF-16LE", Buffer.from(WINDOWS, "utf16le")],
  ["UTF-16BE", Buffer.from(WINDOWS, "utf16le").swap16()],
])("a prompt file with %s reads as a clean one", async (_, bytes) => {
  expect(await readMessage(cli, [], { promptFile: saved(bytes) })).toEqual({ text: CLEAN });
});

test("an image's type comes from its bytes, not its name", async () => {
  const gif = Buffer.from("GIF89a\x01\0\x01\0");
  const { images } = await readMessage(cli, ["look"], { image: [saved(gif)] });
  expect(images).toEqual([{ type: "image", mediaType: "image/gif", base64: gif.toString("base64") }]);
});

test("an image with more pixels than providers take is refused", async () => {
  const tall = saved(Buffer.from("GIF89a\x01\0\x28\x23"));
  await expect(readMessage(cli, ["look"], { image: [tall] })).rejects.toThrow(/8000 pixels/);
});

test("a file past the limit is refused", async () => {
  const huge = saved(Buffer.alloc(6 * 1024 * 1024));
  await expect(readMessage(cli, ["look"], { image: [huge] })).rejects.toThrow(/larger than 3.75 MB/);
});
