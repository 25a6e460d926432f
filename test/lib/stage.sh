# shellcheck shell=bash
# Private copies of a PostgreSQL installation, into which the extension can be
# installed without touching the real one. Each function takes the installation's
# pg_config and the directory that stands in for /.

# conda-forge's builds name a compiler that is either beside them or absent.
compiler_for() {
	PATH=$PATH:$("$1" --bindir) command -v "$("$1" --cc)" || echo cc
}

# Builds the tree in the current directory and installs it under the root.
stage_extension() {
	local pg_config=$1 root=$2 goal make_args
	read -ra make_args <<<"${MAKE_ARGS:-}"
	for goal in clean install; do
		env -u MAKEFLAGS -u MAKELEVEL make -s -j"$(nproc)" PG_CONFIG="$pg_config" \
			DESTDIR="$root" CC="$(compiler_for "$pg_config")" "${make_args[@]}" $goal
	done
}

# A server finds its libraries and extensions relative to its executable, so a
# copy of the executables with links to the rest is a complete installation.
# Files that are already under the root stay.
stage_postgresql() {
	local pg_config=$1 root=$2 bindir dir program copies=()
	bindir=$("$pg_config" --bindir)
	for dir in "$bindir" "$("$pg_config" --sharedir)" "$("$pg_config" --pkglibdir)"; do
		mkdir -p "$root$dir"
		cp -rsn "$dir/." "$root$dir"
	done
	for program in postgres initdb pg_ctl pg_config pg_upgrade; do
		cp --remove-destination "$bindir/$program" "$root$bindir"
		copies+=("$root$bindir/$program")
	done

	# conda's executables do not look around. It writes their directories into them,
	# with room to spare, so we move them in the same way.
	if [ -d "$bindir/../conda-meta" ]; then
		ROOT=$root PREFIX=$(dirname "$bindir") perl -0777 -pi -e '
			my $room = "\0" x length $ENV{ROOT};
			s{(?<=\0)(\Q$ENV{PREFIX}\E/(?:share|lib)\0)$room}{$ENV{ROOT}$1}g' "${copies[@]}"
	fi
}

# Completes the installation under the root, makes a cluster there, and points the
# environment at both.
use_staged_cluster() {
	local pg_config=$1 root=$2
	stage_postgresql "$pg_config" "$root"
	PATH=$root$("$pg_config" --bindir):$PATH
	export PGDATA=$root/data PGHOST=$root
	initdb -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$root'" \
		'max_prepared_transactions = 10' >>"$PGDATA/postgresql.conf"
}
