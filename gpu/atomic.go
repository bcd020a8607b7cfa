package gpu

// AtomicAdd adds v to *p in one step, and returns the value that *p had before. It is fastest
// when the result is not used. Like all atomic arithmetic, it orders no other memory: see [Fence].
//
// Threads take their turns in any order, so the last bits of a sum of floats can differ from run
// to run. Outside shared memory, a GPU adds float32 as if subnormal numbers were zero.
func AtomicAdd[T AtomicNumber](p *T, v T) (old T) {
	switch {
	case !OnDevice():
		return update(p, func(old T) T { return old + v })
	case isFloat[T]():
		return atomic("add.f", p, v)
	}
	return atomic("add.u", p, v)
}

// AtomicMin sets *p to min(*p, v) in one step, and returns the value that *p had before.
// As in Go, a NaN wins, and -0 is less than 0.
func AtomicMin[T AtomicNumber](p *T, v T) (old T) {
	switch {
	case !OnDevice() || isFloat[T]():
		return update(p, func(old T) T { return min(old, v) })
	case isSigned[T]():
		return atomic("min.s", p, v)
	}
	return atomic("min.u", p, v)
}

// AtomicMax sets *p to max(*p, v) in one step, and returns the value that *p had before.
// As in Go, a NaN wins, and 0 is greater than -0.
func AtomicMax[T AtomicNumber](p *T, v T) (old T) {
	switch {
	case !OnDevice() || isFloat[T]():
		return update(p, func(old T) T { return max(old, v) })
	case isSigned[T]():
		return atomic("max.s", p, v)
	}
	return atomic("max.u", p, v)
}

// AtomicAnd does *p &= v in one step, and returns the value that *p had before.
func AtomicAnd[T AtomicInteger](p *T, v T) (old T) {
	if !OnDevice() {
		return update(p, func(old T) T { return old & v })
	}
	return atomic("and.b", p, v)
}

// AtomicOr does *p |= v in one step, and returns the value that *p had before.
func AtomicOr[T AtomicInteger](p *T, v T) (old T) {
	if !OnDevice() {
		return update(p, func(old T) T { return old | v })
	}
	return atomic("or.b", p, v)
}

// AtomicXor does *p ^= v in one step, and returns the value that *p had before.
func AtomicXor[T AtomicInteger](p *T, v T) (old T) {
	if !OnDevice() {
		return update(p, func(old T) T { return old ^ v })
	}
	return atomic("xor.b", p, v)
}

// AtomicLoad returns *p. If another thread put that value there with [AtomicStore], [AtomicSwap]
// or [AtomicCompareAndSwap], the caller from now on sees all that the thread wrote before.
func AtomicLoad[T AtomicNumber](p *T) T { return load("acquire.sys", p) }

// AtomicStore sets *p to v, after all of the thread's earlier writes. For the host or another
// device to see those writes first too, call [FenceSystem] before it.
func AtomicStore[T AtomicNumber](p *T, v T) {
	if !OnDevice() {
		update(p, func(T) T { return v })
		return
	}
	// A store that releases to the whole system would cost a FenceSystem every time.
	Asm[none]("fence.acq_rel.gpu; st.relaxed.sys$0:space.b"+width[T]()+" [$0:at], $1;", p, v)
}

// AtomicSwap sets *p to v in one step, and returns the value that *p had before. Among the
// device's threads, it orders memory as both [AtomicLoad] and [AtomicStore] do.
func AtomicSwap[T AtomicNumber](p *T, v T) (old T) {
	if !OnDevice() {
		return update(p, func(T) T { return v })
	}
	return atomic("acq_rel.gpu.exch.b", p, v)
}

// AtomicCompareAndSwap sets *p to v if it has the bits of old, in one step, and reports whether
// it did. It orders memory as [AtomicSwap] does, so it can take a lock.
func AtomicCompareAndSwap[T AtomicNumber](p *T, old, v T) (swapped bool) {
	return sameBits(compareAndSwap("acq_rel.gpu", p, old, v), old)
}

// RelaxedCompareAndSwap is a faster [AtomicCompareAndSwap] that orders no other memory, and
// returns the value that it found in *p. It suits the keys of a hash table.
func RelaxedCompareAndSwap[T AtomicNumber](p *T, old, v T) (found T) {
	return compareAndSwap("relaxed.gpu", p, old, v)
}
