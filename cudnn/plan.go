package cudnn

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cugo/cugo/cudnn/internal/backend"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/library"
	dnn "github.com/cugo/cugo/sys/libcudnn"
)

// oldestMinor is the first release of cuDNN 9 that has all that is used here, without a known fault in attention.
const oldestMinor = 11

// An outcome is a plan, or the reason why cuDNN has none. Refusals are cached too, since some calls
// then take another way.
type outcome struct {
	*backend.Plan
	refusal error
}

// mostPlans bounds the cache, over all devices. Training a large network takes a few hundred.
const mostPlans = 1024

var plans = library.Plans[outcome]{
	Cache:   library.Cache[*library.Plan[outcome]]{Size: mostPlans},
	Destroy: func(o outcome) error { o.Destroy(); return nil },
}

// ClearPlans empties the cache of plans, which unloads the kernels that cuDNN has compiled for them once no
// queued work and no graph uses them. The cache keeps the 1,024 that were used last, so few programs need this.
func ClearPlans() { plans.Clear() }

// handles serve executions. A device's plans are made with a handle apart from those, since that can take seconds.
var (
	handles = library.Pool[dnn.Handle]{Create: func(op *core.Op, h *dnn.Handle) error {
		return op.Reclaiming(func() error { return dnn.Create(h) })
	}}
	targets library.PerDevice[backend.Target]
)

// newTarget is called with the device's context current.
var newTarget = func(t *backend.Target) error {
	switch major, minor, err := Version(); {
	case err != nil:
		return err
	case ffi.Version{Major: major, Minor: minor}.Less(ffi.Version{Major: 9, Minor: oldestMinor}):
		return fault.Errorf(errors.ErrUnsupported, "cuDNN is %d.%d, and 9.%d is needed: upgrade it", major, minor, oldestMinor)
	}
	return dnn.Create(&t.Handle)
}

// acquirePlan returns a reference to the plan for a key, whose graph describe builds.
func acquirePlan(dev *core.Device, key []byte, demands backend.Demands, describe func(*backend.Graph)) (*library.Plan[outcome], error) {
	p, err := plans.Acquire(library.AppendKey(key, dev.Ordinal), dev, func() (o outcome, err error) {
		err = dev.Observe(dev.Relaxed(func() error {
			return dev.Reclaiming(func() error {
				target, err := targets.Get(dev, newTarget)
				if err != nil {
					return err
				}
				var g backend.Graph
				describe(&g)
				if o.Plan, err = g.Plan(*target, demands); errors.Is(err, dnn.CUDNN_STATUS_NOT_SUPPORTED) {
					o.refusal, err = err, nil
				}
				return err
			})
		}))
		return o, err
	})
	if err != nil {
		return nil, err
	}
	if refusal := p.Value().refusal; refusal != nil {
		p.Release()
		return nil, fmt.Errorf("%w for this on compute capability %d.%d: %w", errNoEngine, dev.Major, dev.Minor, refusal)
	}
	return p, nil
}

var errNoEngine = fault.Errorf(errors.ErrUnsupported, "cuDNN has no kernel")

// execute queues a plan. The operation has declared its memory.
func execute(op *core.Op, p *library.Plan[outcome], arguments []uint64) error {
	var workspace uint64
	if size := p.Value().Workspace; size > 0 {
		addr, err := op.BriefWorkspace(size)
		if err != nil {
			return err
		}
		workspace = uint64(addr)
	}
	return p.Execute(op, func(o outcome) error {
		loan, _, err := handles.Borrow(op)
		if err != nil {
			return err
		}
		defer loan.Return()
		if err := dnn.SetStream(loan.Handle, op.Raw()); err != nil {
			return err
		}
		// cudnnSetStream also looks at the stream before, which crashes if that is closed or its capture is just ending.
		return cmp.Or(o.Execute(loan.Handle, arguments, workspace), dnn.SetStream(loan.Handle, 0))
	})
}
