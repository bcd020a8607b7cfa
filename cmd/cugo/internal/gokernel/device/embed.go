// Package device has what compiled kernels call without saying so: the operations that Go's
// runtime does on a CPU, and functions that stand in for some of the standard library's.
//
// It is never called on the host. The compiler reads its source, and inlines it like any other
// code. A function with the directive //cugo:replaces is used in place of the one that it names.
package device

import "embed"

// Source is the package's own code.
//
//go:embed *.go
var Source embed.FS

// Imports has the packages that the code imports, apart from unsafe.
var Imports = []string{"math"}
