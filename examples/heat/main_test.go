package main

import (
	"strings"
	"testing"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// run itself fails if a result differs from the CPU's.
func TestTheRunnerBuildsOnceForEachShape(t *testing.T) {
	gt.Open(t)
	var out strings.Builder
	gt.Do(t, run(t.Context(), 100, 60, &out))
	for _, want := range []string{"2 built, 58 updates in place", `memset "quench" was added after node 39`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, out.String())
		}
	}
}
