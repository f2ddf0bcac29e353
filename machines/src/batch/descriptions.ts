import type { Descriptions } from "../descriptions.ts";

export const batchDescriptions: Descriptions = {
  states: {
    "": {
      en: ["Batch", "One run of a batch: a task for each row of a table."],
      "zh-CN": ["批次", "批次的一次运行：表格的每一行对应一个任务。"],
    },
    preparing: {
      en: ["Reading the table", "It stores the rows, and works out which are still to run."],
      "zh-CN": ["读取表格", "保存各行，并确定哪些行还需要运行。"],
    },
    dispatching: {
      en: ["Handing out rows", "It queues the rows that are due."],
      "zh-CN": ["分发各行", "把待运行的行加入队列。"],
    },
    running: {
      en: ["Rows", "Each row runs as a task, in a copy of its own."],
      "zh-CN": ["各行", "每一行作为一个任务，在自己的副本中运行。"],
    },
    "running.working": {
      en: ["Running rows", "Rows start as others end."],
      "zh-CN": ["运行各行", "有行结束，就启动新的行。"],
    },
    "running.draining": {
      en: ["Letting rows finish", "No further row starts. Those under way go on."],
      "zh-CN": ["等待各行结束", "不再启动新的行，进行中的行继续运行。"],
    },
    "running.interrupting": {
      en: ["Interrupting rows", "The rows under way are stopped so that they can be resumed."],
      "zh-CN": ["中断各行", "停止进行中的行，之后可以恢复。"],
    },
    shipping: {
      en: ["Shipping to branches", "It puts the work of each successful row on its branch."],
      "zh-CN": ["提交到分支", "把每个成功行的成果提交到对应的分支。"],
    },
    applying: {
      en: ["Applying rows", "It merges the successful rows into your folder."],
      "zh-CN": ["应用各行", "把成功的行合并到你的文件夹。"],
    },
    reporting: {
      en: ["Writing the report", "It writes the results and the report."],
      "zh-CN": ["生成报告", "写出结果和报告。"],
    },
    ending: {
      en: ["Summing up", "It works out how the batch has ended."],
      "zh-CN": ["汇总", "判定批次的最终状态。"],
    },
    completed: {
      en: ["Completed", "Every row has succeeded."],
      "zh-CN": ["已完成", "所有行都成功了。"],
    },
    failed: {
      en: ["Failed", "A row has failed, or the results could not be applied or written."],
      "zh-CN": ["失败", "有行失败，或结果无法应用或写出。"],
    },
    paused: {
      en: ["Paused", "The provider cannot be used. The next run resumes the unfinished rows."],
      "zh-CN": ["已暂停", "提供商不可用。下次运行会继续未完成的行。"],
    },
    blocked: {
      en: ["Waiting for you", "No row has failed, and some need your approval or your answer."],
      "zh-CN": ["等你处理", "没有行失败，但有些行需要你批准或回答。"],
    },
    over_budget: {
      en: ["Over budget", "The budget is spent. A run with a larger one resumes the unfinished rows."],
      "zh-CN": ["超出预算", "预算已用尽。提高预算后再运行，会继续未完成的行。"],
    },
    interrupted: {
      en: ["Interrupted", "The batch was stopped. The next run resumes the unfinished rows."],
      "zh-CN": ["已中断", "批次已停止。下次运行会继续未完成的行。"],
    },
    detached: {
      en: ["Left to the workers", "The workers go on without the process that started the batch."],
      "zh-CN": ["已交给工作进程", "工作进程继续运行，不再需要启动批次的进程。"],
    },
  },
  transitions: {
    "[toldToStop]": { en: "told to stop", "zh-CN": "收到停止指令" },
    error: { en: "something broke", "zh-CN": "出现内部错误" },
    "preparing done": { en: "stored", "zh-CN": "已保存" },
    "dispatching done [detaches]": { en: "nobody waits for it", "zh-CN": "无需等待" },
    "dispatching done [else]": { en: "queued", "zh-CN": "已入队" },
    "running done [ships]": { en: "rows go on branches", "zh-CN": "各行要提交到分支" },
    "done [applies]": { en: "rows are to be applied", "zh-CN": "各行要被应用" },
    "running done [else]": { en: "no row runs any more", "zh-CN": "已无行在运行" },
    "running.draining [interrupted]": { en: "it was interrupted", "zh-CN": "已被中断" },
    "shipping done [else]": { en: "shipped", "zh-CN": "已提交" },
    "applying done [sentRowsBack]": { en: "rows had conflicts", "zh-CN": "有行发生冲突" },
    "applying done [else]": { en: "applying is over", "zh-CN": "应用结束" },
    "reporting done": { en: "written", "zh-CN": "已写出" },
    "ending [allSucceeded]": { en: "all rows succeeded", "zh-CN": "所有行都成功" },
    "ending [metOutage]": { en: "the provider is unusable", "zh-CN": "提供商不可用" },
    "ending [needsPerson]": { en: "rows need you", "zh-CN": "有行需要你处理" },
    "ending [spentBudget]": { en: "the budget is spent", "zh-CN": "预算已用尽" },
    "ending [leftUnfinished]": { en: "rows are unfinished", "zh-CN": "有行未完成" },
    "ending [else]": { en: "something failed", "zh-CN": "有失败" },
  },
};
