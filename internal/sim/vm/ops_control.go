package vm

import (
	"time"

	"github.com/cugo/cugo/internal/ptx"
	"github.com/cugo/cugo/sys/libcuda"
)

func init() {
	define("bra", func(d *decoder) {
		d.ignore("uni")
		target := d.label(d.args(1)[0])
		d.add(instr{target: target, flow: func(w *warp, m mask) { w.resume(w.frame, target.pc, m) }})
	})
	define("brx", indexedBranch)
	define("call", call)
	define("ret exit", func(d *decoder) {
		d.args(0)
		if d.ignore("uni"); d.in.Opcode == "ret" && !d.fn.tree.Kernel {
			d.add(instr{flow: (*warp).leave})
		} else {
			d.add(instr{flow: (*warp).exit})
		}
	})
	define("trap brkpt", func(d *decoder) {
		d.args(0)
		d.run(func(w *warp, m mask) { w.fault(m.first(), libcuda.CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped") })
	})
	define("nanosleep", func(d *decoder) {
		const longest = time.Millisecond
		span := d.source(d.args(1)[0], d.typ("u32"))
		d.run(func(w *warp, m mask) { w.sleep(min(time.Duration(uint32(w.regs[span][m.first()])), longest)) })
	})
}

func (d *decoder) label(o ptx.Operand) *label {
	l := d.symbol(o).label
	if l == nil {
		d.fail("%s is not a label", o.Name)
	}
	return l
}

func indexedBranch(d *decoder) {
	d.need("idx")
	d.ignore("uni")
	args := d.args(2)
	index := d.source(args[0], u32)
	var targets []*label
	for _, name := range d.label(args[1]).targets {
		targets = append(targets, d.label(ptx.Operand{Name: name}))
	}
	d.add(instr{flow: func(w *warp, m mask) {
		for i := range m.lanes {
			n := int(uint32(w.regs[index][i]))
			if n >= len(targets) {
				w.fault(i, libcuda.CUDA_ERROR_INVALID_PC, "the index %d is out of range for a table of %d labels", n, len(targets))
			}
			w.resume(w.frame, targets[n].pc, 1<<i)
		}
	}})
}

// A callSite is where a call's arguments and results are in the caller's frame.
type callSite struct {
	args, results []slot
}

func call(d *decoder) {
	d.ignore("uni")
	site, args := new(callSite), d.in.Args
	if len(args) > 0 && args[0].Kind == ptx.List {
		site.results, args = d.slots(args[0], d.dest), args[1:]
	}
	if len(args) == 0 {
		d.fail("it needs a function")
	}
	if len(args) > 1 && args[1].Kind == ptx.List {
		site.args = d.slots(args[1], d.source)
	}
	f := d.symbol(args[0]).fn
	switch {
	case f == nil:
		d.callPointer(site, d.register(args[0], u64))
	case !site.suits(f):
		d.fail("it does not match the declaration of %s", f.tree.Name)
	case f.tree.Body == nil:
		d.callBuiltin(site, f.tree.Name)
	default:
		d.fn.callees = append(d.fn.callees, f)
		d.add(instr{flow: func(w *warp, m mask) { w.enter(f, site, m) }})
	}
}

func (d *decoder) slots(list ptx.Operand, each func(ptx.Operand, *typ) reg) (slots []slot) {
	for _, o := range list.Items {
		s, ok := slot{}, false
		if o.Kind == ptx.Name {
			s, ok = slotOf(d.symbol(o))
			d.mentions[s.reg]++
		}
		if !ok {
			s = slot{reg: each(o, u64), size: u64.size(), inReg: true}
		}
		slots = append(slots, s)
	}
	return slots
}

func (s *callSite) suits(f *function) bool {
	return !f.tree.Kernel && len(s.args) == len(f.tree.Params) && len(s.results) == len(f.tree.Results)
}

func (d *decoder) callPointer(site *callSite, pointer reg) {
	d.fn.callsPointers = true
	funcs := d.m.funcs
	d.add(instr{flow: func(w *warp, m mask) {
		for addresses := &w.regs[pointer]; m != 0; {
			addr := addresses[m.first()]
			n := (addr - funcWindow) >> 4
			if n >= uint64(len(funcs)) || funcs[n].address != addr || !funcs[n].addressTaken || funcs[n].code == nil || !site.suits(funcs[n]) {
				w.fault(m.first(), libcuda.CUDA_ERROR_INVALID_PC, "%#x is not the address of a function of this module that takes these arguments", addr)
			}
			callers := m & addresses.equalTo(addr)
			w.enter(funcs[n], site, callers)
			m &^= callers
		}
	}})
}

func (v *vec) equalTo(x uint64) (m mask) {
	for i := range v {
		m |= mask(bit(v[i] == x)) << i
	}
	return m
}
