# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Everything that comes from Debian: the machine's packages, and upstream
# sources from suites that the machine's own apt does not list.

# need_packages GROUP: install what packages.txt lists for GROUP and is missing.
need_packages() (
	mapfile -t wanted < <(sed -n "s/^$1: *//p" "$RIG/config/packages.txt" | tr ' ' '\n')
	missing() {
		dpkg-query -Wf '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null |
			sed -n 's/^installed //p' | sort -u |
			comm -13 - <(printf '%s\n' "${wanted[@]}" | sort) | xargs
	}

	command -v apt-get >/dev/null || die "The rig needs Debian 12 and its apt-get"
	[[ -n $(missing || true) ]] || return 0
	lock packages
	read -ra wanted <<<"$(missing)"
	((${#wanted[@]})) || return 0
	say INSTALL "${wanted[*]}"
	step "Debian packages" "$CACHE/logs/packages.log" install_packages "${wanted[@]}"
)

install_packages() {
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -oDPkg::Lock::Timeout=600)

	((EUID == 0)) || apt=(sudo "${apt[@]}")
	# A third party's broken source must not stop us; the install says what is missing.
	"${apt[@]}" update || true
	"${apt[@]}" install -y --no-install-recommends "$@"
}

# apt-get with a private sources list and state.
private_apt() {
	apt-get -oDir::Etc::SourceList="$CACHE/apt/sources.list" -oDir::Etc::SourceParts=- \
		-oDir::State::Lists="$CACHE/apt/lists" -oDir::Cache="$CACHE/apt" \
		-oAPT::Sandbox::User="$(id -un)" -oAcquire::Retries=3 "$@"
}

# mirror RELEASE: the address from which this machine gets a Debian release.
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		sed -n "s/^\($1\) //p" | sort -u | grep -m1 . ||
		die "This machine's apt sources have no suite that matches '$1'"
}

# download TYPE SUITE PACKAGE: into the current directory. TYPE is deb or deb-src.
download() {
	local uri keyring=/usr/share/keyrings/debian-archive-keyring.gpg

	case $2 in
	*-security)	uri=$(mirror '[a-z]*-security') ;;
	*)		uri=$(mirror 'bookworm\|trixie\|stable\|oldstable') ;;
	esac
	lock apt
	mkdir -p "$CACHE/apt/lists/partial"
	echo "$1 [signed-by=$keyring] $uri $2 main" >"$CACHE/apt/sources.list"
	private_apt update --error-on=any --no-list-cleanup
	case $1 in
	deb)		private_apt download "$3/$2" ;;
	deb-src)	private_apt source --download-only --only-source "$3" ;;
	esac
}

# unpack NAME: fetch an upstream source and leave it as ./tree.
unpack() {
	case $1 in
	linux-7.3)	download deb trixie-backports linux-source-7.3 ;;
	linux-6.12)	download deb bookworm-security linux-source-6.12 ;;
	linux-config-7.3)	download deb trixie-backports "$1" ;;
	linux-config-6.12)	download deb bookworm-security "$1" ;;
	meson | qemu-system-data)	download deb bookworm-backports "$1" ;;
	qemu)		download deb-src bookworm-backports qemu ;;
	sparse)		download deb-src sid sparse ;;
	esac
	case $1 in
	qemu | sparse)
		dpkg-source --no-copy -x ./*.dsc tree ;;
	linux-[0-9]*)
		mkdir tree
		dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards '*/linux-source-*.tar.xz' |
			xz -dT0 | tar -x --no-same-owner --strip-components=1 -C tree ;;
	*)
		dpkg-deb -x ./*.deb tree ;;
	esac
}

# upstream NAME: make sure of $CACHE/upstream/NAME, which nothing ever changes.
upstream() (
	dir=$CACHE/upstream/$1
	[[ ! -d $dir ]] || return 0
	lock "upstream-$1"
	[[ ! -d $dir ]] || return 0
	rm -rf "$dir.tmp"
	mkdir -p "$dir.tmp"
	cd "$dir.tmp" || exit
	step "download of $1" "$CACHE/logs/download-$1.log" unpack "$1"
	mv tree "$dir"
	rm -rf "$dir.tmp"
)
