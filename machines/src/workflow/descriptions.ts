import type { Descriptions } from "../descriptions.ts";

export const workflowDescriptions: Descriptions = {
  states: {
    "": {
      en: ["Workflow", "Runs a workflow's program, and delivers what its steps have done."],
      "zh-CN": ["工作流", "运行工作流的程序，并交付各步骤的成果。"],
    },
    starting: {
      en: ["Starting", "It looks at whether the workflow has already ended."],
      "zh-CN": ["启动中", "查看工作流是否已经结束。"],
    },
    running: {
      en: ["Program", "The program runs from its top. Steps that have ended give their stored results."],
      "zh-CN": ["程序", "程序从头运行，已结束的步骤直接给出保存的结果。"],
    },
    "running.deciding": {
      en: ["Running the program", "The program takes a result, or asks for further steps."],
      "zh-CN": ["运行程序", "程序正在处理结果，或发起新的步骤。"],
    },
    "running.waitingForSteps": {
      en: ["Waiting for steps", "Its agents, commands and questions are under way."],
      "zh-CN": ["等待步骤", "它的智能体、命令和提问正在进行。"],
    },
    cancellingSteps: {
      en: ["Cancelling leftover steps", "The program is over, so any step without a result is cancelled."],
      "zh-CN": ["取消剩余步骤", "程序已结束，尚无结果的步骤都会被取消。"],
    },
    delivering: {
      en: ["Delivering its work", "Its work is checked, and then merged or held."],
      "zh-CN": ["交付成果", "检查成果，然后合并或暂存。"],
    },
    completing: {
      en: ["Recording the result", "It records what the program returned."],
      "zh-CN": ["记录结果", "记录程序的返回值。"],
    },
    stopping: {
      en: ["Stopping", "It waits until the steps under way have stopped."],
      "zh-CN": ["正在停止", "等待进行中的步骤停下。"],
    },
    ending: {
      en: ["Closing without success", "It saves its files, and records why it did not complete."],
      "zh-CN": ["未完成，正在收尾", "保存文件，并记录未能完成的原因。"],
    },
    ended: {
      en: ["Ended", "The workflow has completed, failed or been cancelled."],
      "zh-CN": ["已结束", "工作流已完成、失败或被取消。"],
    },
    suspended: {
      en: ["Suspended", "The run has stopped. On resume, finished steps are not run again."],
      "zh-CN": ["已挂起", "运行已停止。恢复后，已完成的步骤不会重跑。"],
    },
  },
  transitions: {
    "[toldToStop]": { en: "told to stop", "zh-CN": "收到停止指令" },
    error: { en: "something broke", "zh-CN": "出现内部错误" },
    "starting [hasEnded]": { en: "it had already ended", "zh-CN": "先前已结束" },
    "starting [else]": { en: "there is more to do", "zh-CN": "还有事要做" },
    "running program.returned": { en: "the program returned", "zh-CN": "程序已返回" },
    "running program.threw [isRoot]": { en: "it threw, and can be mended", "zh-CN": "程序出错，可修正后继续" },
    "running program.threw [else]": { en: "the program threw", "zh-CN": "程序出错" },
    "running.deciding program.waiting": { en: "steps are under way", "zh-CN": "步骤进行中" },
    "running.waitingForSteps program.working": { en: "a step has ended", "zh-CN": "有步骤结束" },
    "cancellingSteps done [hasFailed]": { en: "the program had failed", "zh-CN": "程序已失败" },
    "cancellingSteps done [else]": { en: "no step is left", "zh-CN": "已无剩余步骤" },
    "delivering delivery.ended [workIsSafe]": { en: "its work is delivered or held", "zh-CN": "成果已交付或暂存" },
    "delivering delivery.ended [deliveryFailed]": { en: "the delivery failed", "zh-CN": "交付失败" },
    "delivering delivery.ended [wasDiscarded]": { en: "its work was discarded", "zh-CN": "成果被丢弃" },
    "delivering delivery.ended [else]": { en: "the delivery was put off", "zh-CN": "交付被推迟" },
    "completing done": { en: "recorded", "zh-CN": "已记录" },
    "stopping done [wasCancelled]": { en: "it was cancelled", "zh-CN": "它已被取消" },
    "stopping done [else]": { en: "nothing runs any more", "zh-CN": "已无步骤在运行" },
    "ending done": { en: "recorded", "zh-CN": "已记录" },
  },
};
