# Connections at all three isolation levels take payments and refund them, against a
# provider that honours idempotency keys. A seeded schedule moves one connection one
# step at a time, and crashes some. Nobody waits for a lock and a lease is either over
# at once or never, so SEED repeats a run exactly.
use strict;
use warnings;
use List::Util qw(sum0);
use PostgreSQL::Test::Cluster;
use Test::More;

my $seed = $ENV{SEED} // 1;
my $steps = $ENV{STEPS} // 2500;
my $order_count = int($steps / 50);
my $price = 100;
srand($seed);

my $node = PostgreSQL::Test::Cluster->new('model');
$node->init;
$node->append_conf('postgresql.conf', "idempotency.wait = 0\nlog_statement = none");
$node->start;

# An order has two accounts: the provider's is -id and the seller's is id.
$node->safe_psql(
	'postgres', qq{
	CREATE EXTENSION idempotency;
	CREATE TABLE orders (id integer PRIMARY KEY, status text, amount integer);
	CREATE TABLE accounts (id integer PRIMARY KEY, balance integer);
	INSERT INTO orders SELECT id, 'UNPAID', $price FROM generate_series(1, $order_count) id;
	INSERT INTO accounts SELECT sign * id, 1000 FROM orders, unnest('{-1, 1}'::int[]) sign;
	SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID', 'REFUNDED');
});

sub chance { my ($odds) = @_; return rand() < $odds; }
sub pick { my @choices = @_; return $choices[ rand @choices ]; }
sub lease { return chance(0.8) ? q{'1 microsecond'} : q{'1 hour'}; }

# The provider checks no limit, so that a mistake of ours shows as money.
my (%reply_to, @charges, @refunds, %seen, %disturbed);

sub provider_charge
{
	my ($id, $order, $amount) = @_;
	return $reply_to{$id} if defined $id && $reply_to{$id};
	my $charge = { id => $id, order => $order, amount => $amount, ref => 'ch' . @charges };
	$charge->{declined} = defined $id && chance(0.4);
	$reply_to{$id} = $charge if defined $id;
	push @charges, $charge;
	return $charge;
}

sub provider_refund
{
	my ($id, $charge, $key, $amount) = @_;
	return $reply_to{$id} if $reply_to{$id};
	push @refunds,
	  { id => $id, charge => $charge, key => $key, amount => $amount, declined => chance(0.3) };
	return $reply_to{$id} = $refunds[-1];
}

# Returns the columns. An error that a caller must expect dies with a reference.
sub run
{
	my ($actor, $sql) = @_;
	my $output = $actor->{psql}->query("$sql;\n\\echo :SQLSTATE");
	my @lines = split /\n/, $output;
	my $state = pop @lines;
	my $message = $actor->{psql}{stderr};
	$actor->{psql}{stderr} = '';
	return split /\|/, $lines[0] // '' if $state eq '00000';
	BAIL_OUT("seed $seed: $sql: $message") unless $state =~ /^(ID00[168]|40001|55P03)$/;
	$seen{$state}++;
	die [$state];
}

sub book
{
	my ($actor, $order, $amount) = @_;
	run($actor,
		"UPDATE accounts SET balance = balance + sign(id) * $amount WHERE id IN ($order, -$order)");
	return;
}

sub report_charge
{
	my ($actor, $charge) = @_;
	my ($order, $ref, $amount) = @$charge{qw(order ref amount)};
	return run($actor, "SELECT idem_pay_fail('shop', $order, '$charge->{id}')")
	  if $charge->{declined};
	my ($applied, $outcome) =
	  run($actor, "SELECT * FROM idem_pay_confirm('shop', $order, '$ref', $amount)");
	$seen{$outcome}++;
	book($actor, $order, $amount) if $applied eq 't';
	return;
}

sub report_refund
{
	my ($actor, $refund) = @_;
	my $verb = $refund->{declined} ? 'fail' : 'confirm';
	my ($first) = run($actor, "SELECT idem_refund_$verb('shop', '$refund->{id}')");
	return if $first ne 't' || $refund->{declined};
	my ($state) =
	  run($actor, "SELECT state FROM idem.payments WHERE provider_ref = '$refund->{charge}{ref}'");
	book($actor, $refund->{charge}{order}, -$refund->{amount}) if $state eq 'applied';
	return;
}

# A job is a list of steps, which its actor runs inside a transaction.
sub pay_job
{
	my ($actor, $order) = @_;
	my ($acquired, $outcome, $id, $amount, $charge);
	my $held = chance(0.5);
	return (
		sub {
			($acquired, $outcome, $id, $amount) =
			  run($actor, "SELECT * FROM idem_pay_begin('shop', $order, " . lease() . ')');
			$seen{"pay $outcome"}++;
			die ['over'] if $acquired ne 't';
		},
		sub { run($actor, 'COMMIT AND CHAIN') unless $held },
		sub { $charge = provider_charge($id, $order, $amount) },
		sub { report_charge($actor, $charge) });
}

sub refund_job
{
	my ($actor, $charge) = @_;
	my $amount = pick(40, 60, 100);
	my $key = pick('a', 'b') . $amount;
	my ($acquired, $outcome, $id, $refund);
	return (
		sub {
			my ($known) =
			  run($actor, "SELECT count(*) FROM idem.payments WHERE provider_ref = '$charge->{ref}'");
			die ['over'] unless $known;
			($acquired, $outcome, $id) = run($actor,
				"SELECT * FROM idem_refund_begin('shop', '$charge->{ref}', '$key', $amount, "
				  . lease() . ')');
			$seen{"refund $outcome"}++;
			die ['over'] if $acquired ne 't';
		},
		sub { run($actor, 'COMMIT AND CHAIN') },
		sub { $refund = provider_refund($id, $charge, $key, $amount) },
		sub { report_refund($actor, $refund) });
}

sub recent { my @all = @_; return pick(@all[ (@all > 8 ? @all - 8 : 0) .. $#all ]); }

# The actors crowd round a few orders at a time.
sub next_job
{
	my ($actor, $progress) = @_;
	my $order = 1 + int($progress * ($order_count - 3)) + int(rand 3);
	my $charge = recent(@charges);
	my $paid = recent(grep { !$_->{declined} } @charges);
	my $refund = recent(@refunds);

	return sub { report_charge($actor, $charge) } if $charge && chance(0.2);
	return sub { report_refund($actor, $refund) } if $refund && chance(0.1);
	return refund_job($actor, $paid) if $paid && chance(0.4);
	return sub {
		run($actor, "UPDATE orders SET status = 'CLOSED' WHERE id = $order AND status = 'UNPAID'");
	  } if chance(0.03);
	return pay_job($actor, $order) if chance(0.95);

	# The customer pays by a way of their own.
	$disturbed{$order} = 1;
	my $stray = provider_charge(undef, $order, pick($price, 100 * $price));
	return sub { report_charge($actor, $stray) };
}

sub abandon
{
	my ($actor) = @_;
	$actor->{steps} = [];
	run($actor, 'ROLLBACK');
	return;
}

sub advance
{
	my ($actor, $progress) = @_;
	if (!@{ $actor->{steps} })
	{
		run($actor, "BEGIN ISOLATION LEVEL $actor->{level}");
		$actor->{steps} = [ next_job($actor, $progress), sub { run($actor, 'COMMIT') } ];

		# Take the snapshot a turn early, so that it can grow old.
		return run($actor, 'SELECT 1') if chance(0.3);
	}
	return abandon($actor) if chance(0.08);
	return if eval { (shift @{ $actor->{steps} })->(); 1 };
	die $@ unless ref $@;
	return abandon($actor);
}

my @actors = map {
	{ level => $_, steps => [], psql => $node->background_psql('postgres', on_error_stop => 0) }
} ('READ COMMITTED', 'READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE');
run($_, q{SET lock_timeout = 1; SET client_min_messages = error}) for @actors;
advance(pick(@actors), $_ / $steps) for 0 .. $steps - 1;
abandon($_) for @actors;

# The provider resends every notice; then we give up the attempts that it never saw.
my $clerk = $actors[0];
report_charge($clerk, $_) for @charges;
report_refund($clerk, $_) for @refunds;
run($clerk,
	q{SELECT count(idem_pay_fail(flow, order_ref, payment_id)) FROM idem.payments WHERE state = 'open'});
run($clerk, q{SELECT count(idem_refund_fail(flow, refund_id)) FROM idem.refunds WHERE state = 'open'});
$_->{psql}->quit for @actors;

sub rows
{
	my ($sql) = @_;
	return map { [ split /\|/ ] } split /\n/, $node->safe_psql('postgres', $sql);
}

my @taken = grep { !$_->{declined} } @charges;
my (%charged_by_us, %returned, %paid_under_key);
$charged_by_us{ $_->{order} }++ for grep { !$disturbed{ $_->{order} } } @taken;
for my $refund (grep { !$_->{declined} } @refunds)
{
	$returned{ $refund->{charge}{ref} } += $refund->{amount};
	$paid_under_key{"$refund->{charge}{ref} $refund->{key}"}++;
}
my %applied = map { @$_ } rows(q{SELECT provider_ref, 1 FROM idem.payments WHERE state = 'applied'});
my %attention = map { @$_ } rows('SELECT provider_ref, amount - refunded FROM idem.attention');
sub kept { my ($charge) = @_; return $charge->{amount} - ($returned{ $charge->{ref} } // 0); }

note "seed $seed: ", join ', ', map { "$_ $seen{$_}" } sort keys %seen;
is_deeply(
	[   grep { !$seen{$_} } 'pay new', 'pay recovered', 'pay paid', 'refund new',
		'refund recovered', 'refund refunded',
		qw(applied duplicate second_payment wrong_amount wrong_state ID001 ID006 ID008 40001)
	],
	[],
	'the run met every outcome');
is_deeply(
	[ rows(q{SELECT order_ref FROM idem.payments WHERE state = 'applied' GROUP BY 1 HAVING count(*) > 1}) ],
	[], 'at most one applied payment per order');
is_deeply([ grep { $charged_by_us{$_} > 1 } keys %charged_by_us ],
	[], 'the provider charged no order twice at our request');
is_deeply(
	\%attention,
	{ map { $_->{ref} => kept($_) } grep { !$applied{ $_->{ref} } && kept($_) } @taken },
	'every charge is applied, in idem.attention, or returned');
is_deeply([ grep { kept($_) < 0 } @taken ], [], 'refunds never exceed a charge');
is_deeply([ grep { $paid_under_key{$_} > 1 } keys %paid_under_key ], [], 'no refund was paid twice');
is_deeply(
	{ map { @$_ } rows('SELECT provider_ref, reserved FROM idem.payments WHERE reserved <> 0') },
	\%returned, 'what is reserved is what the provider returned');
is_deeply(
	[   rows(
			q{SELECT id FROM orders LEFT JOIN idem.payments p ON order_ref = id::text AND state = 'applied'
			  WHERE CASE WHEN p.amount IS NULL THEN status NOT IN ('UNPAID', 'CLOSED')
			             WHEN refunded = p.amount THEN status <> 'REFUNDED' ELSE status <> 'PAID' END})
	],
	[],
	'each order has the status that its payment gives it');
is($node->safe_psql('postgres', 'SELECT sum(balance) FROM accounts'),
	2000 * $order_count, 'balances sum to what they did');
is( $node->safe_psql('postgres', 'SELECT sum(balance - 1000) FROM accounts WHERE id > 0') +
	  sum0(values %attention),
	sum0(map { kept($_) } @taken),
	'the sellers and idem.attention together hold what the provider kept');

done_testing();
