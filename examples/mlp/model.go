package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/half"
)

// A model is a multilayer perceptron on the host.
type model []layer

type layer struct {
	inputs, outputs int
	weights, bias   []bf16 // a row of weights for each output
	activation      cublas.Activation
}

// randomModel has GELU after every layer but the last.
func randomModel(rng *rand.Rand, widths []int) (m model) {
	for i, outputs := range widths[1:] {
		inputs := widths[i]
		m = append(m, layer{inputs, outputs, normal(rng, outputs*inputs, math.Sqrt(2/float64(inputs))), normal(rng, outputs, 0.5), cublas.GELU})
	}
	m[len(m)-1].activation = cublas.Identity
	return m
}

func normal(rng *rand.Rand, n int, deviation float64) []bf16 {
	values := make([]bf16, n)
	for i := range values {
		values[i] = half.From[bf16](deviation * rng.NormFloat64())
	}
	return values
}

func widen(values []bf16, cols int) *mat.Dense {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v.Float32())
	}
	return mat.NewDense(len(values)/cols, cols, wide)
}

// forward computes in float64 and, as the GPU does, rounds each layer's result.
func (m model) forward(input []bf16) *mat.Dense {
	x := widen(input, m[0].inputs)
	for _, l := range m {
		y := new(mat.Dense)
		y.Mul(x, widen(l.weights, l.inputs).T())
		y.Apply(func(_, j int, v float64) float64 {
			v += float64(l.bias[j].Float32())
			if l.activation == cublas.GELU {
				v *= (1 + math.Tanh(math.Sqrt(2/math.Pi)*(v+0.044715*v*v*v))) / 2
			}
			return float64(half.From[bf16](v).Float32())
		}, y)
		x = y
	}
	return x
}

// distance returns how far the model's result for input is from output, relative to its norm.
func (m model) distance(input, output []bf16) float64 {
	want, difference := m.forward(input), widen(output, m[len(m)-1].outputs)
	difference.Sub(difference, want)
	return difference.Norm(2) / want.Norm(2)
}
