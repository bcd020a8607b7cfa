package fusion

import (
	"math/bits"
	"slices"

	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/dtype"
)

// A kernel is a list of instructions over some variables. The outer variables count the rows.
// If there are reductions, all run over the same inner variables, which the outputs may have too.
type kernel struct {
	variables []variable
	inner     []int
	code      []instruction // Each comes after its operands.
	accesses  []access
	outputs   []int // the stores
	cost      int   // the size of its functions
	schedule
}

// A variable is a loop, or an index that the kernel computes.
type variable struct {
	extent int
	index  int // the instruction that computes it, or -1
}

// A set has a bit for each of some variables.
type set uint64

type operation uint8

const (
	load     operation = iota // an access; for one without a buffer, its offset
	argument                  // a constant
	apply
	reduce
	check // an index, with negative ones counted from the end
	store
)

type instruction struct {
	operation
	typ    *dtype.Type
	fn     *scalar.Func
	args   []int
	number int // of the access or the variable
	bits   Bits
	uses   set // the loops that it depends on
	node   *Node
}

// An access is the element of a buffer whose offset is a linear function of the variables.
type access struct {
	*buffer
	linear
	instruction int
	indexed     set // the variables of it that the kernel computes

	strides []int     // by the schedule's axis
	at      *position // at which a tensor is read, if that is all that the access is
	staged  bool      // It is loaded through a tile in shared memory.
}

// A linear is a constant plus multiples of variables.
type linear struct {
	start int
	steps []int // by the variable; those that are missing are 0
}

func (l linear) step(variable int) int {
	if variable < len(l.steps) {
		return l.steps[variable]
	}
	return 0
}

func (l *linear) add(factor int, other linear) {
	l.start += factor * other.start
	if more := len(other.steps) - len(l.steps); more > 0 {
		l.steps = append(l.steps, make([]int, more)...)
	}
	for i, step := range other.steps {
		l.steps[i] += factor * step
	}
}

func (l linear) equal(other linear) bool {
	for i := range max(len(l.steps), len(other.steps)) {
		if l.step(i) != other.step(i) {
			return false
		}
	}
	return l.start == other.start
}

func (l linear) variables() (s set) {
	for i, step := range l.steps {
		s |= set(bit(step != 0)) << i
	}
	return s
}

// A position is the coordinates at which a node is evaluated. Equal ones are one pointer, and
// that of a node without axes is nil.
type position struct {
	coordinates []linear
}

// A draft is a kernel that nodes are being added to.
type draft struct {
	*plan
	*kernel
	loops     set  // that the outputs have
	alone     bool // The kernel has one output.
	shared    bool // Several blocks share a row, so no reduction can be used within another.
	positions []*position
	visited   map[visit]int
	numbers   []int // which short lists are cut from
	nodes     int   // that have been entered
	waiting   int   // operands that are yet to be visited, each of which may need an access
}

type visit struct {
	node *Node
	at   *position
}

// A kernel stops growing at these sizes, which keep its parameters and the time to compile it small.
const mostNodes, mostAccesses, mostOutputs, mostCost, mostVariables = 256, 48, 8, 20_000, 64

func (d *draft) full() bool {
	return d.nodes >= mostNodes || len(d.accesses)+d.waiting >= mostAccesses || d.cost >= mostCost
}

// fuse adds a kernel for the first of some outputs and for those after it that fit, and returns their number.
func (p *plan) fuse(outputs []output) (count int) {
	for {
		d, at := p.newDraft(outputs[0].Shape)
		d.alone = len(outputs) == 1
		for count = 0; count < min(len(outputs), mostOutputs) && slices.Equal(outputs[count].Shape, outputs[0].Shape) && !d.full(); count++ {
			o := outputs[count]
			d.store(o.place, at, d.visit(o.node, d.broadcast(at, o.Shape, o.node.Shape)))
		}
		if d.arrange(); d.parts == 1 {
			p.add(step{kernel: d.kernel})
			return count
		}
		p.halve(d.kernel)
	}
}

// newDraft returns a kernel with a loop for each axis of a shape, and the position that those give.
func (p *plan) newDraft(shape []int) (*draft, *position) {
	d := spareDrafts.Get().(*draft)
	d.plan, p.drafts = p, append(p.drafts, d)
	coordinates := make([]linear, len(shape))
	for i, extent := range shape {
		if extent != 1 {
			d.loops |= 1 << len(d.variables)
			coordinates[i] = d.newVariable(extent, -1)
		}
	}
	return d, d.position(coordinates)
}

// list returns n zeros.
func (d *draft) list(n int) []int {
	d.numbers = append(d.numbers, make([]int, n)...)
	return slices.Clip(d.numbers[len(d.numbers)-n:])
}

func (d *draft) newVariable(extent, index int) linear {
	d.variables = append(d.variables, variable{extent, index})
	return unit(len(d.variables) - 1)
}

func unit(variable int) linear {
	l := linear{steps: make([]int, variable+1)}
	l.steps[variable] = 1
	return l
}

func (d *draft) position(coordinates []linear) *position {
	if len(coordinates) == 0 {
		return nil
	}
	i := slices.IndexFunc(d.positions, func(p *position) bool { return slices.EqualFunc(p.coordinates, coordinates, linear.equal) })
	if i < 0 {
		i, d.positions = len(d.positions), append(d.positions, &position{coordinates})
	}
	return d.positions[i]
}

// broadcast returns the position in an operand, given that in the shape which it broadcasts to.
func (d *draft) broadcast(at *position, shape, operand []int) *position {
	if len(operand) == 0 {
		return nil
	} else if slices.Equal(shape, operand) {
		return at
	}
	coordinates := slices.Clone(at.coordinates[len(shape)-len(operand):])
	for i, extent := range operand {
		if extent == 1 {
			coordinates[i] = linear{}
		}
	}
	return d.position(coordinates)
}

// offset returns start plus each coordinate times its stride.
func (d *draft) offset(at *position, start int, strides []int) linear {
	l := linear{start, d.list(len(d.variables))}
	for i, stride := range strides {
		l.add(stride, at.coordinates[i])
	}
	return l
}

func (d *draft) emit(in instruction) int {
	for _, arg := range in.args {
		in.uses |= d.code[arg].uses
	}
	d.code = append(d.code, in)
	return len(d.code) - 1
}

// access adds an access, and returns the instruction for it without its operation.
func (d *draft) access(b *buffer, t *dtype.Type, offset linear) instruction {
	in, a := instruction{typ: t, number: len(d.accesses)}, access{buffer: b, linear: offset, instruction: len(d.code)}
	for s := offset.variables(); s != 0; s &= s - 1 {
		if i := bits.TrailingZeros64(uint64(s)); d.variables[i].index < 0 {
			in.uses |= 1 << i
		} else {
			in.args, a.indexed = append(in.args, d.variables[i].index), a.indexed|1<<i
		}
	}
	d.accesses = append(d.accesses, a)
	return in
}

func (d *draft) load(b *buffer, t *dtype.Type, offset linear) int {
	for i := range d.accesses {
		if a := &d.accesses[i]; a.buffer == b && a.equal(offset) && d.code[a.instruction].operation == load {
			return a.instruction
		}
	}
	return d.emit(d.access(b, t, offset))
}

func (d *draft) store(to place, at *position, value int) {
	in := d.access(to.buffer, to.elem, d.offset(at, to.Offset, to.Strides))
	in.operation, in.args = store, []int{value}
	d.outputs = append(d.outputs, d.emit(in))
}

// visit returns the instruction that gives a node's element at a position.
func (d *draft) visit(n *Node, at *position) (i int) {
	switch {
	case n.kind == constant:
		return d.emit(instruction{operation: argument, typ: n.Type, bits: n.bits})
	case n.kind == leaf:
		for j := range d.accesses {
			if a := &d.accesses[j]; a.at == at && at != nil && a.buffer != nil && a.view == n.view && !a.written {
				return a.instruction
			}
		}
		return d.compute(n, at)
	case len(d.positions) == 1 && d.alone && n.parents.Load() < 2: // It cannot be met again.
		return d.compute(n, at)
	}
	i, ok := d.visited[visit{n, at}]
	if !ok {
		i = d.compute(n, at)
		d.visited[visit{n, at}] = i
	}
	return i
}

func (d *draft) compute(n *Node, at *position) int {
	if _, done := d.stored[n]; !done {
		if i, ok := d.inline(n, at); ok {
			return i
		}
	}
	from := d.locate(n)
	i := d.load(from.buffer, n.Type, d.offset(at, from.Offset, from.Strides))
	if n.kind == leaf {
		d.accesses[d.code[i].number].at = at
	}
	return i
}

// inline computes a node within the kernel, and reports whether it can.
func (d *draft) inline(n *Node, at *position) (int, bool) {
	switch n.kind {
	case ramp:
		return d.load(nil, n.Type, d.offset(at, 0, n.numbers)), true
	case reindexed, reshaped:
		if n.axes == nil && len(n.args[0].Shape) > 0 {
			return 0, false
		}
		coordinates := make([]linear, len(n.axes))
		for i, axis := range n.axes {
			coordinates[i] = d.offset(at, axis.Start, axis.Steps)
		}
		return d.visit(n.args[0], d.position(coordinates)), true
	case leaf, given, pieced, called:
		return 0, false
	}
	if d.full() {
		return 0, false
	}
	d.nodes++
	switch n.kind {
	case gathered:
		return d.gather(n, at)
	case reduced:
		if rest := d.halved[n]; rest != nil {
			return d.visit(rest, at), true
		} else if d.shared {
			return 0, false
		}
		return d.reduce(n, at)
	}
	d.cost += n.fn.Size
	return d.emit(instruction{operation: apply, typ: n.Type, fn: n.fn, args: d.operands(n.args, at, n.Shape)}), true
}

// operands visits nodes that broadcast to a shape.
func (d *draft) operands(nodes []*Node, at *position, shape []int) []int {
	args := d.list(len(nodes))
	for i, arg := range nodes {
		waiting := 0
		for _, later := range nodes[i+1:] {
			waiting += bit(later.kind != constant && later != arg)
		}
		d.waiting += waiting
		args[i] = d.visit(arg, d.broadcast(at, shape, arg.Shape))
		d.waiting -= waiting
	}
	return args
}

func (d *draft) gather(n *Node, at *position) (int, bool) {
	x := n.args[0]
	d.waiting++
	indices := d.operands(n.args[1:], at, n.Shape)
	if d.waiting--; len(d.variables)+len(indices) > mostVariables {
		return 0, false
	}
	coordinates := slices.Clone(d.broadcast(at, n.Shape, x.Shape).coordinates)
	var checks []int
	for i, axis := range n.numbers {
		checks = append(checks, d.emit(instruction{operation: check, typ: dtype.I64, args: indices[i : i+1], number: len(d.variables)}))
		coordinates[axis] = d.newVariable(x.Shape[axis], checks[i])
	}
	// The indices are checked even if the element does not depend on them.
	element := d.visit(x, d.position(coordinates))
	return d.emit(instruction{operation: apply, typ: n.Type, args: append([]int{element}, checks...)}), true
}
