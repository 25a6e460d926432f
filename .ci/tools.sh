# shellcheck shell=bash
# What Debian lacks comes from conda-forge, through the micromamba on the PATH.
# It goes under $TOOLS_DIR (default /opt), which every user must be able to read.
# shellcheck source=test/lib/packages.sh
. test/lib/packages.sh

: "${TOOLS_DIR:=/opt}"

# install_from_conda DIRECTORY PACKAGE...
install_from_conda() {
	local prefix=$1
	shift
	if [ "$(cat "$prefix/.requested" 2>/dev/null)" = "$*" ]; then return; fi

	echo "Installing with micromamba in $prefix: $*"
	micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" &&
		echo "$*" >"$prefix/.requested"
}

# Prints the pg_config of conda-forge's build of a major version, installing it if need be.
conda_pg_config() {
	local prefix=$TOOLS_DIR/postgresql/$1 packages=("postgresql=$1")

	# 18 was built with flags that Debian's compiler does not know.
	if [ "$1" -ge 18 ]; then packages+=(gcc_linux-64 sysroot_linux-64=2.17); fi
	install_from_conda "$prefix" "${packages[@]}" >&2 && echo "$prefix/bin/pg_config"
}
