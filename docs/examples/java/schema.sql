CREATE EXTENSION IF NOT EXISTS idempotency;

CREATE TABLE orders (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id  bigint NOT NULL,
    sku      text NOT NULL,
    quantity integer NOT NULL CHECK (quantity > 0)
);
