// Package corpus has kernels that use every part of Go that the compiler takes. Its tests run
// each one as plain Go and on a device, and compare the two.
package corpus

import "github.com/cugo/cugo/internal/testutil/oracle/twin"

//go:generate go tool cugo gen .

// A pair is the input of one thread.
type pair[T any] struct{ A, B T }

// mine returns the thread's own output and inputs.
func mine[R, T any](out []R, in []pair[T]) (result *R, a, b T) {
	i := twin.GlobalIdx().X
	return &out[i], in[i].A, in[i].B
}

// A row is the output of one thread, for kernels whose results need no names.
type row [64]int

// A recorder fills a row from its start.
type recorder struct {
	row  *row
	used int
}

func begin(out []row, in []pair[int]) (r *recorder, a, b int) {
	mine, a, b := mine(out, in)
	return &recorder{row: mine}, a, b
}

func (r *recorder) put(values ...int) {
	for _, v := range values {
		r.row[r.used%len(r.row)] = v
		r.used++
	}
}

func (r *recorder) flags(values ...bool) {
	var bits digest
	for _, v := range values {
		bits <<= 1
		if v {
			bits++
		}
	}
	r.put(int(bits))
}

// A digest sums up a sequence of numbers, and depends on their order.
type digest int

func (d *digest) add(v int) { *d = *d*1_000_003 + digest(v) + 1 }

func digestOf[T integer](values []T) int {
	d := digest(len(values))
	for _, v := range values {
		d.add(int(v))
	}
	return int(d)
}

func digestOfText(s string) int {
	d := digest(len(s))
	for i := range len(s) {
		d.add(int(s[i]))
	}
	return int(d)
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type float interface{ ~float32 | ~float64 }
