package cublas

import (
	"math/rand/v2"
	"testing"
)

func TestOverlapsMatchesBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func() (region, uint64) {
		r := region{start: rng.IntN(20), lines: rng.IntN(6), width: rng.IntN(4)}
		r.stride = max(1, r.width) + rng.IntN(5)
		var bytes uint64
		for line := range r.lines {
			bytes |= (1<<r.width - 1) << (r.start + line*r.stride)
		}
		return r, bytes
	}
	for range 200_000 {
		a, aBytes := random()
		b, bBytes := random()
		if want := aBytes&bBytes != 0; a.overlaps(b) != want {
			t.Fatalf("%+v and %+v: want %v", a, b, want)
		}
	}
}

func TestConflictMatchesEveryPair(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 100_000 {
		claims, stride, want := make([]claim, 1+rng.IntN(5)), 3+rng.IntN(12), false
		for i := range claims {
			claims[i] = claim{region{rng.IntN(80), 1 + rng.IntN(4), 1 + rng.IntN(3), stride + rng.IntN(8)/7}, i, rng.IntN(2) == 0}
			for _, other := range claims[:i] {
				want = want || (other.written || claims[i].written) && other.overlaps(claims[i].region)
			}
		}
		if _, _, got := conflict(claims); got != want {
			t.Fatalf("%+v: want %v", claims, want)
		}
	}
}

// Comparing each pair of these would take minutes.
func TestConflictAmongManyInterleavedMatrices(t *testing.T) {
	claims := make([]claim, 500_000)
	for i := range claims {
		claims[i] = claim{region{8 * i, 16, 8, 8 * len(claims)}, i, true}
	}
	if a, b, found := conflict(claims); found {
		t.Errorf("%d and %d conflict", a, b)
	}
}
