package main

import (
	"math/rand/v2"
	"strings"
	"testing"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// run itself fails if a result differs from the CPU's.
func TestTheGraphAgreesWithTheCPU(t *testing.T) {
	gt.Open(t)
	for batch, widths := range map[int][]int{16: {784, 256, 128, 10}, 1: {7, 13, 3}, 5: {3, 1}} {
		var out strings.Builder
		gt.Do(t, run(t.Context(), widths, batch, &out))
		if !strings.Contains(out.String(), "3 batches agree") {
			t.Errorf("the report is:\n%s", out.String())
		}
	}
}

func TestAWrongResultIsFarAway(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	if d := randomModel(rng, []int{8, 8, 4}).distance(normal(rng, 16, 1), normal(rng, 8, 1)); d < 10*tolerance {
		t.Errorf("a random result is only %v away", d)
	}
}

func TestBadWidths(t *testing.T) {
	for text, want := range map[string]string{"": `""`, "8": "at least one layer", "8,x": `"x"`, "8,0": `"0"`, "8,99999": `"99999"`} {
		if _, err := parseWidths(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
