package ffi

// ThreadID identifies the calling thread. It is the address of the thread's control block, which
// the x86-64 ABI keeps at fs:0, as pthread_self would return it. A system call for the thread's
// number would take a tenth of a captured launch.
func ThreadID() uintptr
