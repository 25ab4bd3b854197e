# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Read matrix/*.tsv and choose the jobs that T, TAG, CPU and KERNEL ask for.

ROW_OPTIONS='ACCEL|ALLOW|APPEND|DRIVER|KERNEL|MEM|QEMU_ARGS|SMP|TIMEOUT'

# Every row, its five columns separated by single tabs.
matrix_rows() {
	awk -F'\t+' -v OFS='\t' '
		/^(#|$)/ { next }
		NF != 5 || $1 !~ /^[a-z0-9][a-z0-9_-]*$/ || seen[$1]++ {
			print FILENAME ":" FNR ": need a new name and five columns" >"/dev/stderr"
			exit 2
		}
		{ $1 = $1; print }' "${MATRIX:-$RIG/matrix}"/*.tsv
}

# row_options COLUMN: one NAME=VALUE a line.
row_options() {
	[[ $1 == - ]] || xargs printf '%s\n' <<<"$1"
}

# row_wanted NAME OPTIONS TAGS
row_wanted() {
	local globs glob

	[[ " $2" != *" KERNEL="* || " $2 " == *" KERNEL=${KERNEL:-7.3} "* ]] || return 1
	[[ -z ${TAG:-} || " $3 " == *" $TAG "* ]] || return 1
	# Rows for the soak are long: they run only when asked for by tag or exact name.
	[[ " $3 " != *" soak "* || ${TAG:-} == soak || " ${T:-} " == *" $1 "* ]] || return 1
	read -ra globs <<<"${T:-*}"
	for glob in "${globs[@]}"; do
		# shellcheck disable=SC2053
		[[ $1 != $glob ]] || return 0
	done
	return 1
}

# row_cpus COLUMN: CPU narrows the column; together with T it replaces it.
row_cpus() {
	if [[ -z ${CPU:-} ]]; then
		echo "$1"
	elif [[ " $1 " == *" $CPU "* || (-n ${T:-} && $1 != host) ]]; then
		echo "$CPU"
	fi
}

# The chosen rows, one line for each CPU.
matrix_jobs() {
	local name cpus options tags command cpu

	matrix_rows | while IFS=$'\t' read -r name cpus options tags command; do
		row_wanted "$name" "$options" "$tags" || continue
		! row_options "$options" | grep -Ev "^($ROW_OPTIONS)=" >&2 ||
			die "Row $name: the option above is not one of $ROW_OPTIONS"
		for cpu in $(row_cpus "$cpus"); do
			printf '%s\t%s\t%s\t%s\t%s\n' "$name" "$cpu" "$options" "$tags" "$command"
		done
	done
}
