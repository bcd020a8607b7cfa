package einsum

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
)

// A set has a bit for each of a network's indices.
type set uint64

const mostIndices = 64

func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
			s &= s - 1
		}
	}
}

func (s set) has(index int) bool { return s>>index&1 != 0 }

// A network is an expression with its operands' shapes. Its indices are numbered, and
// those of extent 1 are left out.
type network struct {
	*expression
	names   []rune
	extents []int

	shapes [][]int // of the operands, and then of the result
	axes   [][]int // the index of each of their axes, or -1
}

// firstBroadcast names the last axis of an ellipsis. The earlier ones follow it.
const firstBroadcast = 'α'

func operandName(i int) string { return fmt.Sprint("operand ", i) }

// expand returns a name for each axis, given how many the ellipsis stands for.
func (s subscripts) expand(broadcast int) []rune {
	at := slices.Index(s, dots)
	if at < 0 {
		return s
	}
	names := make([]rune, broadcast)
	for i := range names {
		names[i] = firstBroadcast + rune(broadcast-1-i)
	}
	return slices.Concat(s[:at], names, s[at+1:])
}

// An occurrence is the axis that gave an index its extent.
type occurrence struct {
	extent, operand int
}

func (e *expression) bind(shapes [][]int) (*network, error) {
	if len(shapes) != len(e.inputs) {
		return nil, fault.Invalidf("%q has subscripts for %d operands, and %d were given", e, len(e.inputs), len(shapes))
	}
	describe := func(i int) string {
		return fmt.Sprintf("%s (%q, shape %s)", operandName(i), e.inputs[i], strided.Format(shapes[i]))
	}
	var named [][]rune
	found, broadcast := map[rune]occurrence{}, 0
	for i, s := range e.inputs {
		shape, extra := shapes[i], len(shapes[i])-len(s)
		if slices.Contains(s, dots) && extra >= -1 {
			extra++
		} else if extra != 0 {
			return nil, fault.Invalidf("%s needs one index for each of its %d axes", describe(i), len(shape))
		}
		names := s.expand(extra)
		named, broadcast = append(named, names), max(broadcast, extra)
		for axis, name := range names {
			switch first, known := found[name]; {
			case shape[slices.Index(names, name)] != shape[axis]:
				return nil, fault.Invalidf("the index %q has the extents %d and %d in %s", name, shape[slices.Index(names, name)], shape[axis], describe(i))
			case !known || first.extent == 1:
				found[name] = occurrence{shape[axis], i}
			case shape[axis] == 1 || shape[axis] == first.extent:
			case isLetter(name):
				return nil, fault.Invalidf("the index %q has the extent %d in %s, and %d in %s", name, first.extent, describe(first.operand), shape[axis], describe(i))
			default:
				return nil, fault.Invalidf("the \"...\" does not broadcast: its axis %d has the extent %d in %s, and %d in %s",
					firstBroadcast-name-1, first.extent, describe(first.operand), shape[axis], describe(i))
			}
		}
	}
	output := e.output.expand(broadcast)
	shape := make([]int, len(output))
	for axis, name := range output {
		shape[axis] = found[name].extent
	}
	if err := strided.CheckShape(shape); err != nil {
		return nil, fmt.Errorf("the result: %w", err)
	}
	n := &network{expression: e, shapes: append(slices.Clip(shapes), shape)}
	return n, n.number(append(named, output))
}

func (n *network) number(named [][]rune) error {
	for i, names := range named {
		axes := make([]int, len(names))
		for axis, name := range names {
			extent := n.shapes[i][axis]
			axes[axis] = slices.Index(n.names, name)
			if extent == 1 {
				axes[axis] = -1
			} else if axes[axis] < 0 {
				axes[axis], n.names, n.extents = len(n.names), append(n.names, name), append(n.extents, extent)
			}
		}
		n.axes = append(n.axes, axes)
	}
	if len(n.names) > mostIndices {
		return fault.Invalidf("%q has %d indices whose extent is not 1, and the most is %d", n.expression, len(n.names), mostIndices)
	}
	return nil
}

func (n *network) resultShape() []int { return n.shapes[len(n.inputs)] }

// size returns the number of elements of a tensor with the given indices.
func (n *network) size(s set) float64 {
	size := 1.0
	for index := range s.all() {
		size *= float64(n.extents[index])
	}
	return size
}

// operations returns the multiplications and additions that turn inputs into a result.
func (n *network) operations(inputs int, all, result set) float64 {
	each := inputs - 1
	if all&^result != 0 {
		each++
	}
	return float64(each) * n.size(all)
}
