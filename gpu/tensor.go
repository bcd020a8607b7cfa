package gpu

import "math/bits"

// The compiler and the launch know the tensors by their fields: the elements from the first to
// the last, and each axis's extent and stride.

// A Tensor1 is like a [Tensor2], with one axis.
type Tensor1[T any] struct {
	elements       []T
	shape, strides [1]int
}

// View1 returns the start of a slice as a row-major tensor. It panics if the slice is too short.
func View1[T any](elements []T, n0 int) Tensor1[T] {
	t := Tensor1[T]{shape: [1]int{n0}}
	t.elements = elements[:rowMajor(t.strides[:], t.shape[:], len(elements))]
	return t
}

// Shape returns the extent of the axis.
func (t Tensor1[T]) Shape() int { return t.shape[0] }

// At returns an element.
func (t Tensor1[T]) At(i int) T { return *t.Ptr(i) }

// Set changes an element.
func (t Tensor1[T]) Set(i int, v T) { *t.Ptr(i) = v }

// Ptr returns the address of an element.
//
//cugo:nocheck
func (t Tensor1[T]) Ptr(i int) *T {
	checkIndex(i, t.shape[0])
	return &t.elements[i*t.strides[0]]
}

// A Tensor2 is a view of memory with two axes. For a kernel's parameter of this type, the kernel's
// method takes a *tensor.Tensor[T] of that rank with any strides. The launch counts as reading or
// writing only the memory from the view's first element to its last. It refuses a broadcast view
// that the kernel may write.
//
// Each index is checked against the extent of its own axis, as a slice's is against its length.
// Copies of a Tensor2 share their elements. The zero value has none.
type Tensor2[T any] struct {
	elements       []T
	shape, strides [2]int
}

// View2 returns the start of a slice as a row-major tensor. It panics if the slice is too short.
func View2[T any](elements []T, n0, n1 int) Tensor2[T] {
	t := Tensor2[T]{shape: [2]int{n0, n1}}
	t.elements = elements[:rowMajor(t.strides[:], t.shape[:], len(elements))]
	return t
}

// Shape returns the extent of each axis.
func (t Tensor2[T]) Shape() (int, int) { return t.shape[0], t.shape[1] }

// At returns an element.
func (t Tensor2[T]) At(i, j int) T { return *t.Ptr(i, j) }

// Set changes an element.
func (t Tensor2[T]) Set(i, j int, v T) { *t.Ptr(i, j) = v }

// Ptr returns the address of an element, as for [AtomicAdd].
//
//cugo:nocheck
func (t Tensor2[T]) Ptr(i, j int) *T {
	checkIndex(i, t.shape[0])
	checkIndex(j, t.shape[1])
	return &t.elements[i*t.strides[0]+j*t.strides[1]]
}

// A Tensor3 is like a [Tensor2], with three axes.
type Tensor3[T any] struct {
	elements       []T
	shape, strides [3]int
}

// View3 returns the start of a slice as a row-major tensor. It panics if the slice is too short.
func View3[T any](elements []T, n0, n1, n2 int) Tensor3[T] {
	t := Tensor3[T]{shape: [3]int{n0, n1, n2}}
	t.elements = elements[:rowMajor(t.strides[:], t.shape[:], len(elements))]
	return t
}

// Shape returns the extent of each axis.
func (t Tensor3[T]) Shape() (int, int, int) { return t.shape[0], t.shape[1], t.shape[2] }

// At returns an element.
func (t Tensor3[T]) At(i, j, k int) T { return *t.Ptr(i, j, k) }

// Set changes an element.
func (t Tensor3[T]) Set(i, j, k int, v T) { *t.Ptr(i, j, k) = v }

// Ptr returns the address of an element.
//
//cugo:nocheck
func (t Tensor3[T]) Ptr(i, j, k int) *T {
	checkIndex(i, t.shape[0])
	checkIndex(j, t.shape[1])
	checkIndex(k, t.shape[2])
	return &t.elements[i*t.strides[0]+j*t.strides[1]+k*t.strides[2]]
}

// A Tensor4 is like a [Tensor2], with four axes.
type Tensor4[T any] struct {
	elements       []T
	shape, strides [4]int
}

// View4 returns the start of a slice as a row-major tensor. It panics if the slice is too short.
func View4[T any](elements []T, n0, n1, n2, n3 int) Tensor4[T] {
	t := Tensor4[T]{shape: [4]int{n0, n1, n2, n3}}
	t.elements = elements[:rowMajor(t.strides[:], t.shape[:], len(elements))]
	return t
}

// Shape returns the extent of each axis.
func (t Tensor4[T]) Shape() (int, int, int, int) {
	return t.shape[0], t.shape[1], t.shape[2], t.shape[3]
}

// At returns an element.
func (t Tensor4[T]) At(i, j, k, l int) T { return *t.Ptr(i, j, k, l) }

// Set changes an element.
func (t Tensor4[T]) Set(i, j, k, l int, v T) { *t.Ptr(i, j, k, l) = v }

// Ptr returns the address of an element.
//
//cugo:nocheck
func (t Tensor4[T]) Ptr(i, j, k, l int) *T {
	checkIndex(i, t.shape[0])
	checkIndex(j, t.shape[1])
	checkIndex(k, t.shape[2])
	checkIndex(l, t.shape[3])
	return &t.elements[i*t.strides[0]+j*t.strides[1]+k*t.strides[2]+l*t.strides[3]]
}

// A Tensor5 is like a [Tensor2], with five axes.
type Tensor5[T any] struct {
	elements       []T
	shape, strides [5]int
}

// View5 returns the start of a slice as a row-major tensor. It panics if the slice is too short.
func View5[T any](elements []T, n0, n1, n2, n3, n4 int) Tensor5[T] {
	t := Tensor5[T]{shape: [5]int{n0, n1, n2, n3, n4}}
	t.elements = elements[:rowMajor(t.strides[:], t.shape[:], len(elements))]
	return t
}

// Shape returns the extent of each axis.
func (t Tensor5[T]) Shape() (int, int, int, int, int) {
	return t.shape[0], t.shape[1], t.shape[2], t.shape[3], t.shape[4]
}

// At returns an element.
func (t Tensor5[T]) At(i, j, k, l, m int) T { return *t.Ptr(i, j, k, l, m) }

// Set changes an element.
func (t Tensor5[T]) Set(i, j, k, l, m int, v T) { *t.Ptr(i, j, k, l, m) = v }

// Ptr returns the address of an element.
//
//cugo:nocheck
func (t Tensor5[T]) Ptr(i, j, k, l, m int) *T {
	checkIndex(i, t.shape[0])
	checkIndex(j, t.shape[1])
	checkIndex(k, t.shape[2])
	checkIndex(l, t.shape[3])
	checkIndex(m, t.shape[4])
	return &t.elements[i*t.strides[0]+j*t.strides[1]+k*t.strides[2]+l*t.strides[3]+m*t.strides[4]]
}

// rowMajor sets the strides for a shape, and returns the number of its elements.
func rowMajor(strides, shape []int, most int) int {
	count, fits := 1, true
	for i := range shape {
		axis := len(shape) - 1 - i
		if shape[axis] < 0 {
			panic("gpu: a tensor's extent is negative")
		}
		high, low := bits.Mul64(uint64(count), uint64(shape[axis]))
		fits = shape[axis] == 0 || fits && high == 0 && int(low) >= 0
		strides[axis], count = count, int(low)
	}
	if !fits || count > most {
		panic("gpu: the slice is too short for the tensor's shape")
	}
	return count
}
