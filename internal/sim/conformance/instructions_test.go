package conformance

import (
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/sim/fp"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// Each line is an instruction, with alternatives in braces, and the classes of its
// result and its operands. T is its last type, D its first, and W is T made twice
// as wide. A number stands for itself, and !p for a negated predicate.
var instructions = map[string]string{
	"integers": `
		{add,sub,min,max,div,rem,mul.lo,mul.hi}.{u,s}{16,32,64} T T T
		{add,min,max}.{u,s}16x2 T T T
		{min,max}.relu.{s32,s16x2} T T T
		{add,sub}.sat.s32 T T T
		{mad.lo,mad.hi,sad}.{u,s}{16,32,64} T T T T
		mul.wide.{u,s}{16,32} W T T
		mad.wide.{u,s}{16,32} W T T W
		{mad,mad24}.hi.sat.s32 T T T T
		mul24.{lo,hi}.{u,s}32 T T T
		mad24.{lo,hi}.{u,s}32 T T T T
		{abs,neg}.s{16,32,64} T T
		{add.cc,addc,addc.cc,sub.cc,subc,subc.cc}.{u,s}{32,64} T T T
		{mad.lo.cc,mad.hi.cc,madc.lo,madc.hi,madc.lo.cc,madc.hi.cc}.{u,s}{32,64} T T T T
		{dp4a,dp2a.lo,dp2a.hi}.{u,s}32.{u,s}32 T T T T
		v{add,sub,avrg,absdiff,min,max}{2,4}.{u32.u32.u32,s32.s32.s32,u32.s32.u32}{,.sat,.add} b32 b32 b32 b32
		vset{2,4}.{u32.u32,s32.u32}.{eq,lt,ge}{,.add} b32 b32 b32 b32`,
	"bits": `
		{and,or,xor}.b{16,32,64} T T T
		{and,or,xor}.pred p p p
		{not,mov}.pred p p
		{not,cnot}.b{16,32,64} T T
		{popc,clz}.b{32,64} u32 T
		brev.b{32,64} T T
		bfind{,.shiftamt}.{u,s}{32,64} u32 T
		{shl.b,shr.b,shr.u,shr.s}{16,32,64} T T n
		shf.{l,r}.{clamp,wrap}.b32 T T T n
		bfe.{u,s}{32,64} T T n n
		bfi.b{32,64} T T T n n
		bmsk.{clamp,wrap}.b32 T n n
		szext.{clamp,wrap}.{u,s}32 T T n
		fns.b32 T T i {0,1,3,-1,-2}
		lop3.b32 T T T T {0x1a,0x96,0xe8}
		prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16} b32 b32 b32 b32`,
	"floats": `
		{add,sub,mul}.{rn,rz,rm,rp}{,.ftz}{,.sat}.f32 T T T
		fma.{rn,rz,rm,rp}{,.ftz}{,.sat}.f32 T T T T
		{add,sub,mul,div}.{rn,rz,rm,rp}.f64 T T T
		fma.{rn,rz,rm,rp}.f64 T T T T
		mad.rn.{f32,f64} T T T T
		div.{rn,rz,rm,rp}{,.ftz}.f32 T T T
		{rcp,sqrt}.{rn,rz,rm,rp}.{f32,ftz.f32,f64} T T
		{abs,neg}.{f32,ftz.f32,f64} T T
		copysign.{f32,f64} T T T
		{min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.f32 T T T
		{min,max}.f64 T T T
		testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64} p T`,
	"halves": `
		{add,sub,mul}.rn{,.ftz}{,.sat}.f16{,x2} T T T
		{add,sub,mul}.rn.bf16{,x2} T T T
		fma.rn{,.ftz}{,.sat,.relu}.f16{,x2} T T T T
		fma.rn{,.relu}.bf16{,x2} T T T T
		{abs,neg}.{f16,ftz.f16,bf16}{,x2} T T
		{min,max}{,.NaN}{,.xorsign.abs}.{f16,bf16}{,x2} T T T
		{min,max}.ftz.f16{,x2} T T T`,
	"comparisons": `
		setp.{eq,ne,lt,le,gt,ge}.{u,s}{16,32,64} p T T
		setp.{lo,ls,hi,hs}.u{16,32,64} p T T
		setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{f32,ftz.f32,f64,f16,bf16} p T T
		setp.{lt,geu}.{f32,f16x2,bf16x2} p|p T T
		setp.le.{and,or,xor}.{s32,f64,f16x2} p|p T T {p,!p}
		set.{lt,ne}.{u32,s32,f32,f16,bf16}.{s32,u64,f32} D T T
		set.{lt,ne}.{u32,s32,f16,bf16}.f16 D T T
		set.geu.{u16.f16,s16.bf16,f16x2.f16x2,u32.f16x2,bf16x2.bf16x2,s32.bf16x2,ftz.f16.f16} D T T
		set.gt.{and,or,xor}.{f32.f64,f16x2.f16x2} D T T {p,!p}
		selp.{b16,s32,f32,f64} T T T p
		slct.{b64.s32,u16.f32,ftz.u32.f32} D D D T`,
	"conversions": `
		cvt.{u,s}{8,16,32,64}.{u,s}{8,16,32,64} D T
		cvt.sat.{u8.s16,u8.u32,s8.u16,s8.s64,u16.s8,s16.u32,s16.s32,u32.s32,u32.u64,s32.u32,s32.s64,u64.s64,s64.u64} D T
		cvt.{rn,rz,rm,rp}.{f16,f32,f64}.{u,s}{8,16,32,64} D T
		cvt.{rn,rz,rm,rp}.bf16.{u,s}{16,32,64} D T
		cvt.rn.sat.f32.s32 D T
		cvt.{rni,rzi,rmi,rpi}.{u,s}{8,16,32,64}.{f16,f32,f64} D T
		cvt.{rni,rzi,rmi,rpi}.{u,s}{16,32,64}.bf16 D T
		cvt.{rmi,rpi}.ftz.{s32,u64}.f32 D T
		cvt.{rni,rzi,rmi,rpi}.{f16.f16,bf16.bf16,f32.f32,ftz.f32.f32,f64.f64} D T
		cvt.{rn,rz,rm,rp}.{f16.f32,f16.f64,bf16.f32,bf16.f64,f32.f64,ftz.f32.f64,ftz.f16.f32,ftz.bf16.f32,sat.f16.f32,sat.f32.f64} D T
		cvt.{f32.f16,f32.bf16,ftz.f32.bf16,f64.f16,f64.bf16,f64.f32,ftz.f64.f32,f32.f32,ftz.f32.f32,sat.f32.f32,ftz.sat.f32.f32,sat.f64.f64,sat.f32.f16,rn.f16.bf16,rn.bf16.f16} D T
		cvt.{rn,rz}{,.relu}{,.satfinite}.{f16,bf16}x2.f32 D T T
		cvt.{rn,rz}{.relu,.satfinite}.{f16,bf16}.f32 D T
		cvt.{rna,rna.satfinite,rn,rz,rn.relu}.tf32.f32 D T
		cvt.rn.satfinite{,.relu}.{e4m3,e5m2}x2.f32 D T T
		cvt.rn.satfinite{,.relu}.{e4m3,e5m2}x2.f16x2 D T
		cvt.rn{,.relu}.f16x2.{e4m3,e5m2}x2 D T
		cvt.pack.sat.{u16,s16}.s32 b32 T T
		cvt.pack.sat.{u8,s8}.s32.b32 b32 s32 s32 T`,
}

// These have the errors that the PTX manual allows.
var approximations = map[string]tolerance{
	"{div.approx,div.full}{,.ftz}.f32 T T T":     ulps32(2),
	"{rcp,sqrt,rsqrt,ex2}.approx{,.ftz}.f32 T T": ulps32(2),
	"lg2.approx{,.ftz}.f32 T T":                  {0x1p-22, 0x1p-22},
	"{sin,cos}.approx{,.ftz}.f32 T angle":        {0, 0x1.6ap-21},
	"tanh.approx.f32 T T":                        {0x1p-11, 0},
	"rsqrt.approx.f64 T T":                       ulps64(2),
	"{rcp,rsqrt}.approx.ftz.f64 T T":             {0x1p-19, 0},
	"{ex2,tanh}.approx.f16{,x2} T T":             {0x1.2p-10, 0x1p-24},
	"{ex2.approx.ftz,tanh.approx}.bf16{,x2} T T": {0x1p-7, 0},
}

func expand(pattern string) (all []string) {
	before, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}
	}
	choices, after, _ := strings.Cut(rest, "}")
	for choice := range strings.SplitSeq(choices, ",") {
		all = append(all, expand(before+choice+after)...)
	}
	return all
}

// A trial is one instruction in a kernel.
type trial struct {
	name     string
	result   class
	operands []operand
}

type operand struct {
	class
	place int
}

// A harness is a kernel in which each thread applies many instructions to its own
// operands. It reads inputs[operand][thread], and writes results[trial][thread].
type harness struct {
	code     strings.Builder
	trials   []trial
	operands []operand
}

func (h *harness) emit(format string, args ...any) { fmt.Fprintf(&h.code, format+";\n", args...) }

// register returns the name of an operand, which it loads at its first use.
func (h *harness) register(o operand) string {
	name := fmt.Sprintf("%s_%d", o.class, o.place)
	if !slices.Contains(h.operands, o) {
		h.emit(".reg .b%d %s; ld.global.b%[1]d %[2]s, [in+%d]", o.registerBits(), name, 8*trials*len(h.operands))
		if h.operands = append(h.operands, o); o.class == truth {
			h.emit(".reg .pred is_%s; setp.ne.b32 is_%[1]s, %[1]s, 0", name)
		}
	}
	if o.class == truth {
		return "is_" + name
	}
	return name
}

var typeNames, carries = regexp.MustCompile(`\b(b?f|[bsu]|tf|e\dm)\d+(x2)?\b`), regexp.MustCompile(`\.cc|^(add|sub|mad)c`)

func (h *harness) add(spec string) {
	words := strings.Fields(spec)
	classOf := func(word string) class {
		switch types := typeNames.FindAllString(words[0], -1); word {
		case "D":
			return class(types[0])
		case "T":
			return class(types[len(types)-1])
		case "W":
			return class(fmt.Sprint(types[0][:1], 2*class(types[0]).bits()))
		}
		return class(strings.TrimPrefix(word, "!"))
	}
	tr := trial{name: spec, result: classOf(words[1])}
	args := []string{fmt.Sprint("r", tr.result.registerBits())}
	for place, word := range words[2:] {
		if o := (operand{classOf(word), place}); strings.IndexAny(word, "-0123456789") != 0 {
			word, tr.operands = strings.Repeat("!", strings.Count(word, "!"))+h.register(o), append(tr.operands, o)
		}
		args = append(args, word)
	}

	if carries.MatchString(spec) {
		h.emit("add.cc.u32 r32, %s, %s", h.register(operand{"u32", 3}), h.register(operand{"u32", 4}))
	}
	switch instr := words[0] + " %s, " + strings.Join(args[1:], ", "); tr.result {
	case truth:
		h.emit(instr+"; selp.b32 r32, 1, 0, first", "first")
	case "p|p":
		h.emit(instr+"; selp.b32 r32, 1, 0, first; @second add.u32 r32, r32, 2", "first|second")
	default:
		h.emit(instr, args[0])
	}
	if strings.Contains(spec, ".cc") {
		h.emit("addc.u%d %s, %[2]s, %[2]s", tr.result.bits(), args[0])
	}
	h.emit("st.global.b%d [out+%d], %s", tr.result.registerBits(), 8*trials*len(h.trials), args[0])
	h.trials = append(h.trials, tr)
}

func (h *harness) text() []byte {
	return fmt.Appendf(nil, `.version 8.4
		.target sm_90
		.address_size 64
		.visible .entry run(.param .u64 inputs, .param .u64 results) {
		.reg .b64 in, out, r64; .reg .b32 r32, block; .reg .b16 r16; .reg .pred first, second;
		ld.param.u64 in, [inputs]; ld.param.u64 out, [results];
		mov.u32 r32, %%tid.x; mov.u32 block, %%ctaid.x; mad.lo.u32 r32, block, 256, r32;
		mad.wide.u32 in, r32, 8, in; mad.wide.u32 out, r32, 8, out;
		%s}`, &h.code)
}

func tryInstructions(t *testing.T, patterns string, tol tolerance) {
	dev, s := gt.Open(t)
	needCapability(t, dev, 9)
	var h harness
	for pattern := range strings.Lines(strings.TrimSpace(patterns)) {
		for _, spec := range expand(strings.TrimSpace(pattern)) {
			h.add(spec)
		}
	}
	var inputs []uint64
	for _, o := range h.operands {
		inputs = append(inputs, o.values(o.place)...)
	}
	in, out := gt.Own(cuda.Upload(s, inputs))(t), gt.Own(cuda.Alloc[uint64](s, trials*len(h.trials)))(t)
	gt.Do(t, gt.Get(gt.Own(dev.LoadModule(h.text()))(t).Kernel("run"))(t).Launch(s, cuda.Linear(trials), in, out))
	outputs := gt.Get(cuda.Download(s, out))(t)

	step := 1
	if tol != (tolerance{}) {
		step = 13 // All of an approximate result is kept, so a sample must do.
	}
	for n, tr := range h.trials {
		r := result{size: tr.result.registerBits() / 8, tolerance: tol}
		for i := 0; i < trials; i += step {
			r.data = append(r.data, binary.LittleEndian.AppendUint64(nil, outputs[n*trials+i])[:r.size]...)
		}
		perTrial := 1
		if r.format = formats[tr.result.element()]; r.format != (fp.Format{}) && tr.result != tr.result.element() {
			r.size, perTrial = r.size/2, 2
		}
		r.explain = func(i int) (text string) {
			for _, o := range tr.operands {
				text = fmt.Sprintf("%s%#x ", text, o.values(o.place)[i/perTrial*step])
			}
			return text
		}
		r.check(t, tr.name)
	}
}

func TestInstructionsGiveTheGPUsResults(t *testing.T) {
	for _, family := range slices.Sorted(maps.Keys(instructions)) {
		t.Run(family, func(t *testing.T) { tryInstructions(t, instructions[family], tolerance{}) })
	}
	t.Run("approximations", func(t *testing.T) {
		for pattern, tol := range approximations {
			tryInstructions(t, pattern, tol)
		}
	})
}
