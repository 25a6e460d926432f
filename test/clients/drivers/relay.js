// Runs statements through node-postgres. test_drivers.py describes the protocol.
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

const pg = createRequire(new URL('../../../docs/examples/node/', import.meta.url))('pg');

function parameter({ kind, value }) {
  if (kind === 'array') return value.map(parameter);
  if (kind === 'bytes') return Buffer.from(value, 'hex');
  if (kind === 'json') return JSON.parse(value);
  if (kind === 'integer') return Number(value);
  return value;
}

const column = (value) => (Buffer.isBuffer(value) ? value.toString('hex') : value);

const db = new pg.Client();
await db.connect();
for await (const line of createInterface({ input: process.stdin })) {
  const { sql, parameters } = JSON.parse(line);
  const answer = await db
    .query({ text: sql, values: parameters.map(parameter), rowMode: 'array' })
    .then(({ rows }) => ({ rows: rows.map((row) => row.map(column)) }))
    .catch((error) => ({ sqlstate: error.code, message: error.message }));
  console.log(JSON.stringify(answer));
}
await db.end();
