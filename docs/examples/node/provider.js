// The client of the payment provider.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { Problem } from './http.js';

/**
 * @typedef {{id: string, payment_id: string, order_id: string, amount: string,
 *            status: 'succeeded' | 'declined'}} Charge
 */

export const PROVIDER_PORT = Number(process.env.PROVIDER_PORT ?? 8081);
const TIMEOUT_MS = 10_000;
const SECRET = process.env.PROVIDER_SECRET ?? '';
if (!SECRET) throw new Error('Set PROVIDER_SECRET to the secret that signs callbacks');

/** @param {Buffer | string} body */
export const sign = (body) => createHmac('sha256', SECRET).update(body).digest('hex');

/** @param {Buffer} body @param {string} signature */
export function isSigned(body, signature = '') {
  const [given, expected] = [Buffer.from(signature), Buffer.from(sign(body))];
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** @param {string} paymentId @param {RequestInit} [options] @returns {Promise<any>} */
async function callProvider(paymentId, options) {
  try {
    const response = await fetch(`http://127.0.0.1:${PROVIDER_PORT}/charges/${paymentId}`, {
      ...options,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`status ${response.status}`);
    return await response.json();
  } catch (error) {
    // The card may have been charged. This is no decline, and the attempt must stay open.
    console.error(`Payment ${paymentId}: ${error}`);
    throw new Problem(502, 'The payment provider did not answer; try again later');
  }
}

/** @type {(paymentId: string) => Promise<Charge | null>} */
export const findCharge = (paymentId) => callProvider(paymentId);

/** @type {(paymentId: string, details: object) => Promise<Charge>} */
export const createCharge = (paymentId, details) =>
  callProvider(paymentId, { method: 'POST', body: JSON.stringify(details) });
