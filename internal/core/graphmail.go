package core

import (
	"slices"
	"sync"

	"github.com/cugo/cugo/internal/compiler/abi"
)

// A GraphMailbox lets the nodes of a graph report panics in one place, however many captures
// and calls have added them, so that a launch has one to watch. The zero value is ready to use.
// It holds no reference: the mailbox lives for as long as a set has it.
type GraphMailbox struct {
	mu  sync.Mutex
	res *Resource
	box *mailbox
}

// Renew gives later nodes another mailbox. It is for a graph whose nodes have been copied.
// Launches that share a mailbox take turns, which they should only if they share a node.
func (g *GraphMailbox) Renew() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.res, g.box = nil, nil
}

// retain returns the mailbox, and a reference to the resource that keeps it.
func (g *GraphMailbox) retain(d *Device) (*mailbox, *Resource, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.res != nil && g.res.retain() {
		return g.box, g.res, nil
	}
	if err := d.lockMail(1); err != nil {
		return nil, nil, err
	}
	defer mail.Unlock()
	b := d.takeGraphMailbox()
	g.box, g.res = b, (&Resource{What: "mailbox", Dev: d, Free: b.leaveGraphs}).start()
	return g.box, g.res, nil
}

func (d *Device) takeGraphMailbox() *mailbox {
	if d.office.ofGraphs == nil {
		d.office.ofGraphs = map[*mailbox]struct{}{}
	}
	b := d.takeMailbox()
	d.office.ofGraphs[b] = struct{}{}
	return b
}

// leaveGraphs drops the graphs' reference.
func (b *mailbox) leaveGraphs() error {
	mail.Lock()
	defer mail.Unlock()
	delete(b.dev.office.ofGraphs, b)
	b.collectStray()
	b.release()
	return nil
}

// ReportTo says, in [Record], which mailbox a kernel is to use. Without it, it has its own.
func (op *Op) ReportTo(g *GraphMailbox) { op.capture.target.Mailbox = g }

// graphReporter is [Op.Reporter] for a node.
func (op *Op) graphReporter(kernel *Explainer) (r abi.Reporter, err error) {
	d := op.q.dev
	var b *mailbox
	if op.capture != nil {
		if b, err = op.capture.mailbox(d); err != nil {
			return r, err
		}
	}
	if err := d.lockMail(1); err != nil {
		return r, err
	}
	defer mail.Unlock()
	if b == nil { // Nothing tells when other code's graph is gone, so its mailbox stays.
		if d.office.foreign == nil {
			d.office.foreign = d.takeGraphMailbox()
		}
		b = d.office.foreign
	}
	return b.reporter(kernel, 0), nil
}

// mailbox returns the one for the capture's kernels, which its set then holds.
func (c *Capture) mailbox(d *Device) (*mailbox, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.box != nil {
		return c.box, nil
	}
	shared := c.target.Mailbox
	if shared == nil {
		shared = new(GraphMailbox)
	}
	b, res, err := shared.retain(d)
	if err != nil {
		return nil, err
	}
	c.box, c.set.res.children = b, append(c.set.res.children, res)
	c.set.addMailboxes(b)
	return b, nil
}

func (s *Set) addMailboxes(boxes ...*mailbox) {
	for _, b := range boxes {
		if !slices.Contains(s.mailboxes, b) {
			s.mailboxes = append(s.mailboxes, b)
		}
	}
}
