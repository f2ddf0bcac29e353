import { scratchDir } from "@troupe/testkit";
import { onTestFinished } from "vitest";
import { openSqliteStore } from "../src/sqlite-store.ts";
import { batchStoreContract } from "./contract.ts";

batchStoreContract(async () => {
  const store = openSqliteStore(scratchDir());
  onTestFinished(() => store.close());
  return store;
});
