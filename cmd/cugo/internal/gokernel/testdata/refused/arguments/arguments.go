package arguments

//cugo:kernel
//cugo:instance unknownType[float33] // want 1: undefined … float33
func unknownType[T any](out []T) {}

//cugo:kernel
//cugo:instance unsatisfied[bool] // want 1: bool does not satisfy int | uint (bool missing in int | uint)
func unsatisfied[T int | uint](out []T) {}

//cugo:kernel
//cugo:block // want 1: "" is not the size of a block … //cugo:block 32 8
func blockEmpty(out []int) {}

//cugo:kernel
//cugo:block 0 // want 1: "0" is not the size of a block … //cugo:block 32 8
func blockZero(out []int) {}

//cugo:kernel
//cugo:block 64 32 // want 1: "64 32" is not the size of a block … //cugo:block 32 8
func blockLarge(out []int) {}

//cugo:kernel
//cugo:block many // want 1: "many" is not the size of a block … //cugo:block 32 8
func blockWord(out []int) {}

const fraction = 1.5

//cugo:kernel
//cugo:block fraction // want 1: "fraction" is not the size of a block
func blockFraction(out []int) {}
