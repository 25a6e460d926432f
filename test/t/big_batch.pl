# A batch of 1,000,000 keys with default settings: it works, it can be cancelled,
# and its memory is in proportion to its input.
use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('big_batch');
$node->init;
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION idempotency;
	CREATE TABLE input (keys text[]);
	ALTER TABLE input ALTER keys SET STORAGE EXTERNAL;
	INSERT INTO input SELECT array_agg(md5(n::text)) FROM generate_series(1, 1000000) n;
	CREATE FUNCTION private_peak_kb() RETURNS bigint LANGUAGE sql AS $$
		SELECT substring(s FROM 'VmHWM:\s*(\d+)')::bigint - substring(s FROM 'RssShmem:\s*(\d+)')::bigint
		FROM pg_read_file('/proc/self/status') s $$;
});
my $batch = q{SELECT count(*) FILTER (WHERE is_new) FROM input, idem_once_many('big', keys)};

# The last key is held, so the batch cannot end before it is cancelled.
$node->safe_psql('postgres', q{SELECT idem_claim('big', max(k COLLATE "C")) FROM input, unnest(keys) k});
my $errors = '';
my $cancelled = IPC::Run::start(
	[ 'psql', '-X', '-d', $node->connstr('postgres'), '-c', "SET idempotency.wait = '3 min'", '-c', $batch ],
	'>', \my $ignored, '2>', \$errors);
ok($node->poll_query_until('postgres', q{SELECT pg_relation_size('idem.keys') > 1e6}), 'the batch is under way');
$node->safe_psql('postgres',
	q{SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query LIKE 'SELECT count%'});
$cancelled->finish;
like($errors, qr/canceling statement due to user request/, 'it can be cancelled');
is($node->safe_psql('postgres', 'SELECT count(*) FROM idem.keys'), 1, 'and leaves nothing');

$node->safe_psql('postgres', 'TRUNCATE idem.keys');
my ($new, $peak) = split /\n/, $node->safe_psql('postgres', "$batch; SELECT private_peak_kb()");
is($new, 1000000, 'a million keys are new');
is($node->safe_psql('postgres', $batch), 0, 'and then none is');

SKIP:
{
	skip 'AddressSanitizer keeps freed memory', 1 if $ENV{ASAN_OPTIONS};
	note "peak private memory: $peak kB";
	cmp_ok($peak, '<', 4 * 36_000, 'memory stays under four times the 36 MB of input');
}

done_testing();
