import type { Descriptions } from "../descriptions.ts";

export const deliveryDescriptions: Descriptions = {
  states: {
    "": {
      en: ["Delivery", "Takes finished work to where it belongs."],
      "zh-CN": ["交付", "把完成的工作送到它该去的地方。"],
    },
    snapshotting: {
      en: ["Saving the work", "It takes a snapshot of the files as the agent left them."],
      "zh-CN": ["保存成果", "为智能体留下的文件拍快照。"],
    },
    inspecting: {
      en: ["Looking it over", "It looks for what would stop a delivery, such as conflict markers."],
      "zh-CN": ["初步检视", "查找妨碍交付的问题，例如残留的冲突标记。"],
    },
    checking: {
      en: ["Running its check", "The task's own command has to pass."],
      "zh-CN": ["运行检查", "任务自带的检查命令必须通过。"],
    },
    ready: {
      en: ["Choosing where it goes", "The work is sound. It is merged, held, shipped or reviewed, as was planned."],
      "zh-CN": ["决定去向", "成果没有问题，按计划合并、暂存、提交到分支或送审。"],
    },
    askingForReview: {
      en: ["Posting it for review", "It journals exactly the work that you will be shown."],
      "zh-CN": ["提交审查", "把将要展示给你的成果原样记入日志。"],
    },
    awaitingReview: {
      en: ["Waiting for your review", "Nothing is merged until you accept it."],
      "zh-CN": ["等你审查", "在你接受之前，不会合并任何内容。"],
    },
    shipping: {
      en: ["Shipping to a branch", "It commits the work to a branch, and leaves your folder as it is."],
      "zh-CN": ["提交到分支", "把成果提交到分支，你的文件夹保持不变。"],
    },
    landing: {
      en: ["Merge", "The work goes into its target folder, which takes one merge at a time."],
      "zh-CN": ["合并", "把成果并入目标文件夹，每次只进行一个合并。"],
    },
    "landing.queued": {
      en: ["Waiting for its turn", "Other work is being merged into the same folder."],
      "zh-CN": ["排队等待合并", "另一份成果正在并入同一文件夹。"],
    },
    "landing.merging": {
      en: ["Merging", "It merges the work with the target's files in Troupe's store. No folder changes yet."],
      "zh-CN": ["合并中", "在 Troupe 的存储中与目标文件合并，此时还不改动任何文件夹。"],
    },
    "landing.catchingUp": {
      en: [
        "Updating its copy",
        "It puts the merged files in the agent's copy, to resolve a conflict or verify them there.",
      ],
      "zh-CN": ["更新副本", "把合并后的文件放进智能体的副本，以便在那里解决冲突或验证。"],
    },
    "landing.settingUpCopy": {
      en: ["Setting up its copy", "It runs the project's setup in the copy, if the merge calls for it."],
      "zh-CN": ["初始化副本", "如有需要，在副本中运行项目的初始化命令。"],
    },
    "landing.verifying": {
      en: ["Verifying", "The project's verify command has to pass on the merged files."],
      "zh-CN": ["验证中", "合并后的文件必须通过项目的验证命令。"],
    },
    "landing.applying": {
      en: ["Writing the files", "It writes the merged files to the target folder."],
      "zh-CN": ["写入文件", "把合并后的文件写入目标文件夹。"],
    },
    "landing.settingUpTarget": {
      en: ["Setting up the target", "It runs the project's setup in the target, if the merge calls for it."],
      "zh-CN": ["初始化目标", "如有需要，在目标文件夹中运行项目的初始化命令。"],
    },
    overtaken: {
      en: ["Overtaken", "Files changed while they were being merged, so nothing was written."],
      "zh-CN": ["被抢先改动", "合并期间文件发生了变化，因此没有写入任何内容。"],
    },
    returning: {
      en: ["Sending it back", "It tells the agent what is wrong, if the agent has a try left."],
      "zh-CN": ["正在退回", "如果智能体还有机会，就告诉它问题所在。"],
    },
    delivered: {
      en: ["Delivered", "The work is where it belongs."],
      "zh-CN": ["已交付", "成果已到位。"],
    },
    held: {
      en: ["Held", "The work is kept in Troupe's store until someone accepts or discards it."],
      "zh-CN": ["已暂存", "成果保存在 Troupe 的存储中，等待被接受或丢弃。"],
    },
    returned: {
      en: ["Sent back", "The agent has its work back, with the reason."],
      "zh-CN": ["已退回", "成果连同原因已退回给智能体。"],
    },
    discarded: {
      en: ["Discarded", "The work was not merged. It can still be seen and restored."],
      "zh-CN": ["已丢弃", "成果未被合并，但仍可查看和恢复。"],
    },
    failed: {
      en: ["Not delivered", "The work could not be delivered. It is kept, unmerged."],
      "zh-CN": ["未能交付", "成果无法交付，已保留但未合并。"],
    },
    suspended: {
      en: ["Put off", "The work stays as it is, and is delivered later from the start."],
      "zh-CN": ["已推迟", "成果保持原样，之后从头重新交付。"],
    },
  },
  transitions: {
    "[toldToStop]": { en: "told to stop", "zh-CN": "收到停止指令" },
    error: { en: "something broke", "zh-CN": "出现内部错误" },
    "done [toldToStop]": { en: "told to stop", "zh-CN": "收到停止指令" },
    "snapshotting done": { en: "saved", "zh-CN": "已保存" },
    "inspecting [hasProblem]": { en: "something is wrong", "zh-CN": "发现问题" },
    "inspecting [needsCheck]": { en: "it has a check", "zh-CN": "有检查要运行" },
    "inspecting [else]": { en: "no check is due", "zh-CN": "无需检查" },
    "checking done [foundProblem]": { en: "the check failed", "zh-CN": "检查未通过" },
    "checking done [else]": { en: "the check lets it go on", "zh-CN": "检查放行" },
    "ready [isToBeHeld]": { en: "it is to be held", "zh-CN": "计划暂存" },
    "ready [isToBeShipped]": { en: "it is for a branch", "zh-CN": "计划提交到分支" },
    "ready [needsReview]": { en: "it needs your review", "zh-CN": "需要你审查" },
    "ready [needsMerge]": { en: "it has changes to merge", "zh-CN": "有改动要合并" },
    "ready [else]": { en: "nothing to merge", "zh-CN": "无需合并" },
    "askingForReview done": { en: "posted", "zh-CN": "已提交" },
    "awaitingReview accepted": { en: "you accepted it", "zh-CN": "你已接受" },
    "awaitingReview sentBack": { en: "you sent it back", "zh-CN": "你已退回" },
    "awaitingReview discarded": { en: "you discarded it", "zh-CN": "你已丢弃" },
    "awaitingReview withdrawn": { en: "the agent got a message", "zh-CN": "智能体收到新消息" },
    "shipping done": { en: "shipped", "zh-CN": "已提交" },
    "landing.queued slot.granted": { en: "its turn has come", "zh-CN": "轮到它了" },
    "landing.merging done [needsCopy]": { en: "a conflict, or verify is due", "zh-CN": "有冲突或需要验证" },
    "landing.merging done [else]": { en: "it merges cleanly", "zh-CN": "合并无冲突" },
    "done [wasOvertaken]": { en: "files changed meanwhile", "zh-CN": "文件其间有变" },
    "landing.catchingUp done [else]": { en: "updated", "zh-CN": "已更新" },
    "landing.settingUpCopy done [hasProblem]": { en: "there is a conflict", "zh-CN": "存在冲突" },
    "landing.settingUpCopy done [else]": { en: "no conflict", "zh-CN": "没有冲突" },
    "landing.verifying done [foundProblem]": { en: "verify failed", "zh-CN": "验证未通过" },
    "landing.verifying done [else]": { en: "verify passed", "zh-CN": "验证通过" },
    "landing.applying done [else]": { en: "written", "zh-CN": "已写入" },
    "landing.settingUpTarget done": { en: "ready", "zh-CN": "已就绪" },
    "overtaken [mayMergeAgain]": { en: "it tries again", "zh-CN": "再试一次" },
    "overtaken [else]": { en: "it happened too often", "zh-CN": "发生次数过多" },
    "returning done [wentBack]": { en: "the agent can mend it", "zh-CN": "智能体可以修正" },
    "returning done [else]": { en: "no try is left", "zh-CN": "已无重试机会" },
  },
};
