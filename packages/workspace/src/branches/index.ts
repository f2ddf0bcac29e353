export { checkBranches, isBranchName } from "./check.ts";
export { commitWork, type Work } from "./commit.ts";
export { committedFiles, readHead, withoutUncommitted } from "./head.ts";
export { commitMessage } from "./message.ts";
export { publishBranch } from "./publish.ts";
export { openUserRepository, type UserRepository } from "./repository.ts";
