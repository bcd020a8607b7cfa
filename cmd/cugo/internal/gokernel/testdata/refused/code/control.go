package code

func helper(out []int) { out[0] = 1 }

//cugo:kernel
func starts(out []int) {
	// want 2: a kernel cannot start a goroutine … call the function
	go helper(out)
}

//cugo:kernel
func sends(out []int) {
	// want 11: a kernel cannot use a channel … threads pass values through gpu.Shared memory
	c := make(chan int, 1)
	c <- out[0]
}

//cugo:kernel
func selects(out []int) {
	var c chan int
	// want 2: a kernel cannot use a channel … threads pass values through gpu.Shared memory
	select {
	case out[0] = <-c:
	default:
	}
}

//cugo:kernel
func defers(out []int) {
	// want 2: a kernel cannot defer … make the call before each return
	defer helper(out)
}

//cugo:kernel
func recovers(out []int) {
	// want 12: a kernel cannot recover … a panic ends its thread
	if recover() != nil {
		out[0] = 1
	}
}

func factorial(n int) int {
	if n < 2 {
		return 1
	}
	// want 22: factorial calls itself … write a loop … in factorial, at … in recurses, at
	return n * factorial(n-1)
}

//cugo:kernel
func recurses(out []int) { out[0] = factorial(out[1]) }

func even(n int) bool { return n == 0 || odd(n-1) }

// want 45: even calls itself … write a loop … in odd, at … in even, at … in recursesMutually, at
func odd(n int) bool { return n != 0 && even(n-1) }

//cugo:kernel
func recursesMutually(out []bool, n int) { out[0] = even(n) }

//cugo:kernel
func recursesInClosure(out []int) {
	var sum func(int) int
	sum = func(n int) int {
		if n == 0 {
			return 0
		}
		// want 17: recursesInClosure.func1 calls itself … write a loop … in recursesInClosure.func1, at … in recursesInClosure, at
		return n + sum(n-1)
	}
	out[0] = sum(out[1])
}

func double(v int) int { return 2 * v }
func negate(v int) int { return -v }

//cugo:kernel
func choosesFunction(out []int) {
	f := double
	if out[0] > 0 {
		f = negate
	}
	// want 12: which function this calls is not known until the kernel runs … call each one by its name
	out[1] = f(out[2])
}

//cugo:kernel
func indexesFunctions(out []int) {
	all := [...]func(int) int{double, negate}
	// want 22: which function this calls is not known until the kernel runs … call each one by its name
	out[1] = all[out[0]](out[2])
}

type shape interface{ area() int }

type (
	square int
	circle int
)

func (s square) area() int { return int(s * s) }
func (c circle) area() int { return int(3 * c * c) }

//cugo:kernel
func choosesType(out []int) {
	var s shape = square(out[1])
	if out[0] > 0 {
		s = circle(out[1])
	}
	// want 17: the type in this interface is not known until the kernel runs: use a type parameter, or a struct with a field that says which kind it is
	out[2] = s.area()
}
