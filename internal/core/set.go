package core

// A Set is everything that some nodes of a graph use. It does not change, and is
// shared by the graph, its clones and their executables.
type Set struct {
	res       *Resource
	callbacks []*hostFunc
	links     []*Link

	allocates, frees []*Resource // graph memory
}

// Retain adds a reference to a set that the caller knows to be alive.
func (s *Set) Retain() *Set {
	s.res.retain()
	return s
}

// Release drops a reference. s may be nil.
func (s *Set) Release() error {
	if s == nil {
		return nil
	}
	return s.res.Release()
}

// UseSet keeps a graph's resources alive until this launch of it is finished,
// and sends its callbacks' and links' failures to this stream. In [Record], it makes them
// part of the new set.
func (op *Op) UseSet(s *Set) error {
	if op.capture != nil {
		return op.capture.include(s)
	}
	for _, l := range s.links {
		if err := op.UseLink(l); err != nil {
			return err
		}
	}
	for _, f := range s.callbacks {
		f.failures.Store(&op.q.failures)
	}
	return op.useResource(s.res)
}

func (c *Capture) include(s *Set) error {
	c.mu.Lock()
	c.set.callbacks, c.set.links = append(c.set.callbacks, s.callbacks...), append(c.set.links, s.links...)
	c.set.allocates, c.set.frees = append(c.set.allocates, s.allocates...), append(c.set.frees, s.frees...)
	c.mu.Unlock()
	return c.hold(s.res)
}

// Record returns what f uses through an operation that has no stream. The caller
// releases the set, even after an error.
func Record(d *Device, f func(*Op) error) (*Set, error) {
	op := &newQueue(d, 0).op
	op.capture = newCapture(d)
	return op.capture.set, f(op)
}

// Join returns one set that stands for several, which the caller knows to be alive.
func Join(d *Device, sets []*Set) *Set {
	if len(sets) == 1 {
		return sets[0].Retain()
	}
	all, _ := Record(d, func(op *Op) error {
		for _, s := range sets {
			_ = op.UseSet(s) // It fails only for one that is gone.
		}
		return nil
	})
	return all
}

// PrepareLaunch checks a launch and returns it as the driver takes it. Its
// arguments are a *cuda.Kernel and a *cuda.LaunchConfig. Package cuda sets it, so
// that package graph can call what users cannot.
var PrepareLaunch func(op *Op, kernel, config any, args []any) (*LaunchScratch, error)
