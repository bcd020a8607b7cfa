package expr_test

import "slices"

// A host is an array in Go's memory, on which plain loops compute what expressions should.
type host struct {
	shape []int
	data  []int32
}

// tabulate returns the array of f's values. f may change the coordinates.
func tabulate(shape []int, f func(at []int) int32) host {
	h := host{shape, make([]int32, size(shape))}
	at := make([]int, len(shape))
	for i := range h.data {
		rest := i
		for axis, extent := range slices.Backward(shape) {
			at[axis], rest = rest%extent, rest/extent
		}
		h.data[i] = f(at)
	}
	return h
}

// at returns an element of h, as broadcast to a shape that has the coordinates.
func (h host) at(at []int) int32 {
	i := 0
	for axis, extent := range h.shape {
		i = i*extent + min(at[len(at)-len(h.shape)+axis], extent-1)
	}
	return h.data[i]
}

// line returns the elements along an axis through some coordinates.
func (h host) line(at []int, axis int) []int32 {
	line := make([]int32, h.shape[axis])
	for i := range line {
		line[i] = h.at(with(at, axis, i))
	}
	return line
}

// lines returns an array with n positions along an axis, whose elements f makes from h's lines.
func (h host) lines(axis, n int, f func(line []int32, i int) int32) host {
	return tabulate(with(h.shape, axis, n), func(at []int) int32 { return f(h.line(at, axis), at[axis]) })
}

func with(numbers []int, i, n int) []int {
	numbers = slices.Clone(numbers)
	numbers[i] = n
	return numbers
}

func total(line []int32) (sum int32) {
	for _, x := range line {
		sum += x
	}
	return sum
}
