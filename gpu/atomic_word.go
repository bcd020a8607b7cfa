package gpu

import host "sync/atomic"

// A word is what holds the bits of an [AtomicNumber].
type word interface{ uint32 | uint64 }

// width returns the end of the name of T's type in PTX.
func width[T AtomicNumber]() string {
	if sizeOf[T]() == 4 {
		return "32"
	}
	return "64"
}

func sameBits[T AtomicNumber](a, b T) bool {
	if sizeOf[T]() == 4 {
		return reinterpret[uint32](a) == reinterpret[uint32](b)
	}
	return reinterpret[uint64](a) == reinterpret[uint64](b)
}

// atomic runs an operation that the GPU has an instruction for. The op lacks the width, as in "add.u".
func atomic[T AtomicNumber](op string, p *T, v T) T {
	return Asm[T]("atom$1:space."+op+width[T]()+" $0, [$1:at], $2;", p, v)
}

// update sets *p to f(*p) in one step, and returns the value that *p had before. It does not write
// a value that is there already, which ends most of the contention for a minimum or a maximum.
func update[T AtomicNumber](p *T, f func(T) T) T {
	old := load("relaxed.gpu", p)
	for {
		v := f(old)
		if OnDevice() && sameBits(v, old) {
			return old
		}
		found := RelaxedCompareAndSwap(p, old, v)
		if sameBits(found, old) {
			return old
		}
		old = found
	}
}

// The order of the next two is PTX's, with its scope. The host has only the strongest.

func load[T AtomicNumber](order string, p *T) T {
	switch {
	case OnDevice():
		return Asm[T]("ld."+order+"$1:space.b"+width[T]()+" $0, [$1:from];", p)
	case sizeOf[T]() == 4:
		return reinterpret[T](host.LoadUint32(pointerTo[uint32](p)))
	}
	return reinterpret[T](host.LoadUint64(pointerTo[uint64](p)))
}

func compareAndSwap[T AtomicNumber](order string, p *T, old, v T) (found T) {
	if OnDevice() {
		return Asm[T]("atom."+order+"$1:space.cas.b"+width[T]()+" $0, [$1:at], $2, $3;", p, old, v)
	}
	for {
		if found = load(order, p); !sameBits(found, old) || swapOnHost(p, old, v) {
			return found
		}
	}
}

func swapOnHost[T AtomicNumber](p *T, old, v T) bool {
	if sizeOf[T]() == 4 {
		return host.CompareAndSwapUint32(pointerTo[uint32](p), reinterpret[uint32](old), reinterpret[uint32](v))
	}
	return host.CompareAndSwapUint64(pointerTo[uint64](p), reinterpret[uint64](old), reinterpret[uint64](v))
}
