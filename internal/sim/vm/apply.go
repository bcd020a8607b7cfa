package vm

// A laneFunc computes one lane's result from up to three operands.
type laneFunc func(a, b, c uint64) uint64

// A vecFunc does so for every lane.
type vecFunc func(to, a, b, c *vec)

// lanewise applies f to every lane. Given a function literal, the compiler inlines
// both into one loop, which is several times as fast as a call for each lane.
func lanewise(f laneFunc) vecFunc {
	return func(to, a, b, c *vec) {
		for i := range to {
			to[i] = f(a[i], b[i], c[i])
		}
	}
}

// An application is a step that sets one register from others. It has all, if
// that is cheap enough to run for idle lanes too, and otherwise each.
type application struct {
	each        laneFunc
	all         vecFunc
	to, a, b, c reg
}

// compute compiles an instruction whose first operand is f of the others.
func (d *decoder) compute(result *typ, f laneFunc, operands ...*typ) *application {
	args := d.args(1 + len(operands))
	var from [3]reg
	for i, t := range operands {
		from[i] = d.source(args[1+i], t)
	}
	return d.apply(d.dest(args[0], result), f, from[0], from[1], from[2])
}

// computeAll is compute for a common instruction.
func (d *decoder) computeAll(result *typ, f vecFunc, operands ...*typ) *application {
	x := d.compute(result, nil, operands...)
	x.all = f
	return x
}

func (d *decoder) apply(to reg, f laneFunc, a, b, c reg) *application {
	x := &application{each: f, to: to, a: a, b: b, c: c}
	d.run(x.run)
	return x
}

func (x *application) run(w *warp, m mask) {
	to, a, b, c := &w.regs[x.to], &w.regs[x.a], &w.regs[x.b], &w.regs[x.c]
	switch {
	case x.all == nil:
		for i := range m.lanes {
			to[i] = x.each(a[i], b[i], c[i])
		}
	case m == w.live:
		x.all(to, a, b, c)
	default:
		x.all(&w.scratch, a, b, c)
		to.take(&w.scratch, m)
	}
}

// take copies some lanes from another register.
func (v *vec) take(from *vec, m mask) {
	if m == allLanes {
		*v = *from
		return
	}
	for i := range m.lanes {
		v[i] = from[i]
	}
}

func identity(a, _, _ uint64) uint64 { return a }

func copyAll(to, a, _, _ *vec) { *to = *a }
