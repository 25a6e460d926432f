// Connections to the benchmark's own PostgreSQL and Redis, both on Unix sockets.
import assert from 'node:assert/strict';
import { createClient } from '@redis/client';
import pg from 'pg';
import { WORKERS } from './race.js';

export const newPool = () => new pg.Pool({ max: WORKERS, idleTimeoutMillis: 0 });

/** Returns a function that runs a prepared statement and resolves to its first row. */
export const prepare = (pool, name, text) => async (...values) =>
  (await pool.query({ name, text, values })).rows[0];

// A timer for each command, which is the default, would slow the client down.
export const connectRedis = () =>
  createClient({
    socket: { path: process.env.REDIS_SOCKET },
    commandOptions: { timeout: undefined },
    maintNotifications: 'disabled',
  }).connect();

export async function assertDurable(pool, redis) {
  for (const setting of ['fsync', 'synchronous_commit']) {
    assert.equal((await pool.query(`SHOW ${setting}`)).rows[0][setting], 'on', setting);
  }
  const { appendonly, appendfsync } = await redis.configGet('append*');
  assert.deepEqual([appendonly, appendfsync], ['yes', 'always']);
}
