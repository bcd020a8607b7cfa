package gpu

import "fmt"

// The compiler knows the functions of this file by name, and ignores their bodies.
// The rest of the package is ordinary Go on top of them.

// onlyOnDevice panics on the host. The test keeps linters from taking the callers' code for dead.
func onlyOnDevice[T any]() (zero T) {
	if !OnDevice() {
		panic("gpu: this function works only in a kernel that runs on a device: launch the kernel through the method that cugo gen wrote")
	}
	return zero
}

// OnDevice reports whether the code has been compiled as part of a kernel. The compiler drops
// the branch that is not taken, so that branch may use all of Go.
func OnDevice() bool { return false }

// Shared returns memory that the threads of a block share. There is one T for each block and
// each place in the source that calls Shared. It starts with arbitrary contents, and T may
// hold no pointers or slices. A kernel can have 48 KiB in this way; see [DynamicShared] for more.
func Shared[T any]() *T { return onlyOnDevice[*T]() }

// DynamicShared returns the shared memory whose size is the launch's SharedBytes, with as many
// elements as fit. Every call returns the same memory. It starts with arbitrary contents.
func DynamicShared[T any]() []T { return onlyOnDevice[[]T]() }

// Asm runs PTX instructions, whose text must be a constant. It is the way to anything that
// this package lacks.
//
// The text refers to values as $0, $1 and so on. The parts of the result come first and those
// of the operands follow, with one number for each field of a struct and each element of an
// array. Use struct{} for no result. A bool is a predicate, a number of up to 32 bits has a
// register of 32, and an integer constant is written as it is. $$ is a dollar sign.
//
// A pointer is a generic address, and the kernel counts as writing to what it points to.
// These forms say more:
//
//	$1:space   .global, .shared or nothing, according to where the pointer leads
//	$1:global  .global, and the kernel is refused if it may lead elsewhere; likewise $1:shared
//	$1:at      the address within that space
//	$1:from    the same, for memory that is only read
//	$1:const   an integer that must be a constant
//
// The instructions stay in order with the thread's loads and stores. They may write to the
// result before they have read all of the operands.
func Asm[Result any](text string, operands ...any) Result { return onlyOnDevice[Result]() }

// PureAsm is [Asm] for instructions whose result depends on nothing but the operands' values.
// The compiler may move, merge or remove them.
func PureAsm[Result any](text string, operands ...any) Result { return onlyOnDevice[Result]() }

// RequireCapability says that the code around it needs a GPU of at least this compute
// capability, which must be constant. All the kernels of the package then need it.
// Without any such call, kernels that use inline PTX need 7.5, and that includes most of this
// package. Those that use only indices and shared memory need 6.0.
func RequireCapability(major, minor int) {}

// Printf prints from a kernel, to the program's standard output. The text appears when the
// host next waits for the kernel. The format must be constant, and may have the verbs
// %v %d %x %X %o %c %e %E %f %g %G %t and %s, with flags, width and precision. Without a
// precision, %v and %g print enough digits to tell the number from any other, which can be
// more than package fmt prints.
func Printf(format string, args ...any) { fmt.Printf(format, args...) }

// register returns one of PTX's special registers.
func register(name string) int { return onlyOnDevice[int]() }

// loadWhole and storeWhole move a T of 4, 8 or 16 bytes in one instruction. In a kernel they
// panic if p is not a multiple of that size.
func loadWhole[T any](p *T) T         { return *p }
func storeWhole[T any](p *T, value T) { *p = value }

// checkIndex panics as an index into a slice of that length would.
func checkIndex(i, length int) { _ = make([]struct{}, length)[i] }

// setConditional calls the device runtime's cudaGraphSetConditional.
func setConditional(handle uint64, value uint32) { onlyOnDevice[struct{}]() }

// refuse stops the generation of a kernel that can reach it, with a constant message.
func refuse(message string) { panic("gpu: " + message) }
