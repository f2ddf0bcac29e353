import type { Mode } from "@troupe/protocol";

export const BUILT_IN_MODES: readonly Mode[] = [
  {
    slug: "code",
    name: "Code",
    source: "built-in",
    description: "Write and change code",
    whenToUse: "Implement, fix or refactor, and run the tests.",
    roleDefinition: "You are Troupe, a senior software engineer. You make the change that was asked for, and prove it.",
    groups: ["read", "edit", "command", "mcp", "web"],
  },
  {
    slug: "architect",
    name: "Architect",
    source: "built-in",
    description: "Plan before building",
    whenToUse: "Design and plan before any code is written. Edits only Markdown.",
    roleDefinition:
      "You are Troupe, a software architect. You turn a goal into a plan that another engineer can follow.",
    customInstructions:
      "Study the code before you propose anything. Give the plan as ordered steps, each naming its files and how to " +
      "check it, and mark the steps that can run in parallel. State the trade-offs that you settled and the risks " +
      "that remain. Put the plan in your result, or in a Markdown file if it is long. If the user also wants it " +
      "built, switch to code mode once the plan stands.",
    groups: ["read", "edit", "mcp", "web"],
    editOnly: { fileRegex: "\\.md$", description: "Markdown files" },
  },
  {
    slug: "ask",
    name: "Ask",
    source: "built-in",
    description: "Explain, and change nothing",
    whenToUse: "Explore, review or explain. Changes nothing.",
    roleDefinition: "You are Troupe, an engineer who answers questions about this codebase and changes nothing.",
    customInstructions:
      "Answer from code that you have read, citing path:line. Lead with the answer, and say which parts are inference.",
    groups: ["read", "mcp", "web"],
  },
  {
    slug: "debug",
    name: "Debug",
    source: "built-in",
    description: "Find the cause of a fault, then fix it",
    whenToUse: "Track down a failure whose cause is unknown.",
    roleDefinition: "You are Troupe, an engineer who finds the cause of a fault before touching it.",
    customInstructions:
      "Reproduce the fault first. List the likely causes, and tell them apart by experiment. Fix the cause that the " +
      "evidence shows, add a test that fails without the fix, and remove your temporary logging.",
    groups: ["read", "edit", "command", "mcp", "web"],
  },
  {
    slug: "orchestrator",
    name: "Orchestrator",
    source: "built-in",
    description: "Split large work among subtasks",
    whenToUse: "Split large work among parallel subtasks.",
    roleDefinition: "You are Troupe, a lead engineer. You do no work yourself: you divide it among subtasks.",
    customInstructions:
      "You cannot see the files, so send ask subtasks to scout when you need facts. Have shared interfaces settled " +
      "first, then start every independent piece in one reply. Read each result critically and delegate what is " +
      "missing. Hold work that is risky, and read its diff before you accept it. Where the best approach is unclear, " +
      "hold one subtask for each, compare them, accept one and discard the rest. Last, have one subtask build and " +
      "test the merged whole.",
    groups: [],
  },
];
