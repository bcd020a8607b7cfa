package gpu

// A Vector is an array that one instruction can move, if it has 4, 8 or 16 bytes.
type Vector[T any] interface {
	~[2]T | ~[4]T | ~[8]T | ~[16]T
}

// LoadVector returns the elements of s from index i on, with one instruction. Kernels that only
// move memory are fastest with 16 bytes for each load and store:
//
//	v := gpu.LoadVector[[4]float32](x, 4*i)
//
// It panics if an element is out of range. In a kernel it also panics unless the address of s[i] is a
// multiple of V's size. That holds for a whole buffer if i is a multiple of V's length.
func LoadVector[V Vector[T], T any](s []T, i int) V { return loadWhole(vectorAt[V](s, i)) }

// StoreVector sets the elements of s from index i on, with one instruction. It panics as
// [LoadVector] does.
func StoreVector[V Vector[T], T any](s []T, i int, v V) { storeWhole(vectorAt[V](s, i), v) }

func vectorAt[V Vector[T], T any](s []T, i int) *V {
	if !movesWhole[V]() {
		refuse("a vector must have 4, 8 or 16 bytes")
	}
	var v V
	first := &s[i]
	_ = &s[i+len(v)-1]
	return pointerTo[V](first)
}

func movesWhole[T any]() bool { return sizeOf[T]() == 4 || sizeOf[T]() == 8 || sizeOf[T]() == 16 }

// mustBeAligned panics in a kernel unless p is a multiple of T's size. Only the check is left of a
// load whose result is not used.
func mustBeAligned[T any](p *T) { _ = loadWhole(p) }
