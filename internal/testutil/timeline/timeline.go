// Package timeline gives tests the other end of a timeline semaphore that CUDA imports.
package timeline

// A Timeline starts at 0.
type Timeline interface {
	Signal(value uint64) error
	Value() (uint64, error)
	Close() error
}
