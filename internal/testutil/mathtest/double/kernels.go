// Package double tests the functions that the compiler puts in place of package math's.
package double

import (
	"math"

	"github.com/cugo/cugo/gpu"
)

//go:generate go tool cugo gen .

// A Function is one of those under test.
type Function int32

// The functions.
const (
	Exp Function = iota
	Log
	Pow
	Sin
	Cos
	SinOfSincos
	CosOfSincos
	Tanh
	Erf
)

// Of computes the function. Only Pow uses y.
func (f Function) Of(x, y float64) float64 {
	switch f {
	case Exp:
		return math.Exp(x)
	case Log:
		return math.Log(x)
	case Pow:
		return math.Pow(x, y)
	case Sin:
		return math.Sin(x)
	case Cos:
		return math.Cos(x)
	case Tanh:
		return math.Tanh(x)
	case Erf:
		return math.Erf(x)
	}
	sin, cos := math.Sincos(x)
	if f == SinOfSincos {
		return sin
	}
	return cos
}

// apply computes f for each pair of arguments.
//
//cugo:kernel
func apply(f Function, out []float64, args [][2]float64) {
	if i := gpu.GlobalIdx().X; i < len(out) {
		out[i] = f.Of(args[i][0], args[i][1])
	}
}
