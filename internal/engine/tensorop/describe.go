package tensorop

import (
	"cmp"
	"unsafe"

	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/sys/libcuda"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// Settings say how cuTENSOR is to choose a kernel.
type Settings struct {
	Algorithm ct.Algo // or 0 for the default
	Rank      int     // of the kernel among the algorithm's, the best first
	JIT       bool
	// Limit is the most workspace: cuTENSOR's estimate if 0, and none if negative.
	Limit int
}

// A kernel is a plan of cuTENSOR's.
type kernel struct {
	raw       ct.Plan
	workspace int
	scalars   *dtype.Type
}

// A builder makes the descriptors that a plan is made from. After the first error it does nothing.
type builder struct {
	handle  ct.Handle
	err     error
	destroy []func() error
}

func build[D ~uintptr](b *builder, create func(*D) error, destroy func(D) error) (desc D) {
	if b.err == nil {
		if b.err = create(&desc); b.err == nil {
			b.destroy = append(b.destroy, func() error { return destroy(desc) })
		}
	}
	return desc
}

func (h *handle) plan(p *Problem, s Settings) (k kernel, err error) {
	b := &builder{handle: h.raw}
	k = b.choose(b.operation(p), s)
	for _, destroy := range b.destroy {
		b.err = cmp.Or(b.err, destroy())
	}
	if b.err != nil && k.raw != 0 {
		_ = ct.DestroyPlan(k.raw) // The first error is the cause.
		k.raw = 0
	}
	return k, b.err
}

// A described operand has what the calls that create an operation take.
type described struct {
	dense  ct.TensorDescriptor
	sparse ct.BlockSparseTensorDescriptor
	modes  *int32
	op     ct.Operator
}

func (b *builder) tensor(o *Operand) described {
	n := len(o.Modes)
	names, extents, strides := make([]int32, n+1), make([]int64, n+1), make([]int64, n+1)
	for i, m := range o.Modes {
		names[i], extents[i], strides[i] = m.Name, int64(m.Extent), int64(m.Stride)
	}
	d := described{modes: &names[0], op: cmp.Or(o.Operator, ct.CUTENSOR_OP_IDENTITY)}
	if s := o.Blocks; s != nil {
		d.sparse = build(b, func(out *ct.BlockSparseTensorDescriptor) error {
			return ct.CreateBlockSparseTensorDescriptor(b.handle, out, uint32(n), uint64(len(s.Coordinates)/n),
				&s.Sections[0], &s.Extents[0], &s.Coordinates[0], &s.Strides[0], o.Type.Data)
		}, ct.DestroyBlockSparseTensorDescriptor)
		return d
	}
	d.dense = build(b, func(out *ct.TensorDescriptor) error {
		return ct.CreateTensorDescriptor(b.handle, out, uint32(n), &extents[0], &strides[0], o.Type.Data, uint32(o.Align))
	}, ct.DestroyTensorDescriptor)
	return d
}

func (b *builder) operation(p *Problem) ct.OperationDescriptor {
	var t [3]described
	for i := range p.Operands {
		t[i] = b.tensor(&p.Operands[i])
	}
	h, x, y, r := b.handle, t[0], t[1], t[len(p.Operands)-1]
	return build(b, func(out *ct.OperationDescriptor) error {
		compute, err := p.computeDescriptor()
		if err != nil {
			return err
		}
		switch p.Kind {
		case Permutation:
			return ct.CreatePermutation(h, out, x.dense, x.modes, x.op, r.dense, r.modes, compute)
		case Binary:
			return ct.CreateElementwiseBinary(h, out, x.dense, x.modes, x.op, r.dense, r.modes, r.op, r.dense, r.modes, p.Combine[0], compute)
		case Trinary:
			return ct.CreateElementwiseTrinary(h, out, x.dense, x.modes, x.op, y.dense, y.modes, y.op,
				r.dense, r.modes, r.op, r.dense, r.modes, p.Combine[0], p.Combine[1], compute)
		case Reduction:
			return ct.CreateReduction(h, out, x.dense, x.modes, x.op, r.dense, r.modes, r.op, r.dense, r.modes, p.Combine[0], compute)
		case Contraction:
			return ct.CreateContraction(h, out, x.dense, x.modes, x.op, y.dense, y.modes, y.op, r.dense, r.modes, r.op, r.dense, r.modes, compute)
		}
		return ct.CreateBlockSparseContraction(h, out, x.sparse, x.modes, x.op, y.sparse, y.modes, y.op, r.sparse, r.modes, r.op, r.sparse, r.modes, compute)
	}, ct.DestroyOperationDescriptor)
}

func (b *builder) preference(s Settings) ct.PlanPreference {
	jit := ct.CUTENSOR_JIT_MODE_NONE
	if s.JIT {
		jit = ct.CUTENSOR_JIT_MODE_DEFAULT
	}
	pref := build(b, func(out *ct.PlanPreference) error {
		return ct.CreatePlanPreference(b.handle, out, cmp.Or(s.Algorithm, ct.CUTENSOR_ALGO_DEFAULT), jit)
	}, ct.DestroyPlanPreference)
	set := func(attr ct.PlanPreferenceAttribute, value int32) {
		if b.err == nil {
			b.err = ct.PlanPreferenceSetAttribute(b.handle, pref, attr, unsafe.Pointer(&value), unsafe.Sizeof(value))
		}
	}
	set(ct.CUTENSOR_PLAN_PREFERENCE_CACHE_MODE, int32(ct.CUTENSOR_CACHE_MODE_NONE)) // The callers have their own.
	if s.Rank > 0 {
		set(ct.CUTENSOR_PLAN_PREFERENCE_KERNEL_RANK, int32(s.Rank))
	}
	return pref
}

func (b *builder) choose(desc ct.OperationDescriptor, s Settings) (k kernel) {
	pref, limit := b.preference(s), uint64(max(s.Limit, 0))
	if b.err == nil && s.Limit == 0 {
		b.err = ct.EstimateWorkspaceSize(b.handle, desc, pref, ct.CUTENSOR_WORKSPACE_DEFAULT, &limit)
	}
	if b.err != nil {
		return kernel{}
	}
	if b.err = ct.CreatePlan(b.handle, &k.raw, desc, pref, limit); b.err != nil {
		return kernel{}
	}
	// The estimate is only a limit, and often far above the need.
	var need uint64
	var scalars libcuda.DataType
	b.err = cmp.Or(
		ct.PlanGetAttribute(b.handle, k.raw, ct.CUTENSOR_PLAN_REQUIRED_WORKSPACE, unsafe.Pointer(&need), unsafe.Sizeof(need)),
		ct.OperationDescriptorGetAttribute(b.handle, desc, ct.CUTENSOR_OPERATION_DESCRIPTOR_SCALAR_TYPE, unsafe.Pointer(&scalars), unsafe.Sizeof(scalars)))
	k.workspace, k.scalars = int(need), dtype.FromData(scalars)
	return k
}
