package corpus

// Each of these functions is the smallest on which the compiler once failed.

// shiftInDeadCode has a count whose range is empty.
func shiftInDeadCode(a, b int32) int32 {
	if n := a & 31; n < b&7-20 {
		return b << n
	}
	return 0
}

// limitFromEarlierLoop has two loops that are unrolled together.
func limitFromEarlierLoop(out *row, n int) {
	k := 0
	for ; k < n; k += 3 {
		out[62]++
	}
	for i := range k {
		out[63] += i
	}
}

// closureInTangledLoop calls a closure from a closure, in a loop that has two ways in.
func closureInTangledLoop(n int, odd bool) (sum int) {
	add := func() { sum += n }
	func() {
		if odd {
			goto second
		}
	first:
		n--
	second:
		if add(); n > 0 {
			goto first
		}
	}()
	return sum
}

//cugo:kernel
func findings(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	r.put(int(shiftInDeadCode(int32(a), int32(b))))
	r.put(closureInTangledLoop(a&7, b&1 == 0))
	limitFromEarlierLoop(r.row, a%50)
}

// rowOfParameter has an address in a parameter that is hoisted under the loop's test.
//
//cugo:kernel
func rowOfParameter(out, index []int, table [20][8]int, n int) {
	sum := 0
	for k := range n {
		sum += table[index[0]][k&7]
	}
	out[0] = sum
}
