package collective

import (
	"slices"

	cu "github.com/cugo/cugo/sys/libcuda"
	nc "github.com/cugo/cugo/sys/libnccl"
)

type meetingKey struct {
	channel     channel
	ticket, run int
}

// A meeting is one run of an operation. The last part to arrive does all the work.
type meeting struct {
	ranks []*comm
	parts []*call
	done  bool
	fault error
}

// begin brings calls to their meetings, and returns what tells whether those have
// ended. As NCCL's kernels do, they go on waiting after an error, until an abort.
func (l *library) begin(calls []*call) (ended func() (bool, error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	meetings := make([]*meeting, len(calls))
	for i, k := range calls {
		meetings[i] = l.arrive(k)
	}
	return func() (bool, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		all := true
		for i, m := range meetings {
			c := calls[i].comm
			if m.fault != nil {
				return true, m.fault
			} else if m.done || c.gone {
				continue
			}
			if left := slices.IndexFunc(m.ranks, hasLeft); left >= 0 && c.status == nc.NcclSuccess {
				c.status = l.warn(nc.NcclRemoteError, "rank %d has left", m.ranks[left].rank)
			}
			all = false
		}
		return all, nil
	}
}

func hasLeft(c *comm) bool { return c.gone }

func (l *library) arrive(k *call) *meeting {
	q, key := k.comm.clique, meetingKey{k.channel, k.ticket, k.runs}
	k.runs++
	m := q.meetings[key]
	if m == nil {
		if m = (&meeting{ranks: q.members}); k.channel != collectives {
			m.ranks = []*comm{q.members[k.channel.from], q.members[k.channel.to]}
		}
		m.parts, q.meetings[key] = make([]*call, len(m.ranks)), m
	}
	// The buffers of a rank that has left may be freed.
	if m.parts[k.seat] = k; slices.Contains(m.parts, nil) || slices.ContainsFunc(m.ranks, hasLeft) {
		return m
	}
	delete(q.meetings, key)
	for _, other := range m.parts {
		if first := m.parts[0]; other.shape != first.shape {
			q.setStatus(l.warn(nc.NcclInvalidUsage, "rank %d called %v, but rank %d called %v", first.comm.rank, first.shape, other.comm.rank, other.shape))
			return m
		}
	}
	m.done, m.fault = true, l.move(m.parts)
	return m
}

// move does an operation. It reads all before it writes, since buffers may be shared.
func (l *library) move(parts []*call) (fault error) {
	s, f := parts[0].shape, formats[parts[0].typ]
	memory := func(what string, addr cu.CUdeviceptr, size int) []byte {
		if size == 0 || fault != nil {
			return nil
		}
		var data []byte
		data, fault = l.driver.Bytes(addr, size, s.name+"'s "+what)
		return data
	}
	size := s.count * f.size
	if s.name == reduceScatter {
		size *= len(parts)
	}
	var inputs [][]byte
	for seat, k := range parts {
		if s.reduces() || s.name == allGather || seat == s.root {
			inputs = append(inputs, memory("source", k.src, size))
		}
	}
	if fault != nil {
		return fault
	}
	var result []byte
	if s.reduces() {
		result = f.reduce(s.op, inputs)
	} else {
		result = slices.Concat(inputs...)
	}
	for seat, k := range parts {
		own := result
		switch {
		case s.name == reduce && seat != s.root, s.name == sendRecv && seat == 0:
			continue
		case s.name == reduceScatter:
			own = result[seat*s.count*f.size:][:s.count*f.size]
		}
		copy(memory("destination", k.dst, len(own)), own)
	}
	return fault
}
