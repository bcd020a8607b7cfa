package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/tensor"
)

// An index is a matrix whose rows have length 1, so that a cosine is a dot product. Searches only
// read it, so those on different streams run side by side.
type index struct {
	matrix     *tensor.Tensor[float32]
	rows, cols int
	streams    []*cuda.Stream
	idle       chan *cuda.Stream
}

func openIndex(dev *cuda.Device, path string, streams int) (*index, error) {
	ix := &index{idle: make(chan *cuda.Stream, streams)}
	for range streams {
		s, err := dev.NewStream()
		if err != nil {
			return nil, errors.Join(err, ix.Close())
		}
		ix.streams = append(ix.streams, s)
		ix.idle <- s
	}
	var err error
	if ix.matrix, err = load(ix.streams[0], path); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), ix.Close())
	}
	ix.rows, ix.cols = ix.matrix.Shape()[0], ix.matrix.Shape()[1]
	return ix, nil
}

func (ix *index) Close() error {
	errs := []error{ix.matrix.Close()}
	for _, s := range ix.streams {
		errs = append(errs, s.Close())
	}
	return errors.Join(errs...)
}

type match struct {
	Row   int64   `json:"row"`
	Score float32 `json:"score"`
}

// search returns the k rows that are nearest to a vector of length 1, the best first.
func (ix *index) search(ctx context.Context, unit []float32, k int) ([]match, error) {
	var s *cuda.Stream
	select {
	case s = <-ix.idle:
		defer func(s *cuda.Stream) { ix.idle <- s }(s)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// The scope closes the search's tensors, and keeps its first error.
	sc := s.NewScope()
	defer sc.Close()
	s = sc.Stream()

	query, _ := tensor.Upload(s, unit, len(unit))
	best, where := expr.TopK(expr.VecDot(ix.matrix, query, -1), k, 0)
	var scores *tensor.Tensor[float32]
	var rows *tensor.Tensor[int64]
	_ = expr.EvalAll(s, expr.Into(&scores, best), expr.Into(&rows, where))
	hostScores, _ := tensor.Download(s, scores)
	hostRows, _ := tensor.Download(s, rows)
	if err := sc.Err(); err != nil {
		return nil, err
	}
	matches := make([]match, k)
	for i := range matches {
		matches[i] = match{hostRows[i], min(max(hostScores[i], -1), 1)} // Rounding can pass those bounds.
	}
	return matches, nil
}
