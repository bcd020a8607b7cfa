package code

import "unsafe"

// want 18: the parameter s cannot be passed … pass a slice of numbers
//
//cugo:kernel
func takesString(s string) {}

// want 15: the parameter m cannot be passed … pass slices
//
//cugo:kernel
func takesMap(m map[int]int) {}

// want 20: the parameter f cannot be passed … make it a type parameter with a method
//
//cugo:kernel
func takesFunction(f func()) {}

// want 21: the parameter v cannot be passed … make it a type parameter with a method
//
//cugo:kernel
func takesInterface(v any) {}

// want 18: the parameter p cannot be passed … pass a slice of numbers
//
//cugo:kernel
func takesUnsafe(p unsafe.Pointer) {}

// want 18: the parameter rows cannot be passed … put all the data into one slice
//
//cugo:kernel
func takesNested(rows [][]int) {}

// want 16: the parameter n cannot be passed … put all the data into one slice
//
//cugo:kernel
func takesList(n *node) {}

// want 17: the parameter v cannot be passed … pass a slice of numbers
//
//cugo:kernel
func takesField(v struct{ Inner struct{ Name string } }) {}

// want 6: the instance twice[int] is listed twice
//
//cugo:kernel
//cugo:instance twice[int]
//cugo:instance twice[int]
func twice[T any](out []T) {}
