package gpu

import (
	"sync"

	"github.com/cugo/cugo/half"
)

// AtomicAddHalf is [AtomicAdd] for the floats of 16 bits. Every sum is rounded to 16 bits, so
// add up long runs in float32.
func AtomicAddHalf[T Half](p *T, v T) (old T) {
	if !OnDevice() {
		return addHalfOnHost(p, v)
	}
	if _, ok := any(v).(half.Float16); ok {
		return reinterpret[T](Asm[uint16](`{
	.reg .b16 old, v;
	cvt.u16.u32 v, $2;
	atom$1:space.add.noftz.f16 old, [$1:at], v;
	cvt.u32.u16 $0, old;
}`, p, reinterpret[uint16](v)))
	}

	// Only from capability 9.0 is there an instruction for bfloat16.
	bits := Asm[uint16]("ld.relaxed.gpu$1:space.u16 $0, [$1:from];", p)
	for {
		old = reinterpret[T](bits)
		found := Asm[uint16](`{
	.reg .b16 found, old, v;
	cvt.u16.u32 old, $2;
	cvt.u16.u32 v, $3;
	atom$1:space.cas.b16 found, [$1:at], old, v;
	cvt.u32.u16 $0, found;
}`, p, bits, reinterpret[uint16](addHalves(old, v)))
		if found == bits {
			return old
		}
		bits = found
	}
}

// addHalves rounds twice, which does no harm since float32 has more than twice the digits.
func addHalves[T Half](a, b T) T {
	var sum [1]T
	half.Encode(sum[:], []float32{a.Float32() + b.Float32()})
	return sum[0]
}

// halves stands in on the host for the operations on 16 bits that sync/atomic lacks.
var halves sync.Mutex

func addHalfOnHost[T Half](p *T, v T) (old T) {
	halves.Lock()
	defer halves.Unlock()
	old, *p = *p, addHalves(*p, v)
	return old
}
