package abi

import "math"

// A Guard is a small program that the host runs before each launch. From the arguments and
// the launch's shape, it works out the range of each index in the kernel. If all are within
// their slices and fit in 32 bits, the launch can use an entry that has no checks for them.
//
// The program's values are numbered: first the inputs, and then the result of each step.
type Guard struct {
	Inputs []Input
	Steps  []Step
}

// An Input is a number that describes a launch.
type Input struct {
	Source Source
	Index  int `json:",omitempty"` // of the axis or the parameter
	// An argument is the little-endian integer of Size bytes at Offset in its parameter.
	Offset   int  `json:",omitempty"`
	Size     int  `json:",omitempty"`
	Unsigned bool `json:",omitempty"` // It matters only below 8 bytes.
}

// A Source is where an [Input] comes from.
type Source string

// The sources.
const (
	Argument    Source = "argument"
	BlockDim    Source = "block"  // in threads, at least 1
	GridDim     Source = "grid"   // in blocks, at least 1
	SharedBytes Source = "shared" // of dynamic shared memory
)

// A Step is an operation and its two operands, which are the numbers of earlier values
// unless the operation says otherwise.
type Step [3]int64

// The operations of a [Step], with operands a and b.
const (
	Number   = iota // a itself
	Add             // a + b
	Multiply        // a × b
	Divide          // a / b, rounded down; b counts as 1 if it is less
	Min             // the lesser
	Max             // the greater
	LowBits         // a & b
	Require         // The guard fails unless a ≤ b.
)

// Size returns how many values the program has.
func (g *Guard) Size() int { return len(g.Inputs) + len(g.Steps) }

// Holds runs the program on [Guard.Size] values, of which the caller has set the inputs.
// An overflow makes the guard fail.
func (g *Guard) Holds(values []int64) bool {
	for i, s := range g.Steps {
		result, ok := s[1], true
		if s[0] != Number {
			result, ok = Apply(s[0], values[s[1]], values[s[2]])
		}
		if !ok {
			return false
		}
		values[len(g.Inputs)+i] = result
	}
	return true
}

// Apply returns the result of an operation other than Number, and whether the guard may go on.
func Apply(op, a, b int64) (int64, bool) {
	switch op {
	case Add:
		return a + b, (a+b > a) == (b > 0)
	case Multiply:
		return a * b, math.Abs(float64(a)*float64(b)) < 1<<62
	case Divide:
		b = max(b, 1)
		return a/b + a%b>>63, true
	case Min:
		return min(a, b), true
	case Max:
		return max(a, b), true
	case LowBits:
		return a & b, true
	}
	return 0, a <= b
}
