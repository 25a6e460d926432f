// An order service that is safe to retry. docs/clients.md says how to run it.
import { explainDatabaseError } from './database.js';
import { serve } from './http.js';
import { createOrder, showOrder } from './orders.js';
import { payOrder, receiveCallback } from './payments.js';

serve(
  Number(process.env.PORT ?? 8080),
  [
    [/^POST \/orders$/, createOrder],
    [/^GET \/orders\/(\d+)$/, showOrder],
    [/^POST \/orders\/(\d+)\/payment$/, payOrder],
    [/^POST \/callbacks\/payment$/, receiveCallback],
  ],
  explainDatabaseError,
);
