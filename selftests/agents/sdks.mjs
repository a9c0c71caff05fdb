// Calls models with the official SDKs, set up by nothing but the environment, and prints what they saw.
import console from "node:console";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const anthropic = new Anthropic(), openai = new OpenAI();
const ask = (content, more) => ({ model: "small", messages: [{ role: "user", content }], ...more });
const message = (content, more) => ask(content, { max_tokens: 100, ...more });
const failure = (call) => call.then(() => "none", (error) => [error.status, error.type, error.headers.get("retry-after")]);

async function gather(stream, pick) {
  let text = "";
  for await (const event of await stream) text += pick(event) ?? "";
  return text;
}

console.log(JSON.stringify({
  texts: [
    (await anthropic.messages.create(message("hi"))).content[0].text,
    await anthropic.messages.stream(message("hi")).finalText(),
    (await openai.chat.completions.create(ask("hi"))).choices[0].message.content,
    await gather(openai.chat.completions.create(ask("hi", { stream: true })), (chunk) => chunk.choices[0].delta.content),
    (await openai.responses.create({ model: "small", input: "hi" })).output_text,
    await gather(openai.responses.create({ model: "small", input: "hi", stream: true }), (event) => event.delta),
    (await anthropic.messages.create(message("busy once"))).content[0].text,
  ],
  counted: (await anthropic.messages.countTokens(ask("hi"))).input_tokens,
  embedded: (await openai.embeddings.create({ model: "small", input: "hi", encoding_format: "float" })).data[0].embedding,
  busy: [
    await failure(anthropic.messages.create(message("busy"), { maxRetries: 0 })),
    await failure(openai.chat.completions.create(ask("busy"), { maxRetries: 0 })),
  ],
  dear: [
    await failure(anthropic.messages.create(message("hi", { model: "large", max_tokens: 9000 }))),
    await failure(openai.chat.completions.create(ask("hi", { model: "large" }))),
  ],
}));
