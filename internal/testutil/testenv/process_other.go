//go:build !linux

package testenv

import "testing"

// SignalHandlers has something to tell only on Linux.
func SignalHandlers() string { return "" }

// LimitFileSize skips the test.
func LimitFileSize(t testing.TB, _ uint64) (restore func()) {
	t.Skip("needs Linux, to limit the size of files")
	return nil
}
