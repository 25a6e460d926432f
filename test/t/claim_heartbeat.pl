# A scan can miss a row that is being updated. However hard heartbeats race the other
# users of a ticket, the ticket is never called lost and the claim is never taken.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('claim_heartbeat');
$node->init;
$node->append_conf('postgresql.conf',
	"max_connections = 20\nlog_statement = none\nidempotency.wait = '5min'");
$node->start;

# The index makes each heartbeat move the row, which is when a scan misses it.
$node->safe_psql('postgres', <<'SQL');
CREATE EXTENSION idempotency;
CREATE INDEX ON idem.keys (lease_until);
CREATE TABLE usurpers (outcome text);
SQL
my $ticket = $node->safe_psql('postgres',
	"SELECT ticket FROM idem_claim('heartbeat', 'k', lease => '1 hour')");

my $race = <<"PGBENCH";
\\if :client_id < 3
    SELECT idem_extend('$ticket', '1 hour');
\\elif :client_id < 5
    SELECT idem_hold('$ticket');
\\elif :client_id < 7
    BEGIN ISOLATION LEVEL SERIALIZABLE;
    SELECT idem_hold('$ticket'), idem_finish('$ticket');
    ROLLBACK;
\\else
    INSERT INTO usurpers
    SELECT outcome FROM idem_try_claim('heartbeat', 'k') WHERE outcome <> 'in_progress';
\\endif
PGBENCH

# pgbench counts a serialization failure instead of stopping at it.
$node->pgbench('-n -c 8 -j 2 -T 4 -M prepared',
	0, [qr/\A(?!.*failed transactions: [1-9]).*processed: [1-9]/s],
	[qr/\A\z/], 'no call fails', { claim_heartbeat => $race });

is($node->safe_psql('postgres', 'SELECT count(*) FROM usurpers'), 0, 'nobody else got the key');
is($node->safe_psql('postgres', "SELECT idem_finish('$ticket', '1')"), 1, 'the ticket still works');

done_testing();
