// Package intervals tells whether an address is in any of some ranges.
package intervals

import "slices"

// A Set holds ranges, which may overlap. Its zero value is empty.
type Set[T ~uint64] struct {
	starts, ends []T
	sorted       bool
}

// Add adds the range from start up to end.
func (s *Set[T]) Add(start, end T) {
	s.starts, s.ends, s.sorted = append(s.starts, start), append(s.ends, end), false
}

// Remove takes out one range that was added. It ignores any other.
func (s *Set[T]) Remove(start, end T) {
	s.sort()
	i, hasStart := slices.BinarySearch(s.starts, start)
	j, hasEnd := slices.BinarySearch(s.ends, end)
	if hasStart && hasEnd {
		s.starts, s.ends = slices.Delete(s.starts, i, i+1), slices.Delete(s.ends, j, j+1)
	}
}

// Contains reports whether x is in a range.
func (s *Set[T]) Contains(x T) bool {
	s.sort()
	begun, _ := slices.BinarySearch(s.starts, x+1)
	ended, _ := slices.BinarySearch(s.ends, x+1)
	return begun > ended
}

func (s *Set[T]) sort() {
	if !s.sorted {
		slices.Sort(s.starts)
		slices.Sort(s.ends)
		s.sorted = true
	}
}
