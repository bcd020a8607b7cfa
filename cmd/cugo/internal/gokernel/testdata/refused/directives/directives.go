package directives

//cugo:kernal // want 1: there is no directive //cugo:kernal: there are kernel, elementwise, instance, block, nocheck and nofuse
func misspelt(out []int) {}

// want 1: a directive is in lower case and has no space … write //cugo:kernel
// cugo:kernel
func spaced(out []int) {}

//cugo:kernel // want 1: //cugo:kernel must be directly above a function, with no blank line between
var notFunction int

//cugo:kernel now // want 1: //cugo:kernel takes nothing after it
func hasArgument(out []int) {}

//cugo:block 32 // want 1: //cugo:block is for kernels: mark blockWithoutKernel with //cugo:kernel too
func blockWithoutKernel(out []int) {}

//cugo:nofuse // want 1: //cugo:nofuse is for kernels: mark nofuseWithoutKernel with //cugo:kernel too
func nofuseWithoutKernel(out []int) {}

// want 6: notGeneric has no type parameters, so //cugo:instance does not apply
//
//cugo:kernel
//cugo:instance notGeneric[int]
func notGeneric(out []int) {}

//cugo:kernel
//cugo:instance unsatisfied[int] // want 1: write an instance as otherName[float32], or with the name of its method as Name=otherName[float32]
func otherName[T any](out []T) {}

type square int

// want 6: a kernel cannot return anything … store the result in a slice
//
//cugo:kernel
func returns(out []int) int { return out[0] }

// want 17: a method cannot be a kernel … write a function that takes the
//
//cugo:kernel
func (s square) method(out []int) {}

// want 6: the generic kernel noInstance needs a line for each of its instances, as in //cugo:instance noInstance[float32]
//
//cugo:kernel
func noInstance[T any](out []T) {}
