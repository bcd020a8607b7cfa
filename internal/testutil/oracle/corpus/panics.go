package corpus

import (
	"errors"
	"math/bits"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/testutil/oracle/twin"
)

// faultKinds is the number of cases in faults.
const faultKinds = 39

var errOdd = errors.New("the number is odd")

func elementAt(s []int, i int) int { return s[i] }

// faults makes one kind of mistake, for some values of a and b, between two stores.
//
//cugo:kernel
func faults(out, data []int, kind, a, b int) {
	out[0] = 1
	short, array, text := data[:3:5], [4]int{1, 2, 3, 4}, label(1)
	var p *point
	var whole *[4]int
	if a > 0 {
		p, whole = &point{a, b}, &array
	}
	v := 0
	switch kind {
	case 0:
		v = short[a]
	case 1:
		data[a] = b
	case 2:
		v = array[int8(a)]
	case 3:
		v = short[uint64(a)]
	case 4:
		v = short[uint32(a)] + short[int32(b)]
	case 5:
		v = int(text[a])
	case 6:
		v = int(primes[a])
	case 7:
		v = len(short[a:])
	case 8:
		v = len(short[:a])
	case 9:
		v = len(short[a:b])
	case 10:
		v = len(array[a:b])
	case 11:
		v = len(text[a:b])
	case 12:
		v = len(short[uint(a):uint8(b)])
	case 13:
		v = cap(short[:a:b])
	case 14:
		v = cap(short[a:2:b])
	case 15:
		v = cap(array[1:a:b])
	case 16:
		v = [2]int(data[:a&3])[1]
	case 17:
		v = (*[3]int)(data[:a&3])[2]
	case 18:
		v = a / b
	case 19:
		v = int(uint8(a) % uint8(b))
	case 20:
		v = a << b
	case 21:
		v = a >> int8(b)
	case 22:
		v = p.Y
	case 23:
		*p = point{}
	case 24:
		v = whole[b&3]
	case 25:
		v = len(whole[:])
	case 26:
		if a > b {
			panic("a is {x}% \"too\" large")
		}
	case 27:
		if a&1 != 0 {
			panic(errOdd)
		}
	case 28:
		if a < 0 {
			panic(a)
		}
	case 29:
		v = elementAt(short, a)
	case 30:
		for i := range upTo(a) {
			data[i] = i
		}
	case 31: // The first assignment is made even if the second fails.
		data[a&3], data[b] = 7, 8
	case 32:
		_ = short[a]
		_ = 1 / b
	case 33:
		quotient, _ := bits.Div32(uint32(a), 1, uint32(b))
		v = int(quotient)
	case 34:
		if a > 0 {
			v = any(b).(point).X
		}
	case 35:
		data[0], data[1] = a, b
		data[a] = 5
		data[a+1] = 6
		data[a+2] = 7
	case 36:
		if err := complain(0); a > 0 {
			panic(err)
		}
	case 37:
		if a > 0 {
			v = any(b).(shape).area()
		}
	case 38:
		if a > 0 {
			noop()
		}
	}
	out[1] = v
}

// unchecked has no checks of its own, but the function that it calls keeps them.
//
//cugo:kernel
//cugo:nocheck
func unchecked(out, data []int, a, b int) {
	out[0] = data[a&3] / (b | 1)
	out[1] = elementAt(data, a)
}

const tileSize = 64

// beforeBarrier loses the threads whose index is out of range, and the rest pass the barrier.
//
//cugo:kernel
//cugo:block tileSize
func beforeBarrier(out, data []int, index []int32) {
	tile, i := twin.Shared[[tileSize]int](), twin.ThreadIdx().X
	tile[i] = -1
	tile[i] = data[index[i]]
	twin.SyncThreads()
	out[i] = tile[tileSize-1-i]
}

// beforeShuffle does the same for a shuffle, in which each thread reads its own value.
//
//cugo:kernel
func beforeShuffle(out, data []int, index []int32) {
	i := twin.ThreadIdx().X
	v := data[index[i]]
	if gpu.OnDevice() {
		v = gpu.ShuffleDown(v, 0)
	}
	out[i] = v
}
