import type { Descriptions } from "../descriptions.ts";

export const taskDescriptions: Descriptions = {
  states: {
    "": {
      en: ["Agent", "One agent's turns: it asks the model, runs the reply's calls, and delivers its work."],
      "zh-CN": ["智能体", "一个智能体的各个轮次：询问模型、执行回复中的调用、交付成果。"],
    },
    deciding: {
      en: [
        "Choosing the next step",
        "It reads the journal to see what is left to do. Every turn and every resume starts here.",
      ],
      "zh-CN": ["决定下一步", "读取日志，看还有什么要做。每一轮和每次恢复都从这里开始。"],
    },
    preparing: {
      en: ["Preparing a turn", "It gathers the calls' results, new messages and facts about the folder for the model."],
      "zh-CN": ["准备新一轮", "为模型汇总调用结果、新消息和文件夹的现状。"],
    },
    requesting: {
      en: ["Request", "It sends one request to the model, and holds one of the run's request slots meanwhile."],
      "zh-CN": ["请求", "向模型发送一次请求，其间占用一个请求名额。"],
    },
    "requesting.queued": {
      en: [
        "Queued for the model",
        "Every slot is in use, the provider has asked for a pause, or a sibling is filling the cache.",
      ],
      "zh-CN": ["排队等待模型", "名额已满、提供商要求暂缓，或同级任务正在写入缓存。"],
    },
    "requesting.admitting": {
      en: ["Checking the budget", "It makes sure that the run may send another request, and journals it."],
      "zh-CN": ["检查预算", "确认本次运行还能再发请求，并将请求记入日志。"],
    },
    "requesting.streaming": {
      en: ["Asking the model", "The request is out, and the reply is arriving. Calls that only read start at once."],
      "zh-CN": ["询问模型", "请求已发出，回复正在传来。只读的调用会立即开始。"],
    },
    recovering: {
      en: ["Judging the failure", "The request has failed. The kind of failure decides what is tried next."],
      "zh-CN": ["判断失败原因", "请求失败了。下一步怎么做，取决于失败的类型。"],
    },
    backingOff: {
      en: ["Waiting to retry", "It waits before it sends the same request again, longer each time."],
      "zh-CN": ["等待重试", "稍候再发送同一请求，每次等得更久。"],
    },
    condensing: {
      en: [
        "Condensing",
        "A summary takes the place of the older turns, so that the conversation fits the model's window.",
      ],
      "zh-CN": ["压缩对话", "用摘要替代较早的轮次，让对话放得进模型的上下文窗口。"],
    },
    paused: {
      en: [
        "Paused",
        "The budget is spent, or the provider cannot be used. Nothing is lost, and resuming goes on from here.",
      ],
      "zh-CN": ["已暂停", "预算用尽，或提供商不可用。不会丢失任何内容，恢复后从这里继续。"],
    },
    settling: {
      en: ["Calls", "Each call of the reply is carried out, until all have a result."],
      "zh-CN": ["调用", "逐个执行回复中的调用，直到全部有了结果。"],
    },
    "settling.runningTools": {
      en: ["Running tools", "Reads run together, and changes one at a time."],
      "zh-CN": ["运行工具", "读取同时进行，改动逐个进行。"],
    },
    "settling.waitingForPerson": {
      en: ["Waiting for you", "A call needs your approval or your answer."],
      "zh-CN": ["等你处理", "有调用需要你批准或回答。"],
    },
    "settling.waitingForChildren": {
      en: ["Waiting for subtasks", "It has handed work to subtasks, and goes on when the last of them ends."],
      "zh-CN": ["等待子任务", "工作已交给子任务，最后一个结束后继续。"],
    },
    runningStopHooks: {
      en: ["Running stop hooks", "Your hooks decide whether the agent may stop here."],
      "zh-CN": ["运行停止钩子", "由你的钩子决定智能体能否就此停下。"],
    },
    waitingForMessage: {
      en: ["Your turn", "The model has answered without a call, and waits for your next message."],
      "zh-CN": ["轮到你了", "模型已作答且没有发起调用，正在等你的下一条消息。"],
    },
    delivering: {
      en: ["Delivering its work", "Its finished work is checked, and then merged, held or sent back."],
      "zh-CN": ["交付成果", "检查完成的工作，然后合并、暂存或退回。"],
    },
    completing: {
      en: ["Recording the result", "It records its result, unless a message has come that it must read first."],
      "zh-CN": ["记录结果", "记录结果；如果其间来了消息，则先处理消息。"],
    },
    stopping: {
      en: ["Stopping", "It waits until its calls and their processes have ended."],
      "zh-CN": ["正在停止", "等待它的调用及其进程全部结束。"],
    },
    ending: {
      en: [
        "Closing without success",
        "It saves its files, closes its open calls, and records why it did not complete.",
      ],
      "zh-CN": ["未完成，正在收尾", "保存文件、关闭未结束的调用，并记录未能完成的原因。"],
    },
    ended: {
      en: ["Ended", "The agent has completed, failed or been cancelled."],
      "zh-CN": ["已结束", "智能体已完成、失败或被取消。"],
    },
    suspended: {
      en: ["Suspended", "The run has stopped. Resuming takes the agent up where it was."],
      "zh-CN": ["已挂起", "运行已停止。恢复后，智能体从原处继续。"],
    },
  },
  transitions: {
    "[toldToStop]": { en: "told to stop", "zh-CN": "收到停止指令" },
    error: { en: "something broke", "zh-CN": "出现内部错误" },
    "deciding [hasEnded]": { en: "it is over", "zh-CN": "已有最终结果" },
    "deciding [hasOpenCalls]": { en: "the reply has calls", "zh-CN": "回复中有调用" },
    "deciding [hasFailed]": { en: "it has no usable result", "zh-CN": "没有可用的结果" },
    "deciding [owesStopHooks]": { en: "it wants to stop", "zh-CN": "它打算停下" },
    "deciding [hasResultToDeliver]": { en: "it offers a result", "zh-CN": "它给出了结果" },
    "deciding [hasResult]": { en: "a message came with its result", "zh-CN": "给出结果时来了消息" },
    "deciding [handsTurnToPerson]": { en: "the reply has no call", "zh-CN": "回复中没有调用" },
    "deciding [atMistakeLimit]": { en: "three replies got nowhere", "zh-CN": "连续三次回复毫无进展" },
    "deciding [else]": { en: "there is more to do", "zh-CN": "还有事要做" },
    "preparing done [mayCondense]": { en: "a summary is needed first", "zh-CN": "需要先做摘要" },
    "preparing done [else]": { en: "the turn is ready", "zh-CN": "本轮已就绪" },
    "requesting.queued slot.granted": { en: "a slot is free", "zh-CN": "有了空闲名额" },
    "requesting.admitting done [admitted]": { en: "the request may go", "zh-CN": "可以发送请求" },
    "requesting.admitting done [else]": { en: "no more requests may go", "zh-CN": "不能再发请求" },
    "requesting.streaming reply.whole [isSummary]": { en: "the summary has come", "zh-CN": "摘要已收到" },
    "requesting.streaming reply.whole [else]": { en: "the reply is complete", "zh-CN": "回复已完整" },
    "requesting.streaming reply.failed": { en: "the request failed", "zh-CN": "请求失败" },
    "recovering [mayRetry]": { en: "another try may work", "zh-CN": "重试或许可行" },
    "recovering [mayFallBack]": { en: "a fallback model takes over", "zh-CN": "改用备用模型" },
    "recovering [isSummary]": { en: "no summary could be had", "zh-CN": "未能得到摘要" },
    "recovering [isOutage]": { en: "the provider cannot be used", "zh-CN": "提供商不可用" },
    "recovering [mayDropRefused]": { en: "what was refused is left out", "zh-CN": "已去掉被拒的内容" },
    "recovering [mayCondense]": { en: "the conversation is too long", "zh-CN": "对话过长" },
    "recovering [else]": { en: "the provider refuses it", "zh-CN": "提供商拒绝该请求" },
    "backingOff after backOff": { en: "the wait is over", "zh-CN": "等待结束" },
    "condensing done": { en: "the conversation is shorter", "zh-CN": "对话已缩短" },
    "settling [callsAreOver]": { en: "every call is over", "zh-CN": "调用全部结束" },
    "settling.runningTools [waitsForPerson]": { en: "a call needs you", "zh-CN": "有调用需要你" },
    "settling.runningTools [waitsForChildren]": { en: "subtasks have started", "zh-CN": "子任务已开始" },
    "settling.waitingForPerson [not waitsForPerson]": { en: "the wait is over", "zh-CN": "等待结束" },
    "settling.waitingForChildren [not waitsForChildren]": { en: "the wait is over", "zh-CN": "等待结束" },
    "runningStopHooks done [stopWasRefused]": { en: "a hook says to go on", "zh-CN": "钩子要求继续" },
    "runningStopHooks done [else]": { en: "the hooks agree", "zh-CN": "钩子同意" },
    "waitingForMessage message.queued": { en: "you sent a message", "zh-CN": "你发来了消息" },
    "delivering delivery.ended [workIsSafe]": { en: "its work is delivered or held", "zh-CN": "成果已交付或暂存" },
    "delivering delivery.ended [deliveryFailed]": { en: "the delivery failed", "zh-CN": "交付失败" },
    "delivering delivery.ended [wasDiscarded]": { en: "its work was discarded", "zh-CN": "成果被丢弃" },
    "delivering delivery.ended [else]": { en: "its work came back", "zh-CN": "成果被退回" },
    "completing done": { en: "recorded", "zh-CN": "已记录" },
    "stopping [cancelledAndQuiet]": { en: "it was cancelled", "zh-CN": "它已被取消" },
    "stopping [callsAreOver]": { en: "nothing runs any more", "zh-CN": "已无调用在运行" },
    "ending done": { en: "recorded", "zh-CN": "已记录" },
  },
};
