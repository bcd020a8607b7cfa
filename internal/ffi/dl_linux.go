package ffi

import (
	"errors"
	"path/filepath"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A linkMap is the start of the loader's record of a library.
type linkMap struct {
	base uintptr // what is added to the addresses in its file
	name *byte
}

func linkMapOf(handle uintptr) (*linkMap, error) {
	const requestLinkMap = 2 // RTLD_DI_LINKMAP
	var link *linkMap
	if dlinfo := dlsym(purego.RTLD_DEFAULT, "dlinfo"); dlinfo != 0 {
		purego.SyscallN(dlinfo, handle, requestLinkMap, uintptr(unsafe.Pointer(&link)))
	}
	if link == nil {
		return nil, errors.New("the loader does not say where it is")
	}
	return link, nil
}

// dlpath returns the path from which the loader took a library.
func dlpath(handle uintptr) (string, error) {
	link, err := linkMapOf(handle)
	if err != nil {
		return "", err
	}
	return filepath.Abs(GoString(link.name))
}
