# Under synchronous_commit = off, a commit waits for the disk if it leaves a claim open,
# and only then.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('claim_durability');
$node->init(allows_streaming => 1);
$node->append_conf('postgresql.conf', <<'CONF');
autovacuum = off
bgwriter_lru_maxpages = 0
shared_buffers = 32MB
wal_writer_delay = 10s
restart_after_crash = on
idempotency.purge_interval = 0
CONF
$node->start;
$node->safe_psql('postgres', <<'SQL');
CREATE EXTENSION idempotency;
CREATE TABLE tickets AS SELECT key, ticket FROM unnest('{extend,step,finish}'::text[]) key,
                                                idem_claim('d', key);
SELECT idem_claim('d', 'lapsed', lease => '1 microsecond');
ALTER DATABASE postgres SET synchronous_commit = off;
SQL

# With the WAL writer stopped, only a commit that waits is ever written.
my $find_writer = "FROM pg_stat_activity WHERE backend_type = 'walwriter'";
$node->poll_query_until('postgres', "SELECT wait_event = 'WalWriterMain' $find_writer")
  or die 'the WAL writer never went idle';
my $writer = $node->safe_psql('postgres', "SELECT pid $find_writer");
kill 'STOP', $writer;
END { kill 'CONT', $writer if $writer; }

sub commit_is_flushed
{
	my ($statements) = @_;
	my $output = $node->safe_psql('postgres', <<"SQL");
BEGIN;
$statements;
SELECT pg_current_wal_insert_lsn() AS before_commit \\gset
COMMIT;
SELECT pg_current_wal_flush_lsn() > :'before_commit', current_setting('synchronous_commit');
SQL
	return (split /\n/, $output)[-1];
}

sub claim
{
	my ($key) = @_;
	return "SELECT ticket FROM idem_claim('d', '$key') \\gset\n";
}
my $finish = "SELECT idem_finish(:'ticket')";

my @durable = (
	[ 'an open claim', claim('open') ],
	[ 'one of two left open', claim('first') . claim('second') . $finish ],
	[ 'a claim in a released savepoint',
		'SAVEPOINT a; SAVEPOINT b;' . claim('nested') . 'RELEASE a' ],
	[ 'a finish that was rolled back', claim('reopened') . "SAVEPOINT a; $finish; ROLLBACK TO a" ],
	[ 'a finish in an inner savepoint that was rolled back',
		claim('inner') . "SAVEPOINT a; SAVEPOINT b; $finish; RELEASE b; ROLLBACK TO a" ],
	[ 'a claim beside the finish of an older one',
		claim('beside') . "SELECT idem_finish(ticket) FROM tickets WHERE key = 'finish'" ],
	[ 'a takeover', claim('lapsed') ],
	[ 'a heartbeat', "SELECT idem_extend(ticket, '1 hour') FROM tickets WHERE key = 'extend'" ],
	[ 'a checkpoint', "SELECT idem_checkpoint(ticket, 's') FROM tickets WHERE key = 'step'" ],
	[ 'a lock', "SELECT idem_lock('d', '1 hour')" ]);
my @not_durable = (
	[ 'a finished claim', claim('finished') . $finish ],
	[ 'a released claim', claim('released') . "SELECT idem_release(:'ticket')" ],
	[ 'a finish in a released savepoint', claim('saved') . "SAVEPOINT a; $finish; RELEASE a" ],
	[ 'a claim that was rolled back', 'SAVEPOINT a;' . claim('undone') . 'ROLLBACK TO a' ]);

is(commit_is_flushed($_->[1]), 't|off', "$_->[0] is flushed") for @durable;
is(commit_is_flushed($_->[1]), 'f|off', "$_->[0] is not flushed") for @not_durable;

kill 'KILL', $writer;
$node->poll_query_until('postgres', "SELECT pid <> $writer $find_writer")
  or die 'the server did not restart';
undef $writer;

is( $node->safe_psql('postgres',
		"SELECT string_agg(key, ' ' ORDER BY key) FROM idem.keys WHERE NOT finished"),
	'beside d extend first inner lapsed nested open reopened step',
	'every open claim survives a crash');
is($node->safe_psql('postgres', "SELECT count(*) FROM idem_get('d', 'finished')"),
	0, 'which lost the commits that did not wait');

# It waits for a synchronous standby as well.
$node->append_conf('postgresql.conf', "synchronous_standby_names = 'absent'");
$node->restart;
$node->safe_psql('postgres', claim('no standby needed') . $finish, extra_params => ['-1']);
my $session = $node->background_psql('postgres');
$session->query_until(qr/sent/, "\\echo sent\nSELECT outcome FROM idem_claim('d', 'replicated');\n");
ok( $node->poll_query_until(
		'postgres', "SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"),
	'an open claim waits for the synchronous standby');
$node->append_conf('postgresql.conf', "synchronous_standby_names = ''");
$node->reload;
$session->quit;

done_testing();
