# shellcheck shell=bash
# Shared by the suites, which test/run starts in a copy of the tree.
set -euo pipefail

# Prints the names in $TESTS, or else of every file in directory $1 that ends in $2.
selected_tests() {
	local file name
	for file in "$1"/*"$2"; do
		name=$(basename "$file" "$2")
		if [[ $name != idempotency--* && " ${TESTS:-$name} " == *" $name "* ]]; then
			echo "$name"
		fi
	done
}

# Makes an empty database with the extension in it, and points libpq at it.
use_new_database() {
	PGOPTIONS='-c client_min_messages=warning' dropdb --maintenance-db=postgres --if-exists "$1"
	createdb --maintenance-db=postgres "$1"
	export PGDATABASE=$1
	sql -c 'CREATE EXTENSION idempotency'
}

sql() {
	psql -X -q -At -v ON_ERROR_STOP=1 "$@"
}

# For suites whose tests look at expired records, and may outlast purge_interval.
suspend_background_purge() {
	alter_system 'SET idempotency.purge_interval = 0'
	trap "alter_system 'RESET idempotency.purge_interval'" EXIT
}

alter_system() {
	sql -d postgres -c "LOAD 'idempotency'" -c "ALTER SYSTEM $1" -c 'SELECT pg_reload_conf()' >/dev/null
}
