import type { Descriptions } from "../descriptions.ts";

export const streamParserDescriptions: Descriptions = {
  states: {
    "": {
      en: ["Reply", "One reply of the model, as it arrives."],
      "zh-CN": ["回复", "模型的一次回复，边接收边解析。"],
    },
    open: {
      en: ["Receiving", "The connection to the provider is open."],
      "zh-CN": ["接收中", "与提供商的连接处于打开状态。"],
    },
    "open.waiting": {
      en: ["Waiting for the first word", "The request is out, and nothing has come back yet."],
      "zh-CN": ["等待首个字", "请求已发出，尚未收到任何内容。"],
    },
    "open.reasoning": {
      en: ["Thinking", "The model is reasoning before it answers."],
      "zh-CN": ["思考中", "模型正在作答前进行推理。"],
    },
    "open.text": {
      en: ["Writing text", "The model is writing to the reader."],
      "zh-CN": ["输出文字", "模型正在输出给人看的文字。"],
    },
    "open.toolCall": {
      en: ["Writing a call", "The model is writing the arguments of a tool call."],
      "zh-CN": ["输出调用", "模型正在输出工具调用的参数。"],
    },
    finished: {
      en: ["Complete", "The provider has marked the reply as complete."],
      "zh-CN": ["已完整", "提供商已标记回复结束。"],
    },
    failed: {
      en: ["Failed", "No usable reply came. The agent decides whether to try again."],
      "zh-CN": ["失败", "没有收到可用的回复。是否重试由智能体决定。"],
    },
  },
  transitions: {
    "open reasoning.started": { en: "reasoning begins", "zh-CN": "开始推理" },
    "open text.started": { en: "text begins", "zh-CN": "开始输出文字" },
    "open call.started": { en: "a call begins", "zh-CN": "开始输出调用" },
    "open stream.finished [isEmptySummary]": { en: "the summary was empty", "zh-CN": "摘要为空" },
    "open stream.finished [else]": { en: "the reply ended", "zh-CN": "回复结束" },
    "open stream.closed": { en: "the stream ended early", "zh-CN": "数据流提前结束" },
    "open stream.stalled": { en: "it was silent too long", "zh-CN": "太久没有数据" },
    "open stream.broke": { en: "an error came", "zh-CN": "收到错误" },
  },
};
