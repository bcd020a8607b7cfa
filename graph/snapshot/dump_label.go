package snapshot

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// cells is a label of the driver's, split at its lines and at the bars and braces
// of a record. In a table, the names come first and then the values.
type cells []string

func splitLabel(label string) (all cells) {
	var cell []byte
	for i := 0; i <= len(label); i++ {
		switch {
		case i+1 < len(label) && label[i] == '\\':
			i++
			cell = append(cell, label[i])
		case i < len(label) && strings.IndexByte("{}|\n", label[i]) < 0:
			cell = append(cell, label[i])
		default:
			if text := strings.TrimSpace(string(cell)); text != "" {
				all = append(all, text)
			}
			cell = cell[:0]
		}
	}
	return all
}

// after returns the n cells that follow the last one called name, or nil.
func (c cells) after(name string, n int) cells {
	for i := len(c) - n - 1; i >= 0; i-- {
		if c[i] == name {
			return c[i+1:][:n]
		}
	}
	return nil
}

func unsigned(text string) uint64 {
	n, _ := strconv.ParseUint(text, 0, 64)
	return n
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

var dumpTypes = map[string]NodeType{
	"KERNEL": NodeKernel, "MEMCPY": NodeMemcpy, "MEMSET": NodeMemset, "HOST": NodeHost, "EMPTY": NodeEmpty,
	"EVENT_WAIT": NodeWaitEvent, "EVENT_RECORD": NodeEventRecord, "MEM_ALLOC": NodeMemoryAlloc, "MEM_FREE": NodeMemoryFree,
	"EXT_SEMAS_SIGNAL": NodeExternalSemaphoresSignal, "EXT_SEMAS_WAIT": NodeExternalSemaphoresWait,
	"BATCH_MEM_OP": NodeBatchMemOp, "CONDITIONAL": NodeConditional,
}

var patterns = sync.OnceValue(func() (p struct{ body, launch, brief *regexp.Regexp }) {
	const size = `(\d+|\{[\d,]+\})`
	p.body = regexp.MustCompile(`^graph_\d+$`)
	p.launch = regexp.MustCompile(`^<<<` + size + `,` + size + `,(\d+)>>>$`)
	p.brief = regexp.MustCompile(`^\((\w+),(\d+)\)$`)
	return p
})

func parseLabel(label, shape string) (n dumpNode) {
	c := splitLabel(label)
	if !strings.HasPrefix(label, "{") && len(c) > 0 {
		c = c[1:] // Outside a record, the node's number comes first.
	}
	first := ""
	if len(c) > 0 {
		first = c[0]
	}
	switch kind, named := dumpTypes[first]; {
	case shape == "octagon":
		n.Kernel, n.Unknown = NewKernel(first), []Detail{DetailLaunch, DetailArguments, DetailAttributes, DetailCluster}
	case patterns().body.MatchString(first):
		n.Type, n.bodies = NodeGraph, []string{first}
	case named:
		if n.Type = kind; !n.readParameters(c) {
			n.Unknown = []Detail{DetailParameters}
		}
	default:
		n.Type, n.Label, n.Unknown = NodeUnknown, first, []Detail{DetailParameters}
	}
	return n
}

// readParameters reports whether the label has them.
func (n *dumpNode) readParameters(c cells) bool {
	brief := patterns().brief.FindStringSubmatch(c[len(c)-1])
	switch n.Type {
	case NodeKernel:
		return n.readKernel(c)
	case NodeMemcpy:
		if brief == nil {
			return n.readCopy(c)
		}
		from, to, _ := strings.Cut(brief[1], "to")
		n.Copy, n.Unknown = &Copy{Place{Memory: memoryOf(from, "")}, Place{Memory: memoryOf(to, "")}, number(brief[2]), 1, 1}, []Detail{DetailLayout}
	case NodeMemset:
		if v := c.after("height", 8); v != nil {
			if n.Fill = (&Fill{Address(unsigned(v[2])), uint32(unsigned(v[4])), number(v[5]), number(v[6]), number(v[7]), number(v[3])}); n.Fill.Height == 1 {
				n.Fill.Pitch = 0
			}
		} else if brief != nil {
			n.Fill, n.Unknown = &Fill{Value: uint32(unsigned(brief[1])), ElementSize: 1, Width: number(brief[2]), Height: 1}, []Detail{DetailLayout}
		}
		return n.Fill != nil
	case NodeMemoryAlloc:
		if v := c.after("dptr", 2); v != nil {
			n.Allocation = &Allocation{Address(unsigned(v[1])), number(v[0])}
		}
		return n.Allocation != nil
	case NodeMemoryFree:
		if v := c.after("dptr", 1); v != nil {
			n.Allocation = &Allocation{Address: Address(unsigned(v[0]))}
		}
		return n.Allocation != nil
	case NodeBatchMemOp:
		return n.readMemOps(c)
	case NodeConditional:
		if v := c.after("Conditional Type", 1); v != nil {
			n.Conditional = &Conditional{strings.ToLower(v[0])}
			n.bodies = slices.DeleteFunc(c, func(cell string) bool { return !patterns().body.MatchString(cell) })
		}
		return n.Conditional != nil
	case NodeExternalSemaphoresSignal, NodeExternalSemaphoresWait:
		return n.readSemaphores(c)
	}
	return true
}

func (n *dumpNode) readKernel(c cells) bool {
	v := c.after("ID", 2)
	if v == nil {
		return false
	}
	symbol, launch := v[1], []string(nil)
	if i := strings.LastIndex(symbol, "<<<"); i >= 0 {
		symbol, launch = symbol[:i], patterns().launch.FindStringSubmatch(symbol[i:])
	}
	n.Kernel, n.Unknown = NewKernel(symbol), []Detail{DetailArguments, DetailCluster}
	if launch != nil {
		n.Kernel.Grid, n.Kernel.Block, n.Kernel.SharedBytes = dimsOf(launch[1]), dimsOf(launch[2]), number(launch[3])
	} else {
		n.Unknown = append(n.Unknown, DetailLaunch)
	}
	if cooperative, priority := c.after("cooperative", 1), c.after("priority", 1); cooperative != nil && priority != nil {
		n.Kernel.Cooperative, n.Kernel.Priority = number(cooperative[0]) != 0, number(priority[0])
	} else {
		n.Unknown = append(n.Unknown, DetailAttributes)
	}
	return true
}

func dimsOf(text string) Dim3 {
	d := Dim3{1, 1, 1}
	for i, size := range strings.SplitN(strings.Trim(text, "{}"), ",", len(d)) {
		d[i] = number(size)
	}
	return d
}

var memoryInitials = map[string]Memory{"D": DeviceMemory, "H": HostMemory, "M": ManagedMemory, "A": ArrayMemory}

// memoryOf takes the declared kind and the actual one, in names such as "H" and "HOST PINNED".
func memoryOf(declared, actual string) Memory {
	initial := func(name string) Memory { return memoryInitials[name[:min(len(name), 1)]] }
	return cmp.Or(initial(declared), initial(actual), UnknownMemory)
}

// readCopy reads the driver's form of the parameters, or the runtime's.
func (n *dumpNode) readCopy(c cells) bool {
	var places [2]Place
	var size cells
	if v, extent := c.after("LOD", 20), c.after("Depth", 3); v != nil && extent != nil {
		for i := range places {
			v := v[10*i:]
			offset := (number(v[6])*number(v[8])+number(v[5]))*number(v[7]) + number(v[4])
			declared, actual, _ := strings.Cut(v[0], "(")
			places[i] = Place{memoryOf(declared, actual), Address(unsigned(v[2])|unsigned(v[3])) + Address(offset), number(v[7]), number(v[8])}
		}
		size = extent
	} else if kind, v, extent := c.after("kind", 1), c.after("ysize", 8), c.after("Width", 5); kind != nil && v != nil && extent != nil {
		direction, kinds, _ := strings.Cut(kind[0], "(") // as in "DtoD (DEVICE to MANAGED)"
		var declared [2]string
		if from, to, ok := strings.Cut(direction, "to"); ok {
			declared = [2]string{from, to}
		}
		from, to, _ := strings.Cut(kinds, " to ")
		for i, actual := range []string{from, to} {
			v, offset := v[4*i:], 0
			if at := c.after([]string{"srcPos", "dstPos"}[i], 6); at != nil {
				offset = (number(at[5])*number(v[3])+number(at[3]))*number(v[0]) + number(at[1])
			}
			places[i] = Place{memoryOf(declared[i], actual), Address(unsigned(v[1])) + Address(offset), number(v[0]), number(v[3])}
		}
		size = cells{extent[0], extent[2], extent[4]}
	} else {
		return false
	}
	n.Copy = NewCopy(places[0], places[1], number(size[0]), number(size[1]), number(size[2]))
	return true
}

// readSemaphores reads a table whose last cells are a row for each, with its value first.
func (n *dumpNode) readSemaphores(c cells) bool {
	first, last := slices.Index(c, "value"), slices.Index(c, "flags")
	if first < 0 || last < first {
		return false
	}
	for row := range slices.Chunk(c[first+(len(c)-first)/2:], last-first+1) {
		n.Semaphores = append(n.Semaphores, unsigned(row[0]))
	}
	return true
}

// readMemOps reads a table whose rows are all waits and writes.
func (n *dumpNode) readMemOps(c cells) bool {
	const columns = 4
	count := 0
	for _, cell := range c {
		if strings.HasPrefix(cell, "paramArray[") {
			count++
		}
	}
	values := c.after("flags", columns*count)
	for v := range slices.Chunk(values, columns) {
		if !strings.Contains(v[0], "_VALUE_") {
			n.MemOps = nil
			break
		}
		n.MemOps = append(n.MemOps, MemOp{v[0], Address(unsigned(v[1])), unsigned(v[2])})
	}
	return n.MemOps != nil
}
