name: Troupe
description: Runs a task, a batch or a workflow of coding agents, and opens the pull request.

inputs:
  prompt:
    description: What to do. With `batch`, it is the template of each row's prompt.
  context:
    description: Text that is attached to `prompt` and never read as a command or a mention, such as an issue's body.
  batch:
    description: The path of a table, with a task in each row.
  workflow:
    description: The path or the name of a workflow.
  args:
    description: The workflow's args. They are JSON if they parse, and otherwise text.
  options:
    description: More options of the command, one a line, such as `--verify npm test`. No shell reads them.
  max-cost:
    description: The most that the whole run may spend, in US dollars. Make it empty for a model with no known price.
    default: "10"
  branch:
    description: The branch for the work. By default it is `troupe/RUN`, or for a batch `troupe/RUN/{{id}}`.
  pull-request:
    description: Whether to push the work and open a pull request.
    default: "true"
  token:
    description: Pushes and opens the pull request. It is not in the environment while agents work.
    default: ${{ github.token }}

outputs:
  status:
    description: How the run ended, such as `completed`.
    value: ${{ steps.finish.outputs.status }}
  result:
    description: The result of a task or a workflow.
    value: ${{ steps.finish.outputs.result }}
  urls:
    description: The addresses of the pull requests, one a line.
    value: ${{ steps.finish.outputs.urls }}
  results:
    description: The folder with a batch's results and report.
    value: ${{ steps.finish.outputs.results }}

runs:
  using: composite
  # Inputs reach the script only through the environment, so that no shell ever reads them.
  steps:
    - name: Build Troupe
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/start.mjs" --version
    - name: Check that the work can be published
      id: check
      shell: bash
      run: node "$GITHUB_ACTION_PATH/action/main.mjs" check
      env:
        INPUTS: ${{ toJSON(inputs) }}
    - name: Run the agents
      id: work
      shell: bash
      run: node "$GITHUB_ACTION_PATH/action/main.mjs" work
      env:
        PLAN: ${{ steps.check.outputs.plan }}
    - name: Publish the work
      id: finish
      shell: bash
      run: node "$GITHUB_ACTION_PATH/action/main.mjs" finish
      env:
        PLAN: ${{ steps.check.outputs.plan }}
        EXIT_CODE: ${{ steps.work.outputs.exit-code }}
        TOKEN: ${{ inputs.token }}
