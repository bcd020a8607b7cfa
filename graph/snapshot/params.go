package snapshot

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/cugo/cugo/internal/compiler/abi"
)

// A Kernel is the parameters of a launch.
type Kernel struct {
	Symbol      string   `json:"symbol"`
	Name        string   `json:"name"` // as in Go, or demangled and without parameter types
	Grid        Dim3     `json:"grid"`
	Block       Dim3     `json:"block"`
	SharedBytes int      `json:"sharedBytes,omitempty"`
	Args        [][]byte `json:"args,omitempty"`
	Cooperative bool     `json:"cooperative,omitempty"`
	Priority    int      `json:"priority,omitempty"`
	Cluster     Dim3     `json:"cluster,omitzero"` // zero if there is none
}

// NewKernel returns a kernel with a symbol and its name. Both entries of a Go kernel count as
// the general one, since each launch chooses between them.
func NewKernel(symbol string) *Kernel {
	symbol = strings.TrimSuffix(symbol, abi.FastSuffix)
	const longest = 1 << 14 // A short symbol can stand for a name of any length.
	k := &Kernel{Symbol: symbol, Name: symbol}
	if len(symbol) < longest {
		k.Name = demangle.Filter(symbol, demangle.NoParams, demangle.MaxLength(14))
	}
	return k
}

// ShortName returns the name without its namespaces and template arguments.
func (k *Kernel) ShortName() string {
	var short []byte
	depth := 0
	for _, c := range []byte(k.Name) {
		switch {
		case c == '<':
			depth++
		case c == '>':
			depth = max(depth-1, 0)
		case depth > 0:
		case c == ':':
			short = short[:0]
		default:
			short = append(short, c)
		}
	}
	return strings.TrimSpace(string(short))
}

// Dim3 is a size in three dimensions.
type Dim3 [3]int

func (d Dim3) String() string {
	if d == (Dim3{}) {
		return "none"
	}
	return fmt.Sprintf("%d×%d×%d", d[0], d[1], d[2])
}

// An Address is a place in memory. It marshals in hexadecimal, as text, because
// many readers of JSON round large numbers.
type Address uint64

func (a Address) String() string { return fmt.Sprintf("%#x", uint64(a)) }

// MarshalText implements [encoding.TextMarshaler].
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Address) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 0, 64)
	*a = Address(n)
	return err
}

// A Memory is the kind of memory that the driver takes an address for: the one that
// the copy declares or, if it declares none, the one that the address is in.
type Memory string

// The kinds of memory.
const (
	DeviceMemory  Memory = "device"
	HostMemory    Memory = "host"
	ManagedMemory Memory = "managed"
	ArrayMemory   Memory = "array"
	GraphMemory   Memory = "graph"   // from an allocation node
	UnknownMemory Memory = "unknown" // A terse dump has no addresses.
)

// A Place is the memory at one end of a copy.
type Place struct {
	Memory  Memory  `json:"memory"`
	Address Address `json:"address"`
	Pitch   int     `json:"pitch,omitempty"` // in bytes, if there are several rows
	Rows    int     `json:"rows,omitempty"`  // in a plane, if there are several planes
}

// A Copy is the parameters of a memcpy. Its width is in bytes.
type Copy struct {
	From   Place `json:"from"`
	To     Place `json:"to"`
	Width  int   `json:"width"`
	Height int   `json:"height"`
	Depth  int   `json:"depth"`
}

// NewCopy returns a copy, without the pitches that its size makes meaningless.
func NewCopy(from, to Place, width, height, depth int) *Copy {
	if depth == 1 {
		if from.Rows, to.Rows = 0, 0; height == 1 {
			from.Pitch, to.Pitch = 0, 0
		}
	}
	return &Copy{from, to, width, height, depth}
}

// Bytes returns the number of bytes that are copied.
func (c *Copy) Bytes() int { return c.Width * c.Height * c.Depth }

func (c *Copy) linear() bool { return c.Height == 1 && c.Depth == 1 }

func (c *Copy) size() string {
	if c.linear() {
		return fmt.Sprint(c.Width, " bytes")
	}
	return Dim3{c.Width, c.Height, c.Depth}.String() + " bytes"
}

// A Fill is the parameters of a memset. Its width is in elements.
type Fill struct {
	Address     Address `json:"address"`
	Value       uint32  `json:"value"`
	ElementSize int     `json:"elementSize"`
	Width       int     `json:"width"`
	Height      int     `json:"height"`
	Pitch       int     `json:"pitch,omitempty"` // in bytes, if there are several rows
}

// Bytes returns the number of bytes that are set.
func (f *Fill) Bytes() int { return f.ElementSize * f.Width * f.Height }

// An Allocation is memory that a graph allocates or frees.
type Allocation struct {
	Address Address `json:"address"`
	Bytes   int     `json:"bytes,omitempty"`
}

// A MemOp is one operation of a batch.
type MemOp struct {
	Op      string  `json:"op"` // as in "WRITE_VALUE_32"
	Address Address `json:"address"`
	Value   uint64  `json:"value"`
}

// A Conditional is the parameters of a node that chooses or repeats its bodies.
type Conditional struct {
	Kind string `json:"kind"` // "if", "while" or "switch"
}
