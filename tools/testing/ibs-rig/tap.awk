# SPDX-License-Identifier: GPL-2.0
#
# Print "passed failed skipped" for a test's output and exit status (-v status=).
# It may hold several TAP or KTAP documents, nested by indentation. Only leaves
# count. A plan that is not met is a failure; output without TAP is one test.

function close_plan(depth) {
	if (depth in plan && plan[depth] != results[depth])
		failed++
	delete plan[depth]
	results[depth] = 0
}

{
	depth = match($0, /[^ ]/)
	line = substr($0, depth)
}

line ~ /^K?TAP version/ {
	close_plan(depth)
}

line ~ /^1\.\.[0-9]+/ {
	if (depth in plan)
		close_plan(depth)
	plan[depth] = substr(line, 4) + 0
	results[depth] += 0
	skipped += !plan[depth]
}

line ~ /^Bail out!/ {
	failed++
}

line ~ /^(not )?ok( |$)/ {
	results[depth]++
	parent = depth < last_depth
	last_depth = depth
	if (line ~ /^not/)
		failed += !parent || !failed
	else if (line ~ /# SKIP/)
		skipped += !parent
	else
		passed += !parent
}

END {
	for (depth in results)
		close_plan(depth)
	if (status == 4)
		skipped += !skipped
	else if (status != 0)
		failed += !failed
	else if (!passed && !failed && !skipped)
		passed = 1
	print passed + 0, failed + 0, skipped + 0
}
