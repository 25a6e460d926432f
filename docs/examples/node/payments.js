// Paying for an order. The order is the key, so no Idempotency-Key is needed.
import { pool, transaction } from './database.js';
import { json, parseBody, Problem } from './http.js';
import { findOrder, showOrder } from './orders.js';
import { createCharge, findCharge, isSigned } from './provider.js';

/** @typedef {import('./http.js').Request} Request */

const FLOW = 'checkout';
const LEASE = process.env.PAYMENT_LEASE ?? '1 minute';

/**
 * Records the provider's word, which comes as its reply, as its callback, and often as both.
 * @param {import('./provider.js').Charge} charge
 * @returns {Promise<string>} "declined", or the outcome of idem_pay_confirm
 */
async function settle(charge) {
  if (charge.status === 'declined') {
    await pool.query('SELECT idem_pay_fail($1, $2, $3, $4)', [
      FLOW, charge.order_id, charge.payment_id, 'declined',
    ]);
    return 'declined';
  }
  return transaction(async (db) => {
    const { rows: [payment] } = await db.query(
      'SELECT * FROM idem_pay_confirm($1, $2, $3, $4)',
      [FLOW, charge.order_id, charge.id, charge.amount],
    );
    if (payment.applied) await db.query('INSERT INTO shipments VALUES ($1)', [charge.order_id]);
    return payment.outcome;
  });
}

/** @param {Request} request */
export async function payOrder(request) {
  const order = await findOrder(request);
  const { card } = parseBody(request);

  // This commits at once, so no connection or row lock is held while the provider works.
  const { rows: [attempt] } = await pool.query(
    'SELECT * FROM idem_pay_begin($1, $2, lease => $3)',
    [FLOW, order.id, LEASE],
  );
  if (attempt.acquired) {
    // An earlier attempt may have charged, and providers forget keys: ask first.
    const earlier = attempt.outcome === 'recovered' ? await findCharge(attempt.payment_id) : null;
    const charge =
      earlier ??
      (await createCharge(attempt.payment_id, { order_id: order.id, amount: attempt.amount, card }));
    if ((await settle(charge)) === 'declined') throw new Problem(402, 'The card was declined');
  }
  return showOrder(request);
}

/** Any error is answered with one, so that the provider sends it again. @param {Request} request */
export async function receiveCallback(request) {
  if (!isSigned(request.body, request.headers['x-signature'])) {
    throw new Problem(401, 'The signature is wrong');
  }
  return json(200, { outcome: await settle(JSON.parse(request.body.toString())) });
}
