/** The runtime's errors and warnings, as `translator` takes them. Of two that overlap, the longer comes first. */
export const sentences: Record<string, string> = {
  // Tasks and their calls
  "There is no task with the id {}.": "没有 ID 为 $1 的任务。",
  "There is no root task with the id {}.": "没有 ID 为 $1 的根任务。",
  "A task with the id {} already exists.": "ID 为 $1 的任务已存在。",
  "Task {} is running. Stop it or let it finish first.": "任务 $1 正在运行。请先停止它，或等它结束。",
  "There is nothing to cancel: {} has ended.": "无需取消：$1 已结束。",
  "There is nothing to cancel: {} is not running.": "无需取消：$1 没有在运行。",
  "{} is a workflow, which reads no messages. Tell one of its agents instead.":
    "$1 是工作流，不接收消息。请改发给它的某个智能体。",
  "The subtask {} has ended.": "子任务 $1 已结束。",
  "Tell {} instead, which can have it continued.": "请改发给 $1，它可以让该子任务继续。",
  "That came too late: the {} is no longer waiting for a person.": "来不及了：该调用已不再等待处理。",
  "That came too late: the {} has been {} already.": "来不及了：此事已有决定。",
  "That came too late: {} no longer offers the work that was shown.": "来不及了：$1 已不再提交当时显示的成果。",
  "No prefix covers that call: approve it once.": "没有能涵盖该调用的前缀，请单次批准。",
  "The user refused this call.": "你拒绝了此调用。",
  "The user chose not to answer.": "你选择了不回答。",
  "The user cancelled this subtask.": "你取消了此子任务。",
  "The user reviewed its work, and discarded it.": "你审查并丢弃了它的成果。",
  "The user took the task back.": "你回退了任务。",
  "Three replies in a row got nowhere.": "连续三次回复都没有进展。",
  "It gave up, and did not say why.": "它放弃了，且没有说明原因。",
  "{} results did not fit the schema. In the last:": "$1 次结果都不符合要求的格式。最后一次：",
  "The budget of {} is spent.": "预算（$1）已用完。",
  "A hook blocked the message: {}": "钩子拦截了这条消息：$1",
  "The task has no message, since a hook blocked it. Send another.":
    "消息被钩子拦截，任务没有可处理的消息。请再发一条。",
  "{} was not attached: {}": "未附上 $1：$2",
  "The mentions from @{} on were not attached: there are too many.": "引用过多，从 @$1 起均未附上。",
  "does not exist. Find the right path with list_files or search_files.": "不存在。",
  // Approvals
  "Edits need approval.": "编辑需要批准。",
  "Commands need approval.": "命令需要批准。",
  "MCP calls need approval.": "MCP 调用需要批准。",
  "Reaching the web needs approval.": "访问网络需要批准。",
  "Workflows need approval.": "工作流需要批准。",
  "Pages from {} need approval.": "访问 $1 的页面需要批准。",
  "{} is outside the workspace.": "$1 在工作区之外。",
  "{} is protected.": "$1 受保护。",
  "{} is off limits: the project's ignore rules cover it.": "$1 被项目的忽略规则涵盖，不可访问。",
  "{} may not be changed: a deny rule covers it.": "$1 被拒绝规则涵盖，不可修改。",
  // Going back
  "The task's folder, {}, is gone.": "任务的文件夹 $1 已不存在。",
  "The task {} works in {}, which is gone. If it has moved, name it with -w.":
    "任务 $1 的文件夹 $2 已不存在。如果它被移动了，请用 -w 指定。",
  "{} works in a copy, and its work is kept apart. Its diff is a patch to apply or reverse.":
    "$1 在副本中工作，成果单独保存。可以应用或反向应用它的补丁。",
  "{} is a workflow, which has no conversation. Restore its files, then start it again.":
    "$1 是工作流，没有对话。请还原它的文件，然后重新启动。",
  "{} is a workflow. Fork one of its agents, or edit it and start it with the same id.":
    "$1 是工作流。请分叉它的某个智能体，或修改后用同一 ID 启动。",
  "There is no event {} in the life of {}, which spans {} to {}.": "$2 没有事件 $1，它的事件范围是 $3 到 $4。",
  "These were not taken back, because the same lines have changed since: {}":
    "以下文件的相同行此后已被修改，因此未回退：$1",
  "A change to the files of {} was cut off. Restore or resume it first.":
    "对 $1 的文件的改动被中断了。请先还原或继续它。",
  // Providers
  "No model provider is set up. Set a key: export ANTHROPIC_API_KEY=... (or OPENAI_API_KEY, OPENROUTER_API_KEY).":
    "尚未配置模型提供商。请设置密钥：export ANTHROPIC_API_KEY=...（或 OPENAI_API_KEY、OPENROUTER_API_KEY）。",
  "Or use a local model: --provider ollama --model NAME (or --provider lmstudio).":
    "或使用本地模型：--provider ollama --model 名称（或 --provider lmstudio）。",
  "`troupe doctor` lists every provider, and `troupe demo` needs no key.":
    "`troupe doctor` 会列出所有提供商，`troupe demo` 无需密钥。",
  "The provider {} needs a key: set {}.": "提供商 $1 需要密钥：请设置 $2。",
  "The provider {} needs a URL: pass --base-url or set {}.": "提供商 $1 需要 URL：请传入 --base-url 或设置 $2。",
  "The provider {} has no default model: name one with --model.": "提供商 $1 没有默认模型，请指定一个。",
  "Unknown provider {}. Choose from: {}.": "未知的提供商 $1。可选：$2。",
  "The base URL for {} is journalled, so it may hold no password and no query.":
    "$1 的基础 URL 会写入日志，因此不能含有密码或查询参数。",
  "No list of models came from {}: {}": "无法从 $1 获取模型列表：$2",
  "Its answer is not a list of models.": "它的回答不是模型列表。",
  "The connection to the provider failed: {}": "连接提供商失败：$1",
  "The provider's answer is unreadable: {}": "无法解析提供商的回答：$1",
  "The provider refused an image, so the task goes on without the images that it has had so far.":
    "提供商拒绝了一张图片，任务将不带此前的图片继续。",
  "A limit on cost needs a price, and {} has already used a model that has none.":
    "费用上限需要价格，而 $1 已用过没有价格的模型。",
  "A limit on cost needs a price, and {} has none.": "费用上限需要价格，而 $1 没有价格。",
  'Try `troupe models --refresh`, give it one under "models" in the settings, or limit tokens instead.':
    "请运行 `troupe models --refresh`、在设置中为它填写价格，或改为限制令牌数。",
  // Settings
  "Unknown mode {}. Choose from: {}.": "未知的模式 $1。可选：$2。",
  'Unknown profile "{}".': "未知的配置“$1”。",
  'unknown setting "{}" is ignored.': "未知的设置“$1”已被忽略。",
  "{} cannot be read: {}": "无法读取 $1：$2",
  "The workspace {} does not exist.": "工作区 $1 不存在。",
  "Cannot add to {} without changing what it says. Save it as plain JSON or YAML.":
    "无法在不改变原意的前提下写入 $1。请将它保存为普通的 JSON 或 YAML。",
  "Run `troupe trust`, or pass --trust.": "请运行 `troupe trust`，或传入 --trust。",
  "must be more than {}.": "必须大于 $1。",
  "must be at least {}.": "不能小于 $1。",
  "must be a whole number": "必须是整数",
  "must not be empty": "不能为空",
  "not a valid regular expression": "不是有效的正则表达式",
  "Invalid {}: ": "$1 无效：",
  // Batches
  "There is no batch with the id {}.": "没有 ID 为 $1 的批处理。",
  "The batch {} is running. Cancel it or let it finish first.": "批处理 $1 正在运行。请先取消它，或等它结束。",
  "The batch {} was started on another machine.": "批处理 $1 是在另一台机器上启动的。",
  "The batch {} was cut off while it changed your files. Retry it to mend that.":
    "批处理 $1 在修改你的文件时被中断。请重试以修复。",
  "There is nothing to undo in {}.": "$1 中没有可撤销的内容。",
  "The row {} cannot be applied without {}, which it needs.": "行 $1 依赖 $2，不能单独应用。",
  "The row {} cannot be undone without {}, which needs it.": "行 $1 被 $2 依赖，不能单独撤销。",
  "The row {} needs {}, which has not succeeded.": "行 $1 依赖 $2，而后者尚未成功。",
  "Undo the one that is applied first.": "请先撤销已应用的那一个。",
  "A request may have at most {} MB.": "一个请求最多 $1 MB。",
};
