package gpu

// SetCondition sets the value that a graph's conditional node tests, from a kernel in the same
// graph. The handle is a graph.ConditionalHandle. An if or while node runs its body for any value
// but 0, and a switch node runs the body of that number. Call it from one thread.
func SetCondition[Handle ~uint64](handle Handle, value uint32) { setConditional(uint64(handle), value) }

// LaunchDependents lets the next kernel start before this one ends, if that kernel's launch is
// programmatic. It may start once every block of this kernel has made the call or has ended.
// It needs compute capability 9.0.
func LaunchDependents() {
	RequireCapability(9, 0)
	Asm[none]("griddepcontrol.launch_dependents;")
}

// WaitForDependencies waits until the kernels that a programmatic launch may overlap have ended,
// and their writes can be seen. Call it before touching any memory that they use. In any other
// launch it does nothing. It needs compute capability 9.0.
func WaitForDependencies() {
	RequireCapability(9, 0)
	Asm[none]("griddepcontrol.wait;")
}
