// Five ways to create an order. Each create(key, order) resolves to the order's id.
import assert from 'node:assert/strict';
import { randomInt, randomUUID } from 'node:crypto';
import { IdempotencyConfig, makeIdempotent } from '@aws-lambda-powertools/idempotency';
import { CachePersistenceLayer } from '@aws-lambda-powertools/idempotency/cache';
import { DBOS } from '@dbos-inc/dbos-sdk';
import { KnexDataSource } from '@dbos-inc/knex-datasource';
import { race, TTL_SECONDS, WORKERS } from './race.js';
import { newPool, prepare } from './stores.js';

const newOrder = () => ({ user_id: randomInt(1e6), sku: `sku-${randomInt(1e4)}`, quantity: 2 });

function unprotected(pool) {
  const insert = prepare(pool, 'insert',
    'INSERT INTO orders (user_id, sku, quantity) VALUES ($1, $2, $3) RETURNING id');
  return async (_key, order) => (await insert(order.user_id, order.sku, order.quantity)).id;
}

function inDatabase(pool, name, sql) {
  const call = prepare(pool, name, sql);
  return async (key, order) => (await call(key, order)).response.id;
}

// It is spared the comparison of payloads, which the others in the database make.
function powertools(pool, redis) {
  const config = new IdempotencyConfig({ expiresAfterSeconds: TTL_SECONDS });
  config.registerLambdaContext({ getRemainingTimeInMillis: () => 30_000 });
  return makeIdempotent(unprotected(pool), {
    persistenceStore: new CachePersistenceLayer({ client: redis }),
    config,
    keyPrefix: 'create_order',
  });
}

// The workflow's id is the key. DBOS gets a second pool for its own tables, as it would take.
async function launchDbos(systemPool) {
  const { PGHOST: host, PGUSER: user, PGDATABASE: database } = process.env;
  const source = new KnexDataSource('orders', {
    client: 'pg',
    connection: { host, user, database },
    pool: { min: WORKERS, max: WORKERS },
  });
  const insert = source.registerTransaction(
    async (order) => (await source.client('orders').insert(order).returning('id'))[0].id,
    { name: 'insert' },
  );
  const workflow = DBOS.registerWorkflow((order) => insert(order), { name: 'create_order' });
  DBOS.setConfig({
    name: 'peers',
    systemDatabaseUrl: `postgresql://${user}@${encodeURIComponent(host)}/${database}`,
    systemDatabasePool: systemPool,
    runAdminServer: false,
    enableOTLP: false,
    logLevel: 'error',
  });
  await DBOS.launch();
  return (key, order) => DBOS.withNextWorkflowID(key, () => workflow(order));
}

export async function raceOrders(pool, redis) {
  const systemPool = newPool();
  const contenders = [
    {
      name: '`idem_run`',
      create: inDatabase(pool, 'idem_run',
        "SELECT response FROM idem_run('create_order', $1, 'create_order', $2)"),
    },
    {
      name: 'no protection',
      goal: { ratio: 0.9, text: '0.9x' },
      create: unprotected(pool),
      duplicates: true,
    },
    {
      name: 'hand-written PL/pgSQL',
      goal: { ratio: 1, text: 'ahead' },
      create: inDatabase(pool, 'baseline', 'SELECT base.create_order($1, $2) AS response'),
    },
    {
      name: 'Powertools for AWS Lambda, on Redis',
      goal: { ratio: 2, text: '2x' },
      create: powertools(pool, redis),
    },
    { name: 'DBOS, with Knex', goal: { ratio: 10, text: '10x' }, create: await launchDbos(systemPool) },
  ];
  const count = prepare(pool, 'count', 'SELECT count(*)::integer AS orders FROM orders');
  const countOrders = async () => (await count()).orders;

  for (const { name, create, duplicates = false } of contenders) {
    const [key, order, before] = [randomUUID(), newOrder(), await countOrders()];
    const ids = new Set([await create(key, order), await create(key, order)]);
    const expected = duplicates ? 2 : 1;
    assert.deepEqual([ids.size, (await countOrders()) - before], [expected, expected], name);
  }

  const step = (create) => () => create(randomUUID(), newOrder()).then(() => 1);
  await race('orders', contenders.map((each) => ({ ...each, step: step(each.create) })), countOrders);
  await DBOS.shutdown();
  if (!systemPool.ending) await systemPool.end();
}
