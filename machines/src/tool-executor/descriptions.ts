import type { Descriptions } from "../descriptions.ts";

export const toolExecutorDescriptions: Descriptions = {
  states: {
    "": {
      en: ["Call", "One tool call, from the model's request to its one result."],
      "zh-CN": ["调用", "一次工具调用：从模型发起，到得出唯一的结果。"],
    },
    received: {
      en: ["Received", "It looks at how far an earlier run got with this call."],
      "zh-CN": ["已收到", "查看先前的运行把这次调用执行到了哪一步。"],
    },
    recovering: {
      en: [
        "Finding out what happened",
        "An earlier run began this call and was cut off. A command is never run twice.",
      ],
      "zh-CN": ["查明先前的结果", "先前的运行开始了这次调用，随后中断。命令绝不会重复执行。"],
    },
    validating: {
      en: ["Checking the call", "It checks the arguments, and works out what the call would do."],
      "zh-CN": ["检查调用", "检查参数，并算出这次调用会做什么。"],
    },
    authorising: {
      en: ["Applying your rules", "The mode and your rules decide whether it runs, asks first, or is refused."],
      "zh-CN": ["应用规则", "由模式和你的规则决定：直接执行、先询问，还是拒绝。"],
    },
    asking: {
      en: ["Posting the question", "It journals what it needs from you, so that any interface can show it."],
      "zh-CN": ["发出询问", "把需要你处理的事记入日志，任何界面都能显示。"],
    },
    waitingForPerson: {
      en: ["Waiting for you", "It needs your approval or your answer."],
      "zh-CN": ["等你处理", "需要你批准或回答。"],
    },
    reading: {
      en: ["Reading", "The tool is at work. It changes nothing, so it needs no room and no checkpoint."],
      "zh-CN": ["读取中", "工具正在工作。它不做任何改动，因此无需名额，也无需检查点。"],
    },
    executing: {
      en: ["Execution", "A tool that may change files does its work."],
      "zh-CN": ["执行", "可能改动文件的工具执行它的工作。"],
    },
    "executing.queued": {
      en: ["Queued to run", "It waits for room, since only so many commands run at once."],
      "zh-CN": ["排队等待执行", "同时运行的命令数量有限，正在等待名额。"],
    },
    "executing.declaringIntent": {
      en: [
        "Saving a checkpoint",
        "It snapshots the files and journals what it will change, so that a crash loses nothing.",
      ],
      "zh-CN": ["保存检查点", "为文件拍快照，并记下即将做的改动，即使崩溃也不会丢失内容。"],
    },
    "executing.running": {
      en: ["Running", "The tool is at work."],
      "zh-CN": ["运行中", "工具正在工作。"],
    },
    delegating: {
      en: ["Subtask", "A subtask does the work of this call."],
      "zh-CN": ["子任务", "这次调用的工作由子任务完成。"],
    },
    "delegating.opening": {
      en: ["Starting the subtask", "It creates the subtask, or continues one that exists."],
      "zh-CN": ["启动子任务", "创建子任务，或继续已有的子任务。"],
    },
    "delegating.waitingForChild": {
      en: ["Waiting for the subtask", "The subtask is at work."],
      "zh-CN": ["等待子任务", "子任务正在工作。"],
    },
    "delegating.collecting": {
      en: ["Taking its result", "It words what the parent is told of the subtask."],
      "zh-CN": ["收取结果", "整理要告知父任务的内容。"],
    },
    recording: {
      en: ["Recording the result", "It writes the call's result to the journal."],
      "zh-CN": ["记录结果", "把调用的结果写入日志。"],
    },
    settled: {
      en: ["Done", "The call has its result, which the model reads in its next turn."],
      "zh-CN": ["已结束", "调用已有结果，模型将在下一轮读到。"],
    },
    proposed: {
      en: ["Result offered", "The call offers the agent's final result, so delivery takes over."],
      "zh-CN": ["已提交结果", "这次调用给出了智能体的最终结果，接下来进入交付。"],
    },
    suspended: {
      en: ["Suspended", "The run has stopped. The call is taken up again on resume."],
      "zh-CN": ["已挂起", "运行已停止。恢复后会继续处理这次调用。"],
    },
  },
  transitions: {
    "[toldToStop]": { en: "told to stop", "zh-CN": "收到停止指令" },
    error: { en: "something broke", "zh-CN": "出现内部错误" },
    "received [wasDelegated]": { en: "its subtask had started", "zh-CN": "子任务先前已启动" },
    "received [wasStarted]": { en: "it was cut off earlier", "zh-CN": "先前被中断" },
    "received [else]": { en: "it is new", "zh-CN": "是新调用" },
    "recovering done [gaveOutcome]": { en: "it must not run again", "zh-CN": "不可再次执行" },
    "recovering done [else]": { en: "it is safe to run again", "zh-CN": "可以安全重做" },
    "validating done": { en: "checked", "zh-CN": "检查完毕" },
    "authorising [isRefused]": { en: "it is invalid or forbidden", "zh-CN": "无效或被禁止" },
    "authorising [needsPerson]": { en: "it needs you", "zh-CN": "需要你处理" },
    "authorising [isSubtask]": { en: "it is for a subtask", "zh-CN": "交给子任务" },
    "authorising [isCompletion]": { en: "it offers the final result", "zh-CN": "给出最终结果" },
    "authorising [isRead]": { en: "it only reads", "zh-CN": "只是读取" },
    "authorising [else]": { en: "it is allowed", "zh-CN": "已获允许" },
    "asking done": { en: "asked", "zh-CN": "已询问" },
    "waitingForPerson approved [isSubtask]": { en: "you approved the subtask", "zh-CN": "你批准了子任务" },
    "waitingForPerson approved [isRead]": { en: "you approved the read", "zh-CN": "你批准了读取" },
    "waitingForPerson approved [else]": { en: "you approved", "zh-CN": "你已批准" },
    "waitingForPerson answered": { en: "answered or refused", "zh-CN": "已回答或拒绝" },
    "reading done": { en: "the tool has ended", "zh-CN": "工具已结束" },
    "executing.queued slot.granted": { en: "there is room", "zh-CN": "有名额了" },
    "executing.declaringIntent done [gaveOutcome]": { en: "it cannot begin", "zh-CN": "无法开始" },
    "executing.declaringIntent done [else]": { en: "saved", "zh-CN": "已保存" },
    "executing.running done": { en: "the tool has ended", "zh-CN": "工具已结束" },
    "delegating.opening done [gaveOutcome]": { en: "nothing to wait for", "zh-CN": "无需等待" },
    "delegating.opening done [else]": { en: "started", "zh-CN": "已启动" },
    "delegating.waitingForChild done": { en: "the subtask has stopped", "zh-CN": "子任务已停下" },
    "delegating.collecting done [gaveOutcome]": { en: "it has ended", "zh-CN": "它已结束" },
    "delegating.collecting done [else]": { en: "it was only suspended", "zh-CN": "它只是被挂起" },
    "recording done": { en: "recorded", "zh-CN": "已记录" },
  },
};
