package tensors

import (
	"slices"

	cu "github.com/cugo/cugo/sys/libcuda"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// A layout is a tensor's descriptor. A dense tensor is one block.
type layout struct {
	elem     cu.DataType
	rank     int
	align    int
	sections [][]int // of a sparse tensor
	blocks   []block
}

type block struct {
	at, extents, strides []int
}

func (b *block) len() int {
	n := 1
	for _, extent := range b.extents {
		n *= extent
	}
	return n
}

// complete gives a block the default strides if it has none, and checks it.
func (b *block) complete() bool {
	if b.strides == nil {
		for i, n := 0, 1; i < len(b.extents); i, n = i+1, n*b.extents[i] {
			b.strides = append(b.strides, n)
		}
	}
	return !slices.ContainsFunc(slices.Concat(b.extents, b.strides), func(n int) bool { return n < 1 })
}

func (l *library) createTensor(h ct.Handle, out *ct.TensorDescriptor, rank uint32, extents, strides *int64, elem cu.DataType, align uint32) error {
	b := block{make([]int, rank), array(extents, int(rank)), array(strides, int(rank))}
	switch size := formats[elem].size; {
	case size == 0:
		return unsupported
	case find[handle](l, h, h) == nil || len(b.extents) != int(rank) || !b.complete() || align == 0 || int(align)%size != 0:
		return invalid
	}
	return add(l, out, &layout{elem: elem, rank: int(rank), align: int(align), blocks: []block{b}})
}

func (l *library) createSparse(h ct.Handle, out *ct.BlockSparseTensorDescriptor, modes uint32, count uint64,
	sections *uint32, extents *int64, coordinates *int32, strides *int64, elem cu.DataType,
) error {
	rank := int(modes)
	if rank > 8 || formats[elem].size < 4 {
		return unsupported
	}
	if find[handle](l, h, h) == nil || rank == 0 || sections == nil || extents == nil || coordinates == nil {
		return invalid
	}
	t, seen := &layout{elem: elem, rank: rank, align: formats[elem].size}, 0
	for _, n := range array(sections, rank) {
		t.sections, seen = append(t.sections, array(extents, seen+n)[seen:]), seen+n
	}
	allStrides := array(strides, rank*int(count))
	for at := range slices.Chunk(array(coordinates, rank*int(count)), rank) {
		b := block{at: at}
		for axis, section := range at {
			if section < 0 || section >= len(t.sections[axis]) {
				return invalid
			}
			b.extents = append(b.extents, t.sections[axis][section])
		}
		if allStrides != nil {
			b.strides, allStrides = allStrides[:rank], allStrides[rank:]
		}
		if !b.complete() {
			return invalid
		}
		t.blocks = append(t.blocks, b)
	}
	return add(l, out, t)
}
