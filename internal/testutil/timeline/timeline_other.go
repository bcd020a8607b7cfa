//go:build !linux && !darwin

package timeline

import "errors"

// New fails, because this system has no file descriptors.
func New(bool) (Timeline, uintptr, error) { return nil, 0, errors.ErrUnsupported }
