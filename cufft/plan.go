package cufft

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/sys/libcufft"
)

// A geometry is all that a plan depends on.
type geometry struct {
	kind        libcufft.Type
	rank        int
	lengths     [mostAxes]int64
	count       int64 // of transforms in the batch
	interleaved bool
}

func kindOf(from, to *dtype.Type) libcufft.Type {
	switch {
	case from == dtype.F32:
		return libcufft.CUFFT_R2C
	case from == dtype.F64:
		return libcufft.CUFFT_D2Z
	case to == dtype.F32:
		return libcufft.CUFFT_C2R
	case to == dtype.F64:
		return libcufft.CUFFT_Z2D
	case to == dtype.C64:
		return libcufft.CUFFT_C2C
	}
	return libcufft.CUFFT_Z2Z
}

// largestRadix is the largest prime that cuFFT has a kernel for. For a length with a larger factor it
// takes Bluestein's algorithm, and waits for the whole device while it computes the tables.
const largestRadix = 127

func hasLargeFactor(n int64) bool {
	for p := int64(2); p <= largestRadix && n > 1; p++ {
		for n%p == 0 {
			n /= p
		}
	}
	return n > 1
}

// A plan is cuFFT's, and has tables on the device. It has no workspace of its own, so streams can share it.
type plan struct {
	raw       libcufft.Handle
	workspace int
}

// mostPlans bounds the cache, over all devices.
const mostPlans = 128

var plans = library.Plans[plan]{
	Cache:   library.Cache[*library.Plan[plan]]{Size: mostPlans},
	Destroy: func(p plan) error { return libcufft.Destroy(p.raw) },
}

// ClearPlans empties the cache of plans, which frees their tables on the device once no queued work
// and no graph uses them. The cache keeps the 128 that were used last, so few programs need this.
func ClearPlans() { plans.Clear() }

// acquirePlan returns a reference to a plan.
func acquirePlan(dev *core.Device, g geometry) (p *library.Plan[plan], err error) {
	key := library.AppendKey(make([]byte, 0, 64), int64(dev.Ordinal), int64(g.kind), g.count)
	key = strconv.AppendBool(library.AppendKey(key, g.lengths[:]...), g.interleaved)
	if p = plans.Find(key); p != nil {
		return p, nil
	}
	acquire := func() error {
		p, err = plans.Acquire(key, dev, func() (plan, error) { return newPlan(dev, g) })
		return err
	}
	// The wait comes before the cache's lock, which a capture that it waits for may need.
	if i := slices.IndexFunc(g.lengths[:], hasLargeFactor); i >= 0 {
		action := fmt.Sprintf("planning for the length %d, which has a prime factor above %d (run the transform once beforehand),", g.lengths[i], largestRadix)
		err = dev.BetweenCaptures(action, acquire)
	} else {
		err = acquire()
	}
	return p, err
}

func newPlan(dev *core.Device, g geometry) (p plan, err error) {
	var embed *int64 // Without it, the transforms follow each other.
	stride := int64(1)
	if g.interleaved {
		embed, stride = &g.lengths[0], g.count
	}
	var workspace uintptr
	err = dev.Observe(dev.Relaxed(func() error {
		return dev.Reclaiming(func() error {
			if err := libcufft.Create(&p.raw); err != nil {
				return err
			}
			err := cmp.Or(libcufft.SetAutoAllocation(p.raw, 0),
				libcufft.MakePlanMany64(p.raw, int32(g.rank), &g.lengths[0], embed, stride, 1, embed, stride, 1, g.kind, g.count, &workspace))
			if err != nil {
				return cmp.Or(fmt.Errorf("planning %d transforms of the lengths %v: %w", g.count, g.lengths[:g.rank], err), libcufft.Destroy(p.raw))
			}
			// cuFFT uploads its tables on the default stream, which ours do not wait for.
			return libcuda.StreamSynchronize(0)
		})
	}))
	p.workspace = int(workspace)
	return p, err
}

func execute(op *core.Op, shared *library.Plan[plan], to, from libcuda.CUdeviceptr, direction int32) (err error) {
	var workspace libcuda.CUdeviceptr
	if size := shared.Value().workspace; size > 0 {
		if workspace, err = op.BriefWorkspace(size); err != nil {
			return err
		}
	}
	return shared.Execute(op, func(p plan) error {
		err := libcufft.SetStream(p.raw, op.Raw())
		if err == nil && workspace != 0 {
			err = libcufft.SetWorkArea(p.raw, library.Pointer(workspace))
		}
		if err != nil {
			return err
		}
		return libcufft.XtExec(p.raw, library.Pointer(from), library.Pointer(to), direction)
	})
}
