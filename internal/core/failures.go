package core

import (
	"errors"
	"fmt"
	"sync"
)

// failures holds what went wrong on a stream until somebody waits for it.
type failures struct {
	mu      sync.Mutex
	first   error // of a callback
	more    int
	spoiled error // a link broke under its work
}

func (f *failures) add(err error) {
	// Take the lock for a success too: it orders the callback before the wait
	// that follows, in a way that the race detector can see.
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err == nil:
	case f.first == nil:
		f.first = err
	default:
		f.more++
	}
}

func (f *failures) spoil(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.spoiled == nil {
		f.spoiled = err
	}
}

// peekSpoiled is for a wait for an event, which leaves the error to the stream. f may be nil.
func (f *failures) peekSpoiled() error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.spoiled
}

func (f *failures) take() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.first
	if f.more > 0 {
		err = fmt.Errorf("%w (and %d later callbacks failed)", err, f.more)
	}
	if f.spoiled != nil {
		err = errors.Join(f.spoiled, err)
	}
	f.first, f.more, f.spoiled = nil, 0, nil
	return err
}
