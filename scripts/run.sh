#!/usr/bin/env bash
# Runs the bundle that scripts/bundle.sh makes.
#
#   run.sh [test [FLAGS]]   every test, with flags such as -test.run=Launch
#   run.sh bench [MATRIX]   the benchmark against C and PyTorch; writes bench.tsv
#   run.sh soak             the soak test, for three minutes
#   run.sh memcheck         the tests of our own kernels, under compute-sanitizer
#   run.sh racecheck        the same, for races in shared memory
#   run.sh EXAMPLE [ARGS]   an example, such as cg
#   run.sh cugo doctor      the command
#
# A missing GPU is an error. CUGO_DEVICE=sim runs the simulator instead.
set -uo pipefail
root=$(cd "$(dirname "$0")" && pwd)
export CUGO_DEVICE=${CUGO_DEVICE-gpu}

run_tests() {
	local passed=0 failed=0 skipped=0 binary dir log status failures
	while read -r binary; do
		dir=$(dirname "$binary")
		log=$(cd "$dir" && "$binary" -test.v -test.timeout=5m "$@" 2>&1 </dev/null)
		status=$?
		failures=$(grep -c '^ *--- FAIL' <<<"$log")
		# A crash or a timeout fails no particular test.
		if [ "$status" -ne 0 ] && [ "$failures" -eq 0 ]; then failures=1; fi
		passed=$((passed + $(grep -c '^ *--- PASS' <<<"$log")))
		skipped=$((skipped + $(grep -c '^ *--- SKIP' <<<"$log")))
		failed=$((failed + failures))
		if [ "$failures" -eq 0 ]; then
			echo "ok   ${dir#"$root"/tests/}"
			grep -B1 '^ *--- SKIP' <<<"$log" | grep -Ev '^(--$|=== | *--- PASS)'
		else
			echo "FAIL ${dir#"$root"/tests/}"
			grep -Ev '^(=== | *--- PASS)' <<<"$log"
		fi
	done < <(find "$root/tests" -name package.test | sort)
	echo "$passed passed, $failed failed, $skipped skipped"
	[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
}

# Between them, these tests launch each of the library's kernels, and a sample of those that expr builds. Tests that
# hold a stream up cannot be among them, since the sanitizer waits for each kernel. The packages take turns,
# because each kernel would otherwise wait for its turn on the GPU, and conditional nodes would fault. Some of NVIDIA's
# kernels are left out, since racecheck objects to them.
sanitize() {
	local dir pattern skip='' status=0
	if [ "$1" = racecheck ]; then skip=WhileNode; fi # See "Faults in debugging tools" in docs/troubleshooting.md.
	while read -r dir pattern; do
		(cd "$root/tests/$dir" && compute-sanitizer --tool "$1" --report-api-errors no --error-exitcode 1 \
			--kernel-name-exclude kns=cudnn --kernel-name-exclude kns=csrilu02 \
			./package.test -test.timeout=5m -test.run="$pattern" -test.skip="$skip" </dev/null 2>&1 | sed -u "s|^|$dir: |") || status=1
	done <<-END
		graph Branches|Loops|Condition|SetsAHandle
		examples/cg Exactly|WhileNode
		examples/heat .
		examples/swirl .
		examples/tour .
		cmd/cugo/internal/gen/sample .
		cmd/cugo/internal/gen/gosample .
		tensor Maps|CopiesBetweenLayouts
		expr RandomTrees|TallAndWide|EachEvaluation
		internal/engine/arrays Every|TestScatter$|OfMany$|TestHistogram$|TestSelection$|SearchAmongFew|NeedCarries|Captured
		einsum TheTileKernel
		cublas GetrfBatched|IamaxPassesOverNaN|FP8WithAScale
		cufft OperandsMayOverlap|OtherLengthsArePlanned/64.127.$
		cusolver CapturedCallsGive/./2.4.4
		cusparse LongRows|RowsOfEveryLength|ProductsOnAnyView|AScopeOwns
		cudnn PaddingMayHold|OfRowsIsOneKernel
		llm .
		examples/llama ATinyModel/plain
	END
	return $status
}

command=${1:-test}
shift
case "$command" in
test) run_tests "$@" ;;
soak) "$root/tests/internal/tools/soak/package.test" -test.v -soak 3m "$@" ;;
memcheck | racecheck) sanitize "$command" ;;
bench) "$root/bin/bench" "$@" | tee bench.tsv ;;
*)
	if [ ! -f "$root/bin/$command" ]; then
		sed -n '2,/^set/s/^# \?//p' "$0" >&2
		exit 2
	fi
	exec "$root/bin/$command" "$@"
	;;
esac
