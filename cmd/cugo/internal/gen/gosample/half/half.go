// Package half has types that package gosample cannot name, and the name of another of its imports.
package half

import "github.com/cugo/cugo/cmd/cugo/internal/gen/gosample/half/internal/unit"

// A Pair is two values.
type Pair[T any] struct{ A, B T }

// Weight is the only way to name its type from outside.
type Weight = unit.Weight

type term struct {
	index  int32
	weight unit.Weight
}

// A Sum is a weighted sum of some elements of a slice.
type Sum struct {
	terms []term
	Of    []float32
}

// Value returns the sum.
func (s Sum) Value() (sum float32) {
	for _, t := range s.terms {
		sum += float32(t.weight) * s.Of[t.index]
	}
	return sum
}
