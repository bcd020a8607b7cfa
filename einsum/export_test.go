package einsum

import (
	"slices"
	"strings"
)

// WithPick has pick choose each step's method, so that tests reach those that are seldom cheapest.
func WithPick(pick func(methods int) int) Option {
	return func(s *settings) { s.pick = func(methods []*method) int { return pick(len(methods)) } }
}

// WithMethod chooses, for each step that has one, the cheapest method whose name has the given text.
func WithMethod(text string) Option {
	return func(s *settings) {
		s.pick = func(methods []*method) int {
			return max(0, slices.IndexFunc(methods, func(m *method) bool { return strings.Contains(m.name, text) }))
		}
	}
}
