// Package arith has the integer arithmetic that sizes launches.
package arith

// CeilDiv returns n / d rounded up, for an n that is not negative and a positive d.
func CeilDiv(n, d int) int { return (n + d - 1) / d }
