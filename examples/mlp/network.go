package main

import (
	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
)

type bf16 = half.BFloat16

// A network is a model on the GPU, with room for one batch. Each row is a sample.
type network struct {
	input, output *cuda.Buffer[bf16]
	layers        []deviceLayer
}

type deviceLayer struct {
	plan          *cublas.Plan
	x, weights, y cublas.Matrix[bf16]
	bias          cublas.Vector[bf16]
}

// newNetwork puts m on the GPU. Its memory belongs to sc.
func newNetwork(sc *cuda.Scope, m model, batch int) (*network, error) {
	s := sc.Stream()
	x, _ := cuda.Alloc[bf16](s, batch*m[0].inputs)
	n := &network{input: x}
	for _, l := range m {
		weights, _ := cuda.Upload(s, l.weights)
		bias, _ := cuda.Upload(s, l.bias)
		y, _ := cuda.Alloc[bf16](s, batch*l.outputs)
		n.layers = append(n.layers, deviceLayer{
			plan:    &cublas.Plan{Activation: l.activation, Candidates: 4},
			x:       cublas.NewMatrix(x, batch, l.inputs),
			weights: cublas.NewMatrix(weights, l.outputs, l.inputs),
			bias:    cublas.NewVector(bias),
			y:       cublas.NewMatrix(y, batch, l.outputs),
		})
		x = y
	}
	n.output = x
	return n, sc.Err()
}

// forward queues y = activation(x·Wᵀ + bias) for each layer, as one fused product each.
// x is batch×inputs, W is outputs×inputs, and y is batch×outputs.
func (n *network) forward(s *cuda.Stream) error {
	for _, l := range n.layers {
		if err := cublas.Matmul(s, l.plan, 1, l.x, l.weights.T(), 0, l.y, cublas.WithBias(l.bias)); err != nil {
			return err
		}
	}
	return nil
}
