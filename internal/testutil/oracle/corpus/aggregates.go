package corpus

import "unsafe"

type point struct{ X, Y int }

// A padded has gaps between its fields, which a comparison must ignore.
type padded struct {
	Tag    uint8
	Weight float64
	Code   int16
	_      int32
	Empty  struct{}
	At     [2]point
}

//cugo:kernel
func structs(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	p := padded{Tag: uint8(a), Weight: float64(b), At: [2]point{1: {a, b}}}
	q := p
	q.At[b&1].Y++
	q.Code = int16(b)
	r.put(int(p.Tag), int(p.Code), p.At[0].Y, p.At[1].Y, q.At[0].Y, q.At[1].Y)
	q.At = p.At
	r.flags(p == q, p != q, p.At == q.At, p == padded{}, p.Empty == q.Empty)
	p.Weight /= p.Weight // NaN, from 0
	q = p
	r.flags(p == q)

	v := point{a, b}
	v = point{v.Y, v.X}
	w := struct{ X, Y int }(v)
	r.put(w.X, w.Y, int(unsafe.Sizeof(p)), int(unsafe.Offsetof(p.At)))

	list := [3]padded{p, 2: q}
	list[a&1], list[2] = list[2], list[a&1]
	list[b&1].At[a&1] = v
	r.put(list[0].At[0].X, list[1].At[1].Y, int(list[2].Tag))
}

func bumped(values [4]int, i int) [4]int {
	values[i]++
	return values
}

//cugo:kernel
func arrays(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	small := [...]int{a, b, 3: 7}
	other := small
	other[a&3] = b
	r.put(digestOf(small[:]), digestOf(other[:]), bumped(small, b&3)[a&3], small[b&3])
	r.flags(small == other, bumped(small, 0) != small, [0]int{} == [0]int{})
	small = [4]int{small[3], small[2], small[1], small[0]}
	r.put(small[:]...)

	var large [300]uint16
	for i := range large {
		large[i] = uint16(a*i + b)
	}
	saved := large
	large[uint(a)%300] = uint16(b)
	r.flags(saved == large)
	large, saved = saved, large
	r.put(digestOf(large[:]), digestOf(saved[:]))
	large = [300]uint16{299: 1}
	r.put(digestOf(large[:]))

	var grid [3][5]int8
	grid[uint(a)%3][uint(b)%5] = -3
	grid[uint(b)%3] = grid[uint(a)%3]
	grid[1][4]--
	r.put(digestOf(grid[0][:]), digestOf(grid[1][:]), digestOf(grid[2][:]))
}

type node struct {
	value int
	next  *node
}

//cugo:kernel
func pointers(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	x, y := a, b
	p, q := &x, &y
	if a < b {
		p = q
	}
	*p += 5
	*q *= 3
	pp := &p
	**pp++
	r.put(x, y)
	r.flags(p == q, p != &x, p == nil)

	// This one leads to a local or to the device's memory.
	if b&1 == 0 {
		p = &r.row[63]
	}
	*p = 77
	r.put(x, y, r.row[63])

	fresh := new(point)
	field := &fresh.Y
	*fresh = point{a, b}
	*field++
	r.put(fresh.Y, *new(a + 1))

	last := node{value: b}
	first := node{a, &node{5, &last}}
	if a&1 == 0 {
		first.next = first.next.next
	}
	var d digest
	for n := &first; n != nil; n = n.next {
		d.add(n.value)
	}
	r.put(int(d))

	halves := (*[2]uint32)(unsafe.Pointer(&x))
	halves[1]++
	r.put(x, int(halves[b&1]), int(*(*int8)(unsafe.Add(unsafe.Pointer(&y), 1))))
}

//cugo:kernel
func reslicing(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	array := [10]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
	i, j := a&3, 4+b&3
	s := array[i:j]
	t := s[1:2:3]
	r.put(len(s), cap(s), len(t), cap(t), t[0], t[:2][1], len(s[len(s):]), cap(array[:i:j]), digestOf(s[:cap(s)]))
	t[0] = -1
	*(*[2]int)(s[1:3]) = [2]int(array[7:])
	r.put(digestOf(array[:]))

	var none []int
	if a&4 != 0 {
		none = array[10:]
	}
	r.flags(none == nil, none[:0] == nil, s != nil, []int{} == nil, (*[0]int)(none) == nil)

	var d digest
	for rest := array[:]; len(rest) > 0; rest = rest[min(len(rest), i+1):] {
		d.add(rest[0])
	}
	rows := [][]int{s, t, none, r.row[:2]}
	r.put(int(d), digestOf(rows[b&3]), digestOf(unsafe.Slice(&array[i], 2)))
}

//cugo:kernel
func builtins(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	var bytes [16]uint8
	shared := r.row[32:48]
	for i := range bytes {
		bytes[i], shared[i] = uint8(i+1), i+1
	}
	to, from := a&7, b&7
	r.put(copy(bytes[to:], bytes[from:]), copy(shared[to:12], shared[from:]), copy(shared, []int(nil)))
	r.put(digestOf(bytes[:]), copy(bytes[from+6:], "héllo"))
	clear(bytes[to : to+from])
	clear(shared[12+to/2:])
	r.put(digestOf(bytes[:]))

	points := []point{{1, 2}, {3, 4}, {a, b}}
	copy(points[a&1:], points[b&1:])
	clear(points[2:][:b&1])
	r.put(points[0].X, points[1].Y, points[2].Y, min(a, b, 4), max(a, -b))
}

const greeting = "héllo, 世界 \xff\xe4\xb8 \U0001F600"

func label(n int) string {
	switch n & 3 {
	case 0:
		return ""
	case 1:
		return "one"
	case 2:
		return "on"
	}
	return greeting
}

//cugo:kernel
func texts(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	s, t := label(a), label(b)
	r.put(len(s), digestOfText(s), int(greeting[a&15]), digestOfText(greeting[a&7:8+b&7]))
	r.flags(s == t, s != t, s < t, s <= t, s > t, s >= t, s == "one", s[:min(2, len(s))] == t)
	r.put(digestOfText(min(s, t)), digestOfText(max(s, t, "o")))
	var d digest
	for i, c := range greeting[a&15:] {
		d.add(i<<32 + int(c))
	}
	for i := range t {
		d.add(i)
	}
	switch s {
	case "on":
		d.add(1)
	case "", "one":
		d.add(2)
	}
	r.put(int(d))
}
