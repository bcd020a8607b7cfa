package main

import (
	"errors"
	"io"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
)

type bf16 = half.BFloat16

// A network is a model on the GPU, with room for one batch. Each row is a sample.
type network struct {
	input, output *cuda.Buffer[bf16]
	layers        []deviceLayer
	buffers       []io.Closer
}

type deviceLayer struct {
	plan          *cublas.Plan
	x, weights, y cublas.Matrix[bf16]
	bias          cublas.Vector[bf16]
}

func newNetwork(s *cuda.Stream, m model, batch int) (*network, error) {
	n := new(network)
	var failure error
	keep := func(buf *cuda.Buffer[bf16], err error) *cuda.Buffer[bf16] {
		if failure == nil {
			failure = err
		}
		n.buffers = append(n.buffers, buf)
		return buf
	}
	n.input = keep(cuda.Alloc[bf16](s, batch*m[0].inputs))
	n.output = n.input
	for _, l := range m {
		x, y := n.output, keep(cuda.Alloc[bf16](s, batch*l.outputs))
		n.output, n.layers = y, append(n.layers, deviceLayer{
			plan:    &cublas.Plan{Activation: l.activation, Candidates: 4},
			x:       cublas.NewMatrix(x, batch, l.inputs),
			weights: cublas.NewMatrix(keep(cuda.Upload(s, l.weights)), l.outputs, l.inputs),
			bias:    cublas.NewVector(keep(cuda.Upload(s, l.bias))),
			y:       cublas.NewMatrix(y, batch, l.outputs),
		})
	}
	if failure != nil {
		return nil, errors.Join(failure, n.Close())
	}
	return n, nil
}

// forward queues y = activation(x·Wᵀ + bias) for each layer, as one fused product each.
func (n *network) forward(s *cuda.Stream) error {
	for _, l := range n.layers {
		if err := cublas.Matmul(s, l.plan, 1, l.x, l.weights.T(), 0, l.y, cublas.WithBias(l.bias)); err != nil {
			return err
		}
	}
	return nil
}

func (n *network) Close() (err error) {
	for _, buf := range n.buffers {
		err = errors.Join(err, buf.Close())
	}
	return err
}
