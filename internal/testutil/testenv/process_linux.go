package testenv

import (
	"fmt"
	"syscall"
	"testing"
	"unsafe"
)

// SignalHandlers describes the handlers and flags of the signals that ask a process to end.
func SignalHandlers() (text string) {
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGXFSZ} {
		var action struct{ handler, flags, restorer, mask uint64 }
		_, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig), 0, uintptr(unsafe.Pointer(&action)), unsafe.Sizeof(action.mask), 0, 0)
		text += fmt.Sprintf("%v: handler %#x, flags %#x, errno %d\n", sig, action.handler, action.flags, errno)
	}
	return text
}

// LimitFileSize makes writes fail past a size, as on a full disk, until restore is called.
func LimitFileSize(t testing.TB, size uint64) (restore func()) {
	var before syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: before.Max}); err != nil {
		t.Fatal(err)
	}
	return func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before) }
}
