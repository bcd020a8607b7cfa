// Package gokernel compiles the functions of a Go package that are marked //cugo:kernel to PTX.
package gokernel

import (
	"go/types"

	"github.com/cugo/cugo/internal/compiler/abi"
)

// A Package is a compiled Go package.
type Package struct {
	Types   *types.Package
	Kernels []Kernel // in the order of the source
	PTX     []byte   // with an abi.Manifest
	// Sources has the text of each file outside the standard library and package gpu that
	// the kernels were compiled from, by its absolute path.
	Sources map[string]string
}

// A Kernel is a marked function, or one instance of a generic one.
type Kernel struct {
	abi.Kernel
	Func      *types.Func
	TypeArgs  []types.Type     // of an instance
	Signature *types.Signature // with the type arguments filled in
	Method    string           // the name that a //cugo:instance directive asks for, or ""
	Doc       []string         // the lines of its comment, without directives
	File      string           // its absolute path
}

// Options say what to compile.
type Options struct {
	Dir    string   // the package's folder
	Ignore string   // a file of the package that is not to be read, since it is being generated
	Skip   []string // kernels that are to be left out
}

// Compile compiles a package's kernels. The error lists all that is refused, each as
// file:line:column.
func Compile(o Options) (*Package, error) { panic("not written yet") }
