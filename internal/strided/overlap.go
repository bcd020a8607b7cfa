package strided

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
)

// CheckWritable fails unless each axis steps over all of those with smaller strides,
// which gives every element its own place.
func (l *Layout) CheckWritable() error {
	if l.Contiguous() {
		return nil
	}
	for i, stride := range l.Strides {
		inner := 0
		for j, other := range l.Strides {
			if j != i && other <= stride {
				inner += (l.Shape[j] - 1) * other
			}
		}
		if l.Shape[i] > 1 && stride <= inner {
			return fault.Invalidf("it cannot be written: with the shape %s and the strides %s, its axes overlap", Format(l.Shape), Format(l.Strides))
		}
	}
	return nil
}

// A step is a distance in bytes that may be taken up to most times.
type step struct {
	distance, most int
}

// Overlaps reports whether p and q share a byte. The question is hard in general, so
// after a bounded search it answers that they do.
func (p Place) Overlaps(q Place) bool {
	pBytes, qBytes := p.Reach()*p.Size, q.Reach()*q.Size
	// A byte is shared if steps forward from p's first and back from q's last add up to this.
	gap := int(q.Addr) + qBytes - 1 - int(p.Addr)
	if pBytes == 0 || qBytes == 0 || gap < 0 || gap > pBytes+qBytes-2 {
		return false
	}
	steps := append(make([]step, 0, 2*MaxRank+1), step{1, p.Size + q.Size - 2})
	for _, place := range [...]Place{p, q} {
		for i, extent := range place.Shape {
			s := step{place.Strides[i] * place.Size, extent - 1}
			if at := slices.IndexFunc(steps, func(other step) bool { return other.distance == s.distance }); at >= 0 {
				steps[at].most += s.most
			} else if s.distance > 0 && s.most > 0 {
				steps = append(steps, s)
			}
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(b.distance, a.distance) })
	budget := 1 << 16
	return addsUp(steps, gap, pBytes+qBytes-2, &budget)
}

// Conflict returns two places that overlap, of which one is among the first written.
func Conflict(places []Place, written int) (i, j int, found bool) {
	order := make([]int, len(places))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(places[i].Addr, places[j].Addr) })
	for k, i := range order {
		end := int(places[i].Addr) + places[i].Reach()*places[i].Size
		for _, j := range order[k+1:] {
			if int(places[j].Addr) >= end {
				break
			}
			if min(i, j) < written && places[i].Overlaps(places[j]) {
				return min(i, j), max(i, j), true
			}
		}
	}
	return 0, 0, false
}

// addsUp reports whether some of the steps, all of which make total, make gap.
func addsUp(steps []step, gap, total int, budget *int) bool {
	if len(steps) == 1 { // the single bytes
		return gap <= total
	}
	first, divisor := steps[0], 0
	for _, s := range steps[:len(steps)-1] {
		for n := s.distance; n != 0; {
			divisor, n = n, divisor%n
		}
	}
	if gap%divisor > steps[len(steps)-1].most {
		return false
	}
	rest := total - first.distance*first.most
	for n := min(first.most, gap/first.distance); n >= 0 && gap-n*first.distance <= rest; n-- {
		if *budget--; *budget < 0 || addsUp(steps[1:], gap-n*first.distance, rest, budget) {
			return true
		}
	}
	return false
}
