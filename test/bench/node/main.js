// Started by test/bench/peers, which provides the servers.
import { raceBatches } from './batches.js';
import { raceOrders } from './orders.js';
import { WORKERS } from './race.js';
import { assertDurable, connectRedis, newPool } from './stores.js';

const pool = newPool();
const redis = await connectRedis();
await assertDurable(pool, redis);

console.log(`Creating an order exactly once, ${WORKERS} at a time, every store durable:\n`);
await raceOrders(pool, redis);
console.log(`Marking new keys in batches of 100, ${WORKERS} batches at a time, both durable:\n`);
await raceBatches(pool);

await Promise.all([pool.end(), redis.close()]);
