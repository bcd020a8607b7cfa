package ffi

import (
	"bytes"
	"strconv"
	"unsafe"
)

// CString returns a NUL-terminated copy of s.
func CString(s string) *byte {
	b := make([]byte, len(s)+1)
	copy(b, s)
	return &b[0]
}

// CStrings returns a C array of NUL-terminated copies of list, or nil if it is
// empty.
func CStrings(list []string) **byte {
	if len(list) == 0 {
		return nil
	}
	array := make([]*byte, len(list))
	for i, s := range list {
		array[i] = CString(s)
	}
	return &array[0]
}

// GoString copies the NUL-terminated string at p.
func GoString(p *byte) string {
	return string(cBytes(p))
}

// StaticString returns the NUL-terminated string at addr without copying it.
// The bytes must never change, as holds for a loaded library's constants.
func StaticString(addr uintptr) string {
	b := cBytes((*byte)(Pointer(addr)))
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func cBytes(p *byte) []byte {
	if p == nil {
		return nil
	}
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return unsafe.Slice(p, n)
}

// Text returns what precedes the first NUL in a buffer that C has filled.
func Text(buf []byte) string {
	text, _, _ := bytes.Cut(buf, []byte{0})
	return string(text)
}

// EnumString returns name, or typ(value) for a value that has no name.
func EnumString(name, typ string, value int64) string {
	if name != "" {
		return name
	}
	return typ + "(" + strconv.FormatInt(value, 10) + ")"
}
