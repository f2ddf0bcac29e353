// Every test names its credentials and a loopback URL, so no SDK looks anywhere else.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, scratchDir, until } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { regionOf as bedrockRegionOf } from "../src/anthropic/bedrock.ts";
import { regionOf as vertexRegionOf } from "../src/anthropic/vertex.ts";
import { KEY, scene, serve } from "./harness.ts";

const thoughtful = { reasoning: "Hmm", calls: [call("read_file", { path: "ä.txt" })] };

function fileWith(text: string): string {
  const path = join(scratchDir(), "credentials");
  writeFileSync(path, text);
  return path;
}

describe("Bedrock", () => {
  const env = { AWS_BEARER_TOKEN_BEDROCK: KEY };

  it("converses through the binary event stream, with an API key", async () => {
    const { roundTrip, sent } = await scene("bedrock", [thoughtful], { env, model: undefined });
    expect(await roundTrip()).toMatchObject({
      thinking: { type: "adaptive" },
      anthropic_version: expect.stringMatching(/^20/),
    });
    expect(sent()).toMatchObject({
      path: "/model/global.anthropic.claude-sonnet-5-5/invoke-with-response-stream",
      headers: { authorization: `Bearer ${KEY}` },
      messages: [{}, { reasoning: ["Hmm"], calls: thoughtful.calls }, {}],
    });
  });

  it.each([
    ["us.anthropic.claude-haiku-4-5-20251001-v1:0", 64_000],
    ["arn:aws:bedrock:us-east-1:1:application-inference-profile/x", 32_000],
  ])("asks for the older API version for %s", async (model, max_tokens) => {
    const { ask, sent } = await scene("bedrock", [], { env, model });
    await ask();
    expect(sent()?.body).toMatchObject({ anthropic_version: "bedrock-2023-05-31", max_tokens });
  });

  it("signs with access keys, for the region", async () => {
    const keys = { AWS_ACCESS_KEY_ID: "DUMMYID", AWS_SECRET_ACCESS_KEY: KEY, AWS_SESSION_TOKEN: "dummy-session" };
    const { ask, sent } = await scene("bedrock", [], { env: { ...keys, AWS_REGION: "eu-west-1" } });
    await ask();
    expect(sent()?.headers).toMatchObject({
      authorization: expect.stringMatching(/^AWS4-HMAC-SHA256 Credential=DUMMYID\/\d{8}\/eu-west-1\/bedrock\//),
      "x-amz-security-token": "dummy-session",
    });
  });

  const profile = (AWS_PROFILE: string) => ({
    AWS_PROFILE,
    AWS_CONFIG_FILE: fileWith("[default]\nregion = ca-central-1\n[profile work]\nregion = eu-north-1\n"),
    AWS_SHARED_CREDENTIALS_FILE: fileWith(`[work]\naws_access_key_id = WORKID\naws_secret_access_key = ${KEY}\n`),
  });

  it("signs with a named profile, for its region", async () => {
    const { ask, sent } = await scene("bedrock", [], { env: profile("work") });
    await ask();
    expect(sent()?.headers.authorization).toMatch(/Credential=WORKID\/\d{8}\/eu-north-1\//);
  });

  it.each([
    ["https://bedrock-runtime.eu-west-3.amazonaws.com", { AWS_REGION: "us-west-2" }, "eu-west-3"],
    [undefined, { AWS_REGION: "us-west-2" }, "us-west-2"],
    [undefined, { AWS_PROFILE: "" }, "ca-central-1"],
    [undefined, { AWS_PROFILE: "play" }, "us-east-1"],
  ])("takes its region from the URL %s, then from %j, then from the profile", async (baseUrl, more, region) => {
    expect(await bedrockRegionOf({ baseUrl, env: { ...profile("work"), ...more } })).toBe(region);
  });

  it("names a profile that is missing", async () => {
    const { failure } = await scene("bedrock", [], { env: profile("play") });
    expect(await failure()).toMatchObject({ kind: "outage", message: expect.stringContaining("[play]") });
  });

  it("classifies errors and a dropped stream", async () => {
    const error = { status: 400, body: { message: "Input is too long for requested model." } };
    const { failure } = await scene("bedrock", [{ error }, { text: "Hi", cut: { after: 3, how: "drop" } }], { env });
    expect(await failure()).toEqual({ kind: "context_overflow", message: `HTTP 400: ${error.body.message}` });
    expect(await failure()).toMatchObject({ kind: "transient" });
  });

  it("aborts on unsubscribe", async () => {
    const { stream, sent } = await scene("bedrock", [{ text: "Hi", cut: { after: 3, how: "stall" } }], { env });
    const subscription = stream().subscribe(({ type }) => type === "text" && subscription.unsubscribe());
    await until(() => sent()?.aborted);
  });
});

describe("Vertex", () => {
  const project = { ANTHROPIC_VERTEX_PROJECT_ID: "dummy-project" };

  it.each([
    ["https://europe-west1-aiplatform.googleapis.com/v1", "europe-west1"],
    ["https://aiplatform.eu.rep.googleapis.com/v1", "eu"],
  ])("takes its region from %s", (baseUrl, region) => {
    expect(vertexRegionOf({ baseUrl, env: { CLOUD_ML_REGION: "us-east5" } })).toBe(region);
  });

  it("converses with an access token", async () => {
    const env = { ...project, GOOGLE_OAUTH_ACCESS_TOKEN: KEY, CLOUD_ML_REGION: "us-east5" };
    const { roundTrip, sent } = await scene("vertex", [thoughtful], { env, model: undefined });
    await roundTrip();
    expect(sent()).toMatchObject({
      path: "/projects/dummy-project/locations/us-east5/publishers/anthropic/models/claude-sonnet-5-5:streamRawPredict",
      headers: { authorization: `Bearer ${KEY}` },
      messages: [{}, { reasoning: ["Hmm"], calls: thoughtful.calls }, {}],
    });
  });

  /** This kind of credentials file names its own token server. */
  async function withTokenServer(status: number, body: object) {
    const { url } = await serve((_, response) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body)),
    );
    const dummies = { client_id: "dummy", client_secret: "dummy", refresh_token: "dummy", audience: "dummy" };
    const file = fileWith(
      `\ufeff${JSON.stringify({ type: "external_account_authorized_user", token_url: url, ...dummies })}`,
    );
    return scene("vertex", [], { env: { ...project, GOOGLE_APPLICATION_CREDENTIALS: file } });
  }

  it("trades a credentials file for a token", async () => {
    const { ask, sent } = await withTokenServer(200, { access_token: "fresh", expires_in: 3600 });
    await ask();
    expect(sent()?.headers.authorization).toBe("Bearer fresh");
  });

  it("waits for a person when the login has expired", async () => {
    const { failure } = await withTokenServer(400, { error: "invalid_grant" });
    expect(await failure()).toMatchObject({ kind: "outage", message: expect.stringContaining("invalid_grant") });
  });

  it("does not quote a file that holds no credentials", async () => {
    const { failure } = await scene("vertex", [], {
      env: { ...project, GOOGLE_APPLICATION_CREDENTIALS: fileWith(KEY) },
    });
    const message = "GOOGLE_APPLICATION_CREDENTIALS does not name a readable file of Google credentials.";
    expect(await failure()).toEqual({ kind: "outage", message });
  });
});

it("Azure is reached at a resource's bare address", async () => {
  const { roundTrip, sent } = await scene("azure", [thoughtful], { env: { AZURE_OPENAI_API_KEY: KEY }, model: "mine" });
  await roundTrip();
  expect(sent()).toMatchObject({
    path: "/openai/v1/responses",
    model: "mine",
    headers: { authorization: `Bearer ${KEY}` },
    messages: [{}, { reasoning: ["Hmm"] }, {}],
  });
});
