//go:build unix && !linux

package ffi

import "errors"

func dlpath(uintptr) (string, error) {
	return "", errors.New("on this system, name its folder in " + PathVariable)
}
