package snapshot

import (
	"bytes"
	"fmt"
	"slices"
)

// A comparison is what differs between two nodes, their bodies aside.
type comparison struct {
	deltas []delta
	unsure Detail // something unknown that could make the driver refuse
}

type delta struct {
	what      string
	old, next any
	unit      string
	result    UpdateResult // of this difference alone
}

// ignored is the result of a difference that the driver accepts and leaves out.
const ignored UpdateResult = -1

func (d delta) String() string {
	if d.result == ignored {
		d.unit = ", which the driver would ignore"
	}
	return fmt.Sprintf("%s changed from %v to %v%s", d.what, d.old, d.next, d.unit)
}

func note[T comparable](c *comparison, what string, old, next T, result UpdateResult) {
	if old != next {
		c.deltas = append(c.deltas, delta{what, old, next, "", result})
	}
}

func refusedIf(refused bool) UpdateResult {
	if refused {
		return UpdateParametersChanged
	}
	return UpdateSuccess
}

// refusal returns the first difference that the driver does not accept.
func (c *comparison) refusal() (delta, bool) {
	for _, d := range c.deltas {
		if d.result > UpdateSuccess {
			return d, true
		}
	}
	return delta{}, false
}

func compareNodes(old, next *Node) (c comparison) {
	both := func(d Detail) bool { return old.Knows(d) && next.Knows(d) }
	needs := func(d Detail) bool {
		if !both(d) {
			c.unsure = d
		}
		return both(d)
	}
	note(&c, "label", fmt.Sprintf("%q", old.Label), fmt.Sprintf("%q", next.Label), UpdateSuccess)
	switch {
	case old.Type != next.Type && old.Type != NodeUnknown && next.Type != NodeUnknown:
		c.deltas = []delta{{"type", old, next, "", UpdateNodeTypeChanged}}
	case !old.Type.known() || !next.Type.known():
		c.unsure = DetailParameters
	case old.Type == NodeMemoryAlloc || old.Type == NodeMemoryFree:
		if old.Allocation != nil && next.Allocation != nil {
			note(&c, "size", old.Allocation.Bytes, next.Allocation.Bytes, UpdateSuccess)
			note(&c, "address", old.Allocation.Address, next.Allocation.Address, UpdateSuccess)
		}
	case old.Type == NodeHost || old.Type == NodeWaitEvent || old.Type == NodeEventRecord || !needs(DetailParameters):
	case old.Kernel != nil && next.Kernel != nil:
		c.kernels(old.Kernel, next.Kernel, both)
		needs(DetailAttributes)
	case old.Copy != nil && next.Copy != nil:
		if c.copies(old.Copy, next.Copy, needs(DetailLayout)); slices.Contains([]Memory{old.Copy.From.Memory, old.Copy.To.Memory, next.Copy.From.Memory, next.Copy.To.Memory}, UnknownMemory) {
			c.unsure = DetailLayout
		}
	case old.Fill != nil && next.Fill != nil:
		c.fills(old.Fill, next.Fill, needs(DetailLayout))
	case old.Conditional != nil && next.Conditional != nil:
		note(&c, "kind", old.Conditional.Kind, next.Conditional.Kind, UpdateNotSupported)
		note(&c, "number of bodies", len(old.Bodies), len(next.Bodies), UpdateNotSupported)
	case old.Type == NodeBatchMemOp:
		c.memOps(old.MemOps, next.MemOps)
	case len(old.Semaphores) != len(next.Semaphores):
		note(&c, "number of semaphores", len(old.Semaphores), len(next.Semaphores), UpdateParametersChanged)
	default:
		note(&c, "values", fmt.Sprint(old.Semaphores), fmt.Sprint(next.Semaphores), UpdateSuccess)
	}
	return c
}

// hexBytes prints an argument: as a number if it has the size of one.
type hexBytes string

func (b hexBytes) String() string {
	if len(b) > 8 {
		return fmt.Sprintf("[%x]", string(b))
	}
	var n uint64
	for i := range len(b) {
		n |= uint64(b[i]) << (8 * i)
	}
	return fmt.Sprintf("%#x", n)
}

func (c *comparison) kernels(old, next *Kernel, both func(Detail) bool) {
	switch {
	case old.ShortName() != next.ShortName():
		note(c, "function", old.ShortName(), next.ShortName(), UpdateSuccess)
	case old.Name != next.Name:
		note(c, "function", old.Name, next.Name, UpdateSuccess)
	case old.Symbol != next.Symbol:
		note(c, "function", old.Symbol, next.Symbol, UpdateSuccess)
	case both(DetailArguments):
		for i := range min(len(old.Args), len(next.Args)) {
			if !bytes.Equal(old.Args[i], next.Args[i]) {
				note(c, fmt.Sprint("argument ", i+1), hexBytes(old.Args[i]), hexBytes(next.Args[i]), UpdateSuccess)
			}
		}
	}
	if both(DetailLaunch) {
		note(c, "grid", old.Grid, next.Grid, UpdateSuccess)
		note(c, "block", old.Block, next.Block, UpdateSuccess)
		note(c, "shared memory", old.SharedBytes, next.SharedBytes, UpdateSuccess)
	}
	if both(DetailAttributes) {
		note(c, "cooperative", old.Cooperative, next.Cooperative, UpdateAttributesChanged)
		note(c, "priority", old.Priority, next.Priority, UpdateSuccess)
	}
	if both(DetailCluster) {
		note(c, "cluster", old.Cluster, next.Cluster, ignored)
	}
}

func (c *comparison) copies(old, next *Copy, hasLayout bool) {
	fixed := refusedIf(!old.linear() || !next.linear()) // Nothing of a strided copy may change.
	end := func(name string, old, next Place) {
		onHost := func(m Memory) bool { return m == HostMemory || m == ManagedMemory }
		if old.Memory != next.Memory && old.Memory != UnknownMemory && next.Memory != UnknownMemory {
			c.deltas = append(c.deltas, delta{name, old.Memory, next.Memory, " memory", max(fixed, refusedIf(!onHost(old.Memory) || !onHost(next.Memory)))})
		} else if hasLayout {
			note(c, name+" address", old.Address, next.Address, fixed)
		}
		if hasLayout && old.Pitch != 0 && next.Pitch != 0 {
			note(c, name+" pitch", old.Pitch, next.Pitch, fixed)
			note(c, name+" rows", old.Rows, next.Rows, fixed)
		}
	}
	end("source", old.From, next.From)
	end("destination", old.To, next.To)
	if hasLayout {
		note(c, "size", old.size(), next.size(), fixed)
	} else {
		note(c, "size in bytes", old.Bytes(), next.Bytes(), UpdateSuccess)
	}
}

func (c *comparison) fills(old, next *Fill, hasLayout bool) {
	note(c, "value", old.Value, next.Value, UpdateSuccess)
	if !hasLayout {
		note(c, "size in bytes", old.Bytes(), next.Bytes(), UpdateSuccess)
		return
	}
	fixed := refusedIf(old.Height != 1 || next.Height != 1)
	note(c, "address", old.Address, next.Address, UpdateSuccess)
	note(c, "height", old.Height, next.Height, fixed)
	note(c, "width", old.Width, next.Width, fixed)
	note(c, "element size", old.ElementSize, next.ElementSize, fixed)
	note(c, "pitch", old.Pitch, next.Pitch, fixed)
}

func (c *comparison) memOps(old, next []MemOp) {
	note(c, "number of operations", len(old), len(next), UpdateParametersChanged)
	for i := range min(len(old), len(next)) {
		name := fmt.Sprint("operation ", i)
		note(c, name, old[i].Op, next[i].Op, UpdateParametersChanged)
		note(c, name+"'s address", old[i].Address, next[i].Address, UpdateSuccess)
		note(c, name+"'s value", old[i].Value, next[i].Value, UpdateSuccess)
	}
}
