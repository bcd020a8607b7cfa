package vm

import (
	"math/bits"

	"github.com/cugo/cugo/internal/sim/fp"
)

// A vec is one register of a warp.
type vec [WarpSize]uint64

func (v *vec) fill(x uint64) {
	for i := range v {
		v[i] = x
	}
}

// A mask is a set of lanes.
type mask uint32

const allLanes = ^mask(0)

func (m mask) first() int { return bits.TrailingZeros32(uint32(m)) & (WarpSize - 1) }

func (m mask) has(lane int) bool { return m>>lane&1 != 0 }

func (m mask) count() int { return bits.OnesCount32(uint32(m)) }

// lanes iterates over the set.
func (m mask) lanes(yield func(int) bool) {
	for m != 0 && yield(m.first()) {
		m &= m - 1
	}
}

// A typ is the type of an instruction or a variable.
type typ struct {
	name   string
	kind   byte // b, u, s, f or p, as in the name
	bits   int  // of one element
	packed bool // it has two elements
	format fp.Format
}

var types = func() map[string]*typ {
	all := map[string]*typ{}
	for _, t := range []typ{
		{name: "pred", kind: 'p', bits: 1},
		{name: "b8", kind: 'b', bits: 8}, {name: "b16", kind: 'b', bits: 16}, {name: "b32", kind: 'b', bits: 32}, {name: "b64", kind: 'b', bits: 64},
		{name: "u8", kind: 'u', bits: 8}, {name: "u16", kind: 'u', bits: 16}, {name: "u32", kind: 'u', bits: 32}, {name: "u64", kind: 'u', bits: 64},
		{name: "s8", kind: 's', bits: 8}, {name: "s16", kind: 's', bits: 16}, {name: "s32", kind: 's', bits: 32}, {name: "s64", kind: 's', bits: 64},
		{"u16x2", 'u', 16, true, fp.Format{}}, {"s16x2", 's', 16, true, fp.Format{}},
		{"f16", 'f', 16, false, fp.Half}, {"f16x2", 'f', 16, true, fp.Half},
		{"bf16", 'f', 16, false, fp.BFloat}, {"bf16x2", 'f', 16, true, fp.BFloat},
		{"e4m3x2", 'f', 8, true, fp.E4M3}, {"e5m2x2", 'f', 8, true, fp.E5M2},
		{"f32", 'f', 32, false, fp.Single}, {"tf32", 'f', 32, false, fp.TF32}, {"f64", 'f', 64, false, fp.Double},
	} {
		all[t.name] = &t
	}
	return all
}()

var pred, u32, u64, s32, f32, f64 = types["pred"], types["u32"], types["u64"], types["s32"], types["f32"], types["f64"]

// The sets of types that instructions take.
const (
	bitTypes   = "b16 b32 b64"
	intTypes   = "u16 u32 u64 s16 s32 s64"
	wordTypes  = "u32 u64 s32 s64"
	pairTypes  = "u16x2 s16x2"
	halfTypes  = "f16 f16x2 bf16 bf16x2"
	floatTypes = "f32 f64 " + halfTypes
	valueTypes = bitTypes + " " + intTypes + " f32 f64"
)

func (t *typ) width() int {
	if t.packed {
		return 2 * t.bits
	}
	return t.bits
}

func (t *typ) size() int { return t.width() / 8 }

func (t *typ) signed() bool { return t.kind == 's' }

// extend returns an element of the type as 64 bits.
func (t *typ) extend(x uint64) uint64 {
	if t.signed() {
		return signExtend(x, t.bits)
	}
	return low(x, t.bits)
}

// An extender is [typ.extend] without a branch, for the commonest instructions.
type extender struct {
	keep, sign uint64
}

func (t *typ) extender() extender {
	return extender{low(^uint64(0), t.bits), bit(t.signed()) << (t.bits - 1)}
}

func (e extender) extend(x uint64) uint64 { return x&e.keep ^ e.sign - e.sign }

// less compares two integers of the type.
func (t *typ) less(a, b uint64) bool {
	if t.signed() {
		return int64(t.extend(a)) < int64(t.extend(b))
	}
	return t.extend(a) < t.extend(b)
}

// limits returns the range of an integer type, each end extended.
func (t *typ) limits() (least int64, most uint64) {
	if t.signed() {
		return -1 << (t.bits - 1), 1<<(t.bits-1) - 1
	}
	return 0, 1<<t.bits - 1
}

// clamp saturates x to an integer type.
func (t *typ) clamp(x int64) uint64 {
	least, most := t.limits()
	if x < 0 {
		return uint64(max(x, least))
	}
	return min(uint64(x), most)
}

// each applies f to both elements, if the type is packed.
func (t *typ) each(f laneFunc) laneFunc {
	if !t.packed {
		return f
	}
	n := t.bits
	return func(a, b, c uint64) uint64 { return low(f(a, b, c), n) | f(a>>n, b>>n, c>>n)<<n }
}

// low and signExtend take the low n bits of x, for n from 1 to 64.
func low(x uint64, n int) uint64 { return x << (-n & 63) >> (-n & 63) }

func signExtend(x uint64, n int) uint64 { return uint64(int64(x) << (-n & 63) >> (-n & 63)) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func alignUp(n, align int) int { return (n + align - 1) / align * align }
