// The Idempotency-Key header, as the IETF draft describes it.
import { transaction } from './database.js';
import { Problem } from './http.js';

/**
 * Runs `work` once for the request's key, in the transaction that stores its reply.
 * What `work` returns is final, and is replayed. If it throws, the key stays unused.
 *
 * @param {string} scope  names the operation
 * @param {string} user   keeps each user's keys apart
 * @param {import('./http.js').Request} request  with a JSON body
 * @param {(db: import('pg').PoolClient) => Promise<import('./http.js').Reply>} work
 * @returns {Promise<import('./http.js').Reply>}
 */
export async function idempotent(scope, user, request, work) {
  const header = request.headers['idempotency-key'];
  if (!header) throw new Problem(400, 'Idempotency-Key is missing');

  return transaction(async (db) => {
    // The body goes as it came, since JavaScript would round its large numbers.
    const { rows: [claim] } = await db.query(
      `SELECT * FROM idem_try_claim(
         $1, idem_http_key($2), jsonb_build_array($3::text[], $4::jsonb), tenant => $5)`,
      [scope, header, request.params, request.body.toString(), user],
    );
    switch (claim.outcome) {
      case 'replayed':
        return {
          status: claim.response.status,
          headers: { ...claim.response.headers, 'Idempotent-Replayed': 'true' },
          body: claim.body,
        };
      case 'in_progress':
        throw new Problem(409, 'A request is outstanding for this Idempotency-Key', {
          'Retry-After': String(claim.retry_after),
        });
      case 'mismatch':
        throw new Problem(422, 'Idempotency-Key is already used');
    }

    const reply = await work(db);
    const { body, ...head } = reply;
    await db.query('SELECT idem_finish($1, $2, $3)', [claim.ticket, JSON.stringify(head), body]);
    return reply;
  });
}
