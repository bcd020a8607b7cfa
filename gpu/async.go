package gpu

// CopyAsync starts to copy *src, in a buffer, to *dst, in shared memory, and returns at once.
// T must have 4, 8 or 16 bytes, and it panics unless both addresses are multiples of that. To copy
// several elements of a slice, convert it to a pointer to an array:
//
//	gpu.CopyAsync((*[4]float32)(tile[4*t:]), (*[4]float32)(x[i:]))
//
// Until [CommitCopies] and [WaitCopies] have passed the copy, *dst is arbitrary and neither place
// may be written. These three functions need compute capability 8.0.
func CopyAsync[T any](dst, src *T) {
	RequireCapability(8, 0)
	if !movesWhole[T]() {
		refuse("CopyAsync copies 4, 8 or 16 bytes")
	}
	mustBeAligned(dst)
	mustBeAligned(src)
	cache := "ca"
	if sizeOf[T]() == 16 {
		cache = "cg" // Only this size may bypass the first-level cache.
	}
	Asm[none]("cp.async."+cache+"$0:shared$1:global [$0:at], [$1:from], $2:const;", dst, src, sizeOf[T]())
}

// CommitCopies makes a group of the copies that the thread has started since its last group.
// The group may be empty.
func CommitCopies() {
	RequireCapability(8, 0)
	Asm[none]("cp.async.commit_group;")
}

// WaitCopies waits for all of the thread's groups of copies but the newest pending ones, whose
// number must be a constant. Other threads see the copied data after a [SyncThreads] that follows.
func WaitCopies(pending int) {
	RequireCapability(8, 0)
	if pending < 0 {
		refuse("WaitCopies takes a constant that is not negative")
	}
	Asm[none]("cp.async.wait_group $0:const;", pending)
}
