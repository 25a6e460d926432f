// Two ways to learn which of 100 message ids are new. Each step resolves to how many were.
import { randomUUID } from 'node:crypto';
import { race, TTL_SECONDS, WORKERS } from './race.js';
import { connectRedis, prepare } from './stores.js';

const newKeys = () => Array.from({ length: 100 }, () => randomUUID());

export async function raceBatches(pool) {
  const redis = await Promise.all(Array.from({ length: WORKERS }, connectRedis));
  const count = prepare(pool, 'count_keys',
    "SELECT count(*)::integer AS keys FROM idem.keys WHERE scope = 'messages'");

  const ours = {
    name: '`idem_once_many`',
    countStored: async () => (await count()).keys,
    async step() {
      const { rows } = await pool.query({
        name: 'idem_once_many',
        text: "SELECT is_new FROM idem_once_many('messages', $1)",
        values: [newKeys()],
      });
      return rows.filter((row) => row.is_new).length;
    },
  };
  const setNx = {
    name: 'pipelined `SET NX`, on Redis',
    goal: { ratio: 1, text: 'ahead' },
    countStored: () => redis[0].dbSize(),
    async step(worker) {
      const pipeline = redis[worker].multi();
      for (const key of newKeys()) {
        pipeline.addCommand(['SET', `messages:${key}`, '1', 'NX', 'EX', String(TTL_SECONDS)]);
      }
      return (await pipeline.execAsPipeline()).filter((reply) => reply === 'OK').length;
    },
  };

  await race('keys', [ours, setNx], (contender) => contender.countStored());
  await Promise.all(redis.map((client) => client.close()));
}
