// Connections, set up by PGHOST, PGDATABASE and the other libpq variables.
import pg from 'pg';
import { Problem } from './http.js';

export const pool = new pg.Pool();

// A lost connection fails the query that uses it; unheard, it would also end the process.
pool.on('connect', (db) => db.on('error', () => {}));
pool.on('error', (error) => console.error(`Lost an idle connection: ${error.message}`));

/**
 * @template T
 * @param {(db: pg.PoolClient) => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function transaction(work) {
  const db = await pool.connect();
  let broken = false;
  try {
    await db.query('BEGIN');
    const result = await work(db);
    await db.query('COMMIT');
    return result;
  } catch (error) {
    await db.query('ROLLBACK').catch(() => (broken = true));
    throw error;
  } finally {
    db.release(broken);
  }
}

/** Says in HTTP what a SQLSTATE means. @param {unknown} error */
export function explainDatabaseError(error) {
  if (!(error instanceof pg.DatabaseError)) return undefined;
  switch (error.code) {
    case 'ID001':
      return new Problem(409, 'Another request is in progress', { 'Retry-After': '1' });
    case 'ID002':
      return new Problem(422, 'The request differs from the first one');
    case 'ID005':
      return new Problem(404, 'No such order');
    case 'ID006':
      return new Problem(409, 'The order is in another state');
  }
  // Class 22 is a bad value, such as a malformed key, and 54000 one that is too long.
  if (error.code?.startsWith('22') || error.code === '54000') {
    return new Problem(400, error.message);
  }
  return undefined;
}
