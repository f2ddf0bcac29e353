import { describeWithRedis, startRedis } from "@troupe/testkit";
import { batchStoreContract } from "../../batch/test/contract.ts";
import { openRedisBatchStore } from "../src/batch/store.ts";
import { connect } from "./connect.ts";

describeWithRedis("batches in Redis", () => {
  batchStoreContract(async () => openRedisBatchStore(await connect((await startRedis()).url)));
});
