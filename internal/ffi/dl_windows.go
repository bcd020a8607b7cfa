package ffi

import (
	"path/filepath"
	"syscall"
	"unsafe"
)

var (
	kernel32          = syscall.NewLazyDLL("kernel32.dll")
	loadLibraryEx     = kernel32.NewProc("LoadLibraryExW")
	getModuleFileName = kernel32.NewProc("GetModuleFileNameW")
)

func dlopen(path string) (uintptr, error) {
	// LOAD_WITH_ALTERED_SEARCH_PATH finds a library's dependencies beside it.
	const alteredSearchPath = 0x8
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	var flags uintptr
	if filepath.IsAbs(path) {
		flags = alteredSearchPath
	}
	handle, _, err := loadLibraryEx.Call(uintptr(unsafe.Pointer(name)), 0, flags)
	if handle == 0 {
		return 0, err
	}
	return handle, nil
}

// dlsym returns 0 for a missing symbol.
func dlsym(handle uintptr, name string) uintptr {
	addr, _ := syscall.GetProcAddress(syscall.Handle(handle), name)
	return addr
}

func dlclose(handle uintptr) { _ = syscall.FreeLibrary(syscall.Handle(handle)) }

// dlpath returns the path from which the loader took a library.
func dlpath(handle uintptr) (string, error) {
	buf := make([]uint16, syscall.MAX_LONG_PATH)
	n, _, err := getModuleFileName.Call(handle, uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)))
	if n == 0 {
		return "", err
	}
	return syscall.UTF16ToString(buf[:n]), nil
}
