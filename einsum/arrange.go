package einsum

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
)

// A chain is indices that act as one, the fastest first: in each term that has them, each
// one's stride is the whole length of the one before.
type chain struct {
	indices []int
	extent  int
}

func (ch chain) stride(t *term) int {
	if len(ch.indices) == 0 {
		return 0
	}
	return t.strides[ch.indices[0]]
}

// An arrangement makes a task a batch of matrix products: d(m×n) = a(m×k)·b(k×n).
type arrangement struct {
	m, n, k chain
	// outer are the other chains. The first is cuBLAS's batch, and the rest are loops of calls.
	outer []chain
	// given are a, b and d; used are the same or, where their strides do not do, copies.
	given, used [3]*term
}

const mostCalls = 256

// chains groups indices as far as the strides of the fixed terms allow. Where none has
// them they make one chain, in the order of the largest of the others.
func (c *compiler) chains(indices set, fixed, others []*term) (list []chain) {
	lacks := func(t *term) bool { return t == nil || t.indices&indices == 0 }
	fixed = slices.DeleteFunc(slices.Clone(fixed), lacks)
	if indices == 0 {
		return nil
	}
	leaders := fixed
	if len(fixed) == 0 {
		leaders = slices.DeleteFunc(slices.Clone(others), lacks)
	}
	leader := slices.MaxFunc(leaders, func(a, b *term) int { return cmp.Compare(c.size(a.indices), c.size(b.indices)) })
	for _, index := range leader.sorted(indices) {
		if len(list) == 0 || slices.ContainsFunc(fixed, func(t *term) bool {
			last := list[len(list)-1]
			return t.strides[index] != last.stride(t)*last.extent
		}) {
			list = append(list, chain{extent: 1})
		}
		last := &list[len(list)-1]
		last.indices, last.extent = append(last.indices, index), last.extent*c.extents[index]
	}
	return list
}

// arrangements tries each choice of terms to leave where they are and, for that, each
// choice of chains to be the rows and the columns.
func (c *compiler) arrangements(t task) (list []arrangement) {
	given, both := [3]*term{t.a, t.b, t.d}, t.a.indices&t.b.indices
	for copied := range 1 << len(given) {
		var fixed [3]*term
		for i := range fixed {
			if copied>>i&1 == 0 {
				fixed[i] = given[i]
			}
		}
		chains := func(indices set) []chain { return c.chains(indices, fixed[:], given[:]) }
		ks, ms, ns, batches := chains(both&^t.kept), chains(t.a.indices&^both), chains(t.b.indices&^both), chains(both&t.kept)
		if len(ks) != 1 || t.d == nil && copied>>2 != 0 {
			continue
		}
		for i := range max(len(ms), 1) {
			for j := range max(len(ns), 1) {
				m, otherMs := takeChain(ms, i)
				n, otherNs := takeChain(ns, j)
				r := arrangement{m: m, n: n, k: ks[0], outer: slices.Concat(batches, otherMs, otherNs), given: given, used: fixed}
				slices.SortStableFunc(r.outer, func(a, b chain) int { return cmp.Compare(b.extent, a.extent) })
				if r.calls() <= mostCalls && c.complete(&r, t.kept) {
					list = append(list, r)
				}
			}
		}
	}
	return list
}

func takeChain(list []chain, i int) (taken chain, rest []chain) {
	if len(list) == 0 {
		return chain{extent: 1}, nil
	}
	return list[i], slices.Concat(list[:i], list[i+1:])
}

// sides returns the rows and the columns of each term.
func (r *arrangement) sides() [3][2]chain { return [3][2]chain{{r.m, r.k}, {r.k, r.n}, {r.m, r.n}} }

// matrix returns how cuBLAS takes the i-th term.
func (r *arrangement) matrix(i int) (stride int, colMajor, ok bool) {
	rows, cols := r.sides()[i][0], r.sides()[i][1]
	return strided.AsMatrix(rows.extent, rows.stride(r.used[i]), cols.extent, cols.stride(r.used[i]))
}

// complete lays out the copies, and reports whether cuBLAS can take the other terms.
func (c *compiler) complete(r *arrangement, kept set) bool {
	for i, sides := range r.sides() {
		if r.used[i] != nil {
			if _, _, ok := r.matrix(i); !ok {
				return false
			}
			continue
		}
		// A copy is quickest if the fastest index stays so.
		fast, slow, has := sides[1], sides[0], kept
		if t := r.given[i]; t != nil {
			has = t.indices
			if has != 0 && slices.Contains(slow.indices, t.sorted(has)[0]) {
				fast, slow = slow, fast
			}
		}
		if i < 2 && c.turnsForSpeed(r) {
			fast, slow = [...]chain{r.m, r.n}[i], r.k
		}
		order := slices.Concat(fast.indices, slow.indices)
		for _, ch := range r.outer {
			if has.has(ch.indices[0]) {
				order = append(order, ch.indices...)
			}
		}
		r.used[i] = c.packed(order)
	}
	return true
}

// turnsForSpeed reports whether copies of the inputs should have k as their slow side, whichever
// they had. Without tensor cores cuBLAS is fastest so, and in a large product that outweighs a slower copy.
func (c *compiler) turnsForSpeed(r *arrangement) bool {
	const large = 256
	return c.elem == dtype.F32 && !c.tf32 && min(r.m.extent, r.n.extent) >= large
}

// termsAreSlowest reports whether k is the slow side of both inputs.
func (r *arrangement) termsAreSlowest() bool {
	return r.m.stride(r.used[0]) == 1 && r.n.stride(r.used[1]) == 1
}

// aligned reports whether k, and the address and the stride of all three matrices, are multiples
// of 16 bytes, as the fast kernels for tensor cores need.
func (r *arrangement) aligned(size int) bool {
	for i, t := range r.used {
		if stride, _, _ := r.matrix(i); (stride*size|r.k.extent*size|t.align)%16 != 0 {
			return false
		}
	}
	return true
}

func (r *arrangement) batch() chain {
	batch, _ := takeChain(r.outer, 0)
	return batch
}

func (r *arrangement) loops() []chain { return r.outer[min(1, len(r.outer)):] }

func (r *arrangement) calls() int {
	calls := 1
	for _, ch := range r.loops() {
		calls *= ch.extent
	}
	return calls
}

// copies reports whether the i-th term passes through a copy.
func (r *arrangement) copies(i int) bool { return r.given[i] != nil && r.given[i] != r.used[i] }
