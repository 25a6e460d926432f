// Creating and reading orders.
import { pool } from './database.js';
import { json, parseBody, Problem } from './http.js';
import { idempotent } from './idempotent.js';

/** @typedef {import('./http.js').Request} Request */

/** Stands in for authentication: a real service never trusts this header. @param {Request} request */
function userOf(request) {
  const user = request.headers['x-user'];
  if (!user) throw new Problem(401, 'X-User is missing');
  return user;
}

/** Returns the order that the path names, if it is the user's. @param {Request} request */
export async function findOrder(request) {
  const { rows: [order] } = await pool.query(
    'SELECT * FROM orders WHERE id = $1 AND user_id = $2',
    [request.params[0], userOf(request)],
  );
  if (!order) throw new Problem(404, 'No such order');
  return order;
}

/** @param {Request} request */
export async function showOrder(request) {
  return json(200, await findOrder(request));
}

/** @param {Request} request */
export async function createOrder(request) {
  const user = userOf(request);
  const { sku, quantity } = parseBody(request);
  if (!Number.isInteger(quantity) || quantity < 1) {
    throw new Problem(400, 'quantity must be a positive integer');
  }

  return idempotent('create_order', user, request, async (db) => {
    const { rows: [order] } = await db.query(
      `INSERT INTO orders (user_id, sku, quantity, amount)
       SELECT $1, sku, $3::integer, price * $3::integer FROM products WHERE sku = $2
       RETURNING *`,
      [user, sku, quantity],
    );
    if (!order) throw new Problem(400, 'No such product');
    return json(201, order, { Location: `/orders/${order.id}` });
  });
}
