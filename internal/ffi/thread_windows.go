package ffi

var getCurrentThreadID = kernel32.NewProc("GetCurrentThreadId")

// ThreadID identifies the calling thread.
func ThreadID() uintptr {
	id, _, _ := getCurrentThreadID.Call()
	return id
}
