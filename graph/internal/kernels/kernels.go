// Package kernels has the kernels that package graph adds to graphs itself.
//
// That package writes their nodes' parameters by hand, so they must not be able to panic.
// Stored snapshots have their names, so those must not change.
package kernels

import (
	_ "embed"
	"unsafe"

	"github.com/cugo/cugo/gpu"
)

//go:generate go tool cugo gen --images-only .

// PTX is the kernels, compiled.
//
//go:embed kernels.ptx
var PTX string

// set_condition sets a condition from a value of 1 or 4 bytes.
//
//cugo:kernel
//cugo:nocheck
func set_condition(handle uint64, value *uint8, size int) { //nolint:revive // The name is stored.
	if size == 1 {
		gpu.SetCondition(handle, uint32(*value))
	} else {
		gpu.SetCondition(handle, *(*uint32)(unsafe.Pointer(value)))
	}
}

// empty_launch stands for a kernel whose grid is empty. A node must have a grid, and must stay
// a kernel node so that it can be given work later.
//
//cugo:kernel
func empty_launch() {} //nolint:revive // The name is stored.

// Package graph finds the kernels by their names.
var _, _ = set_condition, empty_launch
