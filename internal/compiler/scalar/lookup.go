package scalar

import "github.com/cugo/cugo/internal/dtype"

// Lookup returns the function that has a name and takes those types, or nil if there is none.
func Lookup(name string, params ...*dtype.Type) *Func { return nil }

// Convert returns the conversion between two types.
func Convert(to, from *dtype.Type) *Func { return nil }

// Uniform returns a function of a seed, a counter and an index that gives numbers in [0, 1).
func Uniform(t *dtype.Type) *Func { return nil }

// Normal is like [Uniform], for the standard normal distribution.
func Normal(t *dtype.Type) *Func { return nil }

// Integers is like [Uniform], with two more parameters for the range.
func Integers(t *dtype.Type) *Func { return nil }
