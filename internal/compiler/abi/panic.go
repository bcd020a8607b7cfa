package abi

import (
	"strconv"
	"strings"
)

// A Reporter is the last parameter of a kernel that can panic.
type Reporter struct {
	Record uint64 // the address of a [Record] that the device can reach
	Ticket uint64 // any number, which the kernel copies to the record
}

// A Record is where a thread says that it has panicked, before it exits.
//
// The thread changes State from Empty to Claimed atomically, fills in the rest, and then sets
// State to Full with a fence of the whole system between. A thread that finds another state
// just exits, so the record keeps the first panic until the host empties it.
type Record struct {
	State  uint32
	Site   uint32 // an index into [Manifest.Sites]
	Ticket uint64
	X, Y   uint64 // the numbers for the site's message
	Block  [3]uint32
	Thread [3]uint32
}

// The states of a [Record].
const (
	Empty = iota
	Claimed
	Full
)

// A Site is a place where a kernel can panic.
type Site struct {
	// Text is the message. Where Numbers is set, "{x}" and "{y}" stand for a record's numbers.
	Text    string
	Numbers bool `json:",omitempty"`
	// Negative replaces Text if X is signed and below 0, as in Go's own messages.
	Negative string `json:",omitempty"`
	Unsigned bool   `json:",omitempty"` // X is.
	// Stack starts at the site and ends in the kernel.
	Stack []Frame
}

// A Frame is a place in a function.
type Frame struct {
	Func, File string
	Line       int
}

// Message returns what Go would say of the panic, such as
// "runtime error: index out of range [5] with length 3".
func (s *Site) Message(x, y uint64) string {
	if !s.Numbers {
		return s.Text
	}
	text, first := s.Text, strconv.FormatUint(x, 10)
	if !s.Unsigned && int64(x) < 0 {
		first = strconv.FormatInt(int64(x), 10)
		if s.Negative != "" {
			text = s.Negative
		}
	}
	return strings.NewReplacer("{x}", first, "{y}", strconv.FormatInt(int64(y), 10)).Replace(text)
}
