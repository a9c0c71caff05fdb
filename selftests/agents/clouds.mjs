// Calls models with the clouds' official clients, set up by the environment, and prints what they saw.
import { Buffer } from "node:buffer";
import console from "node:console";
import process from "node:process";

const messages = [{ role: "user", content: "hi" }];

async function gather(stream, pick) {
  let text = "";
  for await (const event of stream) text += pick(event) ?? "";
  return text;
}

const clouds = {
  async bedrock() {
    const aws = await import("@aws-sdk/client-bedrock-runtime");
    const client = new aws.BedrockRuntimeClient({ region: "eu-west-1" });
    const input = { modelId: "eu.anthropic.small-v1:0", body: JSON.stringify({ anthropic_version: "bedrock-2023-05-31", max_tokens: 100, messages }) };
    const parse = (bytes) => JSON.parse(Buffer.from(bytes));
    return [
      async () => parse((await client.send(new aws.InvokeModelCommand(input))).body).content[0].text,
      async () => gather((await client.send(new aws.InvokeModelWithResponseStreamCommand(input))).body, (event) => parse(event.chunk.bytes).delta?.text),
    ];
  },
  async vertex() {
    const { GoogleGenAI } = await import("@google/genai");
    const { models } = new GoogleGenAI({ vertexai: true });
    const input = { model: "small", contents: "hi", config: { maxOutputTokens: 100 } };
    return [
      async () => (await models.generateContent(input)).text,
      async () => gather(await models.generateContentStream(input), (chunk) => chunk.text),
    ];
  },
  async azure() {
    const { AzureOpenAI } = await import("openai");
    const { completions } = new AzureOpenAI({ apiVersion: "2024-10-21", baseURL: null, maxRetries: 0 }).chat;
    const input = { model: "our-deployment", max_tokens: 100, messages };
    return [
      async () => (await completions.create(input)).choices[0].message.content,
      async () => gather(await completions.create({ ...input, stream: true }), (chunk) => chunk.choices[0].delta.content),
    ];
  },
};

const [whole, streamed] = await clouds[process.argv[2]]();
const texts = [await whole(), await streamed()];
const crowd = await Promise.all(Array.from({ length: 20 }, () => whole().catch((error) => error.status ?? error.$metadata?.httpStatusCode ?? error.message)));
console.log(JSON.stringify({ texts, crowd }));
process.exit();
