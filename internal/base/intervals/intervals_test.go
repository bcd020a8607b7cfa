package intervals

import "testing"

func TestOverlappingRanges(t *testing.T) {
	var s Set[uint64]
	for _, r := range [][2]uint64{{8, 9}, {2, 6}, {3, 4}, {7, 7}} {
		s.Add(r[0], r[1])
	}
	for x, want := range "..####..#." {
		if s.Contains(uint64(x)) != (want == '#') {
			t.Errorf("wrong for %d", x)
		}
	}
}
