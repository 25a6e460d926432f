// A payment provider to try the service with. It is the worst kind: it charges for every
// request, even under a key that it has seen, and sends each callback three times at once.
//
//   card "declined"     is declined
//   card "lost-reply"   is charged, but only the callback says so
//   card "silent"       is charged, with no reply and no callback
import { randomUUID } from 'node:crypto';
import { json, parseBody, Problem, serve } from './http.js';
import { PROVIDER_PORT, sign } from './provider.js';

/** @typedef {import('./provider.js').Charge} Charge */

const CALLBACK_URL = `http://127.0.0.1:${process.env.PORT ?? 8080}/callbacks/payment`;

/** @type {Charge[]} */
const charges = [];

/** @param {Charge} charge */
function sendCallbacks(charge) {
  const body = JSON.stringify(charge);
  for (let copy = 0; copy < 3; copy++) {
    fetch(CALLBACK_URL, { method: 'POST', headers: { 'X-Signature': sign(body) }, body })
      .then((response) => response.text())
      .then((answer) => console.log(`Callback for order ${charge.order_id}: ${answer}`))
      .catch(console.error);
  }
}

/** @param {import('./http.js').Request} request */
async function createCharge(request) {
  const { order_id, amount, card } = parseBody(request);
  /** @type {Charge} */
  const charge = {
    id: `ch_${randomUUID()}`,
    payment_id: request.params[0],
    order_id,
    amount,
    status: card === 'declined' ? 'declined' : 'succeeded',
  };
  charges.push(charge);
  if (card !== 'silent') sendCallbacks(charge);
  if (card === 'silent' || card === 'lost-reply') throw new Problem(504, 'Timed out');
  return json(200, charge);
}

/** @param {import('./http.js').Request} request */
async function findCharge({ params: [paymentId] }) {
  return json(200, charges.find((charge) => charge.payment_id === paymentId) ?? null);
}

serve(PROVIDER_PORT, [
  [/^POST \/charges\/(\w+)$/, createCharge],
  [/^GET \/charges\/(\w+)$/, findCharge],
  [/^GET \/charges$/, async () => json(200, charges)],
]);
