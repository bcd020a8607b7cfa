package einsum

import (
	"errors"

	"github.com/cugo/cugo/internal/engine/tensorop"
	"github.com/cugo/cugo/internal/ffi"
)

// choose returns the first of a task's candidates or, when tuning, the fastest.
func (c *compiler) choose(t task) (*method, error) {
	methods, err := c.candidates(t)
	if err != nil {
		return nil, err
	}
	best := 0
	if c.pick != nil {
		best = c.pick(methods)
	} else if c.tune && len(methods) > 1 {
		best, err = c.fastest(t, methods)
	}
	for i, m := range methods {
		if i != best || err != nil {
			m.Release()
		}
	}
	return methods[best], err
}

// candidates returns at least one way to do a task, with any of cuTENSOR's first.
//
// Unless it is forced, cuTENSOR is asked, and loaded, only if its kernels will be timed. There
// is no kind of contraction on which its untimed choice is reliably faster than the cuBLAS
// engine's, and on many it is several times slower; docs/performance.md has the figures.
func (c *compiler) candidates(t task) ([]*method, error) {
	if c.engine == CuTENSOR {
		return c.cutensorMethods(t)
	}
	own, errOwn := c.ownMethods(t)
	var methods []*method
	if c.engine == Auto && c.tune {
		var err error
		methods, err = c.cutensorMethods(t)
		if err != nil && !tensorop.Refused(err) && !errors.Is(err, ffi.ErrNoLibrary) {
			return nil, err
		}
	}
	methods = append(methods, own...)
	if len(methods) == 0 {
		return nil, errOwn
	}
	return methods, nil
}
