package einsum

// WithPick has pick choose each step's method, so that tests reach those that are seldom cheapest.
func WithPick(pick func(methods int) int) Option { return func(s *settings) { s.pick = pick } }
