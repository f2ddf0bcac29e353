import { finish } from "@troupe/testkit";
import { expect, it } from "vitest";
import { describeInChromium } from "./scene.ts";

describeInChromium("the model field", (stage) => {
  it("suggests the models that the server has", async () => {
    const s = await stage(() => finish());
    s.model.listed = ["served-one", "served-two"];
    await s.open();
    await s.page.locator("input.model").focus();
    const options = s.page.locator("datalist option");
    await options.first().waitFor({ state: "attached" });
    expect(await options.evaluateAll((all) => all.map(({ value }) => value))).toEqual(s.model.listed);
  });
});
