package ffi

import (
	"errors"
	"path/filepath"
	"unsafe"

	"github.com/ebitengine/purego"
)

// dlpath returns the path from which the loader took a library.
func dlpath(handle uintptr) (string, error) {
	const requestLinkMap = 2 // RTLD_DI_LINKMAP
	var link *struct {
		base uintptr
		name *byte
	}
	if dlinfo := dlsym(purego.RTLD_DEFAULT, "dlinfo"); dlinfo != 0 {
		purego.SyscallN(dlinfo, handle, requestLinkMap, uintptr(unsafe.Pointer(&link)))
	}
	if link == nil {
		return "", errors.New("the loader does not say where it is")
	}
	return filepath.Abs(GoString(link.name))
}
