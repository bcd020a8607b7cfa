package ffi

import (
	"strings"
	"sync"
)

// GraphCalls is held for reading during each call of the driver that makes, changes or destroys a graph. CUPTI 13.0
// crashes in such a call if it is being switched meanwhile. A reader can wait for the device, so take it only by TryLock.
var GraphCalls sync.RWMutex

func isGraphCall(name string) bool {
	if name == "cuGraphLaunch" || name == "cuGraphUpload" { // They wait for as long as a stream's queue is full.
		return false
	}
	return strings.HasPrefix(name, "cuGraph") || strings.HasPrefix(name, "cuStream") && strings.Contains(name, "Capture")
}
