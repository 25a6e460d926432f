CREATE EXTENSION IF NOT EXISTS idempotency;

CREATE TABLE products (
    sku   text PRIMARY KEY,
    price numeric(12, 2) NOT NULL
);
INSERT INTO products VALUES ('tea', 12.50), ('teapot', 99.90);

CREATE TABLE orders (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id  text NOT NULL,
    sku      text NOT NULL REFERENCES products,
    quantity integer NOT NULL CHECK (quantity > 0),
    amount   numeric(12, 2) NOT NULL,
    status   text NOT NULL DEFAULT 'UNPAID'
);

-- One row is to be written for each paid order. Nothing but idem_pay_confirm sees to that.
CREATE TABLE shipments (order_id bigint NOT NULL REFERENCES orders);

SELECT idem_pay_setup('checkout', 'orders', unpaid => 'UNPAID', paid => 'PAID');
