CREATE EXTENSION IF NOT EXISTS idempotency;

-- There is no unique index here: idem_once_many alone keeps duplicates out.
CREATE TABLE ledger (
    message_id text NOT NULL,
    account    bigint NOT NULL,
    cents      bigint NOT NULL
);
