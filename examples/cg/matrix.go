package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A matrix is square, in compressed sparse rows with sorted columns.
type matrix struct {
	n               int
	starts, columns []int32
	values          []float64
}

type entry struct {
	row, column int32
	value       float64
}

// newMatrix sorts entries, and adds up those in one place.
func newMatrix(n int, entries []entry) *matrix {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column)) })
	a := &matrix{n: n, starts: make([]int32, n+1)}
	for i, e := range entries {
		if i > 0 && e.row == entries[i-1].row && e.column == entries[i-1].column {
			a.values[len(a.values)-1] += e.value
			continue
		}
		a.columns, a.values = append(a.columns, e.column), append(a.values, e.value)
		a.starts[e.row+1]++
	}
	for i := range n {
		a.starts[i+1] += a.starts[i]
	}
	return a
}

// poisson returns the five-point Laplacian on a side×side grid.
func poisson(side int) *matrix {
	var entries []entry
	for i := range int32(side * side) {
		entries = append(entries, entry{i, i, 4})
		if i%int32(side) > 0 {
			entries = append(entries, entry{i, i - 1, -1}, entry{i - 1, i, -1})
		}
		if above := i - int32(side); above >= 0 {
			entries = append(entries, entry{i, above, -1}, entry{above, i, -1})
		}
	}
	return newMatrix(side*side, entries)
}

func (a *matrix) at(row, column int) float64 {
	start := int(a.starts[row])
	if i, ok := slices.BinarySearch(a.columns[start:a.starts[row+1]], int32(column)); ok {
		return a.values[start+i]
	}
	return 0
}

func (a *matrix) diagonal() []float64 {
	d := make([]float64, a.n)
	for i := range d {
		d[i] = a.at(i, i)
	}
	return d
}

// check finds the reasons against conjugate gradients that are cheap to see.
func (a *matrix) check() error {
	d := a.diagonal()
	if i := slices.IndexFunc(d, func(v float64) bool { return v <= 0 }); i >= 0 {
		return fmt.Errorf("the matrix is not positive definite, so conjugate gradients would not converge: its diagonal has %g in row %d", d[i], i+1)
	}
	for row := range a.n {
		for i := a.starts[row]; i < a.starts[row+1]; i++ {
			column := int(a.columns[i])
			// The margin allows for rounding in whatever wrote the file.
			if mirror := a.at(column, row); math.Abs(a.values[i]-mirror) > 1e-10*math.Sqrt(d[row])*math.Sqrt(d[column]) {
				return fmt.Errorf("the matrix is not symmetric, so conjugate gradients would not converge: A(%d,%d) is %g and A(%[2]d,%[1]d) is %[4]g",
					row+1, column+1, a.values[i], mirror)
			}
		}
	}
	return nil
}

// residual returns |b - Ax| / |b| for b all ones.
func (a *matrix) residual(x []float64) float64 {
	var squares float64
	for row := range a.n {
		r := 1.0
		for i := a.starts[row]; i < a.starts[row+1]; i++ {
			r -= a.values[i] * x[a.columns[i]]
		}
		squares += r * r
	}
	return math.Sqrt(squares / float64(a.n))
}
