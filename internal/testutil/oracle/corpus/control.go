package corpus

import "iter"

//cugo:kernel
func assignments(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	{
		a := a + 1
		if a := a * 2; a > b {
			r.put(a)
		} else {
			r.put(-a)
		}
		r.put(a)
	}
	a, b = b, a
	r.put(a, b)

	x, y, z := a, b, 1
	for range b & 7 {
		x, y, z = y, z, x
	}
	r.put(x, y, z)

	previous, current := 0, a
	for current&3 != 0 {
		previous, current = current, current+1
	}
	r.put(previous, current)

	// The operands of the indices are evaluated before any assignment.
	s, i := []int{10, 20, 30, 40}, a&1
	i, s[i] = i+2, b
	s[i], s[b&3] = s[b&3], s[i]
	s[0], s[0] = s[1], s[2]
	r.put(i, digestOf(s))

	a += b
	a <<= 3
	a &^= 0x50
	a %= 1000
	a--
	r.put(a)
}

//cugo:kernel
func switches(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	var d digest
	next := func() int { a++; d.add(a); return a & 7 }
	switch next() {
	case 0, 2:
		d.add(100)
		fallthrough
	case 1:
		d.add(101)
	default:
		d.add(102)
		fallthrough
	case next(), b & 7:
		if b < 0 {
			break
		}
		d.add(103)
	case next():
	}
	switch c := a ^ b; {
	case c < 0:
		d.add(1)
	case c == 0:
		d.add(2)
	}
	switch (point{a & 1, b & 1}) {
	case point{0, 1}:
		d.add(3)
	case point{1, 1}:
		d.add(4)
	}
	r.put(a, int(d))
}

//cugo:kernel
func jumps(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	var d digest
rows:
	for i := range 6 {
		for j := 0; ; j++ {
			switch {
			case j > i:
				continue rows
			case i*j == a&15:
				continue
			case i+j == b&15:
				break rows
			}
			d.add(10*i + j)
		}
	}
	r.put(int(d))

	n := a & 15
again:
	if d.add(n); n > 0 {
		n -= 3
		goto again
	}
	r.put(int(d), twoEntries(a&7, b&1 == 0))
}

// twoEntries has a loop that can be entered at two places.
func twoEntries(n int, odd bool) (sum int) {
	if odd {
		goto second
	}
first:
	sum = sum*3 + n
	n--
second:
	sum ^= 5
	if n > 0 {
		goto first
	}
	return sum
}

//cugo:kernel
func ranges(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	var d digest
	n := a % 7
	for i := range n {
		d.add(i)
		i, n = i+2, n+1 // Neither changes the iterations.
		d.add(i + n)
	}
	last := -1
	for last = range b % 5 {
	}
	for i := range uint8(a) / 16 {
		d.add(int(i - 1))
	}
	for i := int8(a) | 120; i > 0; i++ {
		d.add(int(i))
	}
	r.put(int(d), last)

	// A range over an array has a copy of it, and one over a pointer or a slice does not.
	array := [4]int{a, b, 3, 4}
	for i, v := range array {
		array[(i+1)%4] += v
	}
	for i, v := range &array {
		array[(i+1)%4] ^= v
	}
	s := array[:a&3]
	for i, v := range s {
		s = array[:]
		s[i+1] -= v
	}
	var none *[3]int
	for i := range none {
		array[i]++
	}
	r.put(array[:]...)
}

//cugo:kernel
func loopVariables(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	var d digest
	for i := 0; i < 9; i++ {
		skip := func() { i += b & 1 }
		skip()
		var fresh [3]int
		fresh[(a&3+i)%3] += i + 1
		p := &i
		d.add(*p + digestOf(fresh[:]))
	}
	for i := range a & 7 {
		var count int
		bump := func() { count += i }
		bump()
		bump()
		d.add(count)
	}
	r.put(int(d))
}

func upTo(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

func numbered[T any](seq iter.Seq[T]) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		n := 0
		for v := range seq {
			if n++; !yield(n, v) {
				return
			}
		}
	}
}

func factors(product int) (x, y int, ok bool) {
	for x := range upTo(6) {
		for y := range upTo(x) {
			if x*y == product {
				return x, y, true
			}
		}
	}
	return -1, -1, false
}

//cugo:kernel
func iterators(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	var d digest
outer:
	for i := range upTo(a & 7) {
		for n, j := range numbered(upTo(5)) {
			switch (i + j + b) & 15 {
			case 0:
				continue
			case 3:
				continue outer
			case 7:
				break outer
			case 9:
				goto done
			}
			if d.add(n * j); j > i {
				break
			}
		}
		d.add(-1)
	}
	d.add(-2)
done:
	x, y, ok := factors(b & 15)
	r.put(int(d), x, y)
	r.flags(ok)
}
