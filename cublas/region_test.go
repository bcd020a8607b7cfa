package cublas

import (
	"math/rand/v2"
	"testing"
	"unsafe"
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

func TestHostScalarsAreAligned(t *testing.T) {
	var kept []*hostScalars
	for range 100 {
		kept = append(kept, new(hostScalars))
	}
	for _, h := range kept {
		if addr := uintptr(unsafe.Pointer(&h[1])); addr%16 != 0 {
			t.Fatalf("a scalar is at %#x", addr)
		}
	}
}
