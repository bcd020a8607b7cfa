package code

import "fmt"

//cugo:kernel
func makes(out []int, n int) {
	// want 11: make needs the heap unless its size is a constant … use an array
	s := make([]int, n)
	out[0] = s[out[1]]
}

//cugo:kernel
func appends(out []int) {
	// want 14: append may need the heap … fill an array or a slice
	out = append(out, 1)
	out[0] = len(out)
}

//cugo:kernel
func concatenates(out []int) {
	s := "ab"[:out[0]]
	// want 17: joining strings that are not constants needs the heap … use an array of bytes
	out[0] = len(s + s)
}

//cugo:kernel
func convertsBytes(out []byte) {
	// want 13: converting []byte to string needs the heap … index the string
	s := string(out)
	out[0] = 1
	out[1] = s[0]
}

//cugo:kernel
func convertsRune(out []rune) {
	// want 26: converting rune to string needs the heap … index the string
	out[0] = rune(len(string(out[1])))
}

//cugo:kernel
func makesMap(out []int) {
	// want 18: a kernel cannot use a map … use a slice or an array
	m := map[int]int{}
	m[out[0]] = 1
	out[1] = m[out[2]]
}

var lookup = map[int]int{1: 2}

//cugo:kernel
func readsMap(out []int) {
	// want 11: a kernel cannot use a map … use a slice
	out[0] = lookup[out[1]]
}

type node struct {
	value int
	next  *node
}

//cugo:kernel
func buildsList(out []int) {
	var list *node
	for _, v := range out {
		// want 15: kept after its iteration … declare it before the loop
		list = &node{v, list}
	}
	out[0] = list.next.value
}

//cugo:kernel
func keepsPrevious(out []int) {
	previous := new(int)
	for i := range out {
		// want 3: kept after its iteration … declare it before the loop
		current := out[i]
		out[i] = *previous
		previous = &current
	}
}

//cugo:kernel
func keepsInArray(out []int) {
	var all [4]*int
	for i := range out {
		// want 3: kept after its iteration … declare it before the loop
		v := out[i]
		all[i&3] = &v
	}
	out[0] = *all[0] + *all[1]
}

//cugo:kernel
func keepsSlice(out []int) {
	var first []int
	for i := range out {
		// want 3: kept after its iteration … declare it before the loop
		pair := [2]int{i, out[i]}
		if first == nil {
			first = pair[:]
		}
	}
	out[0] = first[1]
}

//cugo:kernel
func keepsLoopVariable(out []int) {
	var first *int
	// want 6: kept after its iteration … declare it before the loop
	for i := 0; i < len(out); i++ {
		if first == nil {
			first = &i
		}
	}
	out[0] = *first
}

//cugo:kernel
func prints(out []int) {
	// want 13: fmt.Println needs the heap and the operating system … print with gpu.Printf
	fmt.Println(out[0])
}
