package rawio

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

func smallPieces(t *testing.T, n int) {
	old := pieceBytes
	pieceBytes = n
	t.Cleanup(func() { pieceBytes = old })
}

func counting(n int) []int32 {
	data := make([]int32, n)
	for i := range data {
		data[i] = int32(i)
	}
	return data
}

func TestPiecesAlongEveryAxis(t *testing.T) {
	_, s := gt.Open(t)
	smallPieces(t, 7*4)
	for _, shape := range [][]int{{}, {0, 9}, {7}, {100}, {30, 3}, {3, 30}, {4, 5, 3}, {2, 1, 3, 17}} {
		data := counting(count(shape))
		for _, src := range []Source{{}, {Whole: true}, {ColumnMajor: true}, {ColumnMajor: true, Whole: true}} {
			src.Shape, src.Reader = shape, bytes.NewReader(bytesOf(data))
			x := inFileOrder(gt.Own(Read[int32](s, src))(t), src)
			var back bytes.Buffer
			gt.Do(t, Write(s, &back, x))
			if got := gt.Get(tensor.Download(s, x))(t); !slices.Equal(got, data) || !bytes.Equal(back.Bytes(), bytesOf(data)) {
				t.Errorf("%+v is read as %v, and written as %v", src, got, back.Bytes())
			}
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestDeviceMemoryFollowsWhatHasArrived(t *testing.T) {
	dev, s := gt.Open(t)
	smallPieces(t, 1024)
	const size = 64 * 1024
	before, arrived := gt.Used(t, dev), 0
	r := readerFunc(func(p []byte) (int, error) {
		if used := gt.Used(t, dev) - before; used > min(credit*arrived, size) {
			t.Errorf("%d bytes are allocated when %d have arrived", used, arrived)
		}
		arrived += len(p)
		return len(p), nil
	})
	gt.Own(Read[uint8](s, Source{Reader: r, Shape: []int{size}}))(t)
}

// gt.Open fails the test if anything is left open.
func TestNothingLeaksWhereverTheDataEnds(t *testing.T) {
	_, s := gt.Open(t)
	smallPieces(t, 4)
	for n := range 100 {
		_, err := Read[uint8](s, Source{Reader: bytes.NewReader(make([]byte, n)), Shape: []int{100}})
		testenv.WantError(t, err, "takes 100 bytes")
	}
}

func TestABroadcastDestinationIsRefusedThoughItsPiecesAreNot(t *testing.T) {
	_, s := gt.Open(t)
	smallPieces(t, 4)
	dst := gt.Own(tensor.Alloc[uint8](s, 4))(t).Broadcast(3, 4)
	testenv.WantError(t, ReadTo(s, dst, Source{Reader: bytes.NewReader(make([]byte, 12)), Shape: []int{3, 4}}), "cannot be written")
}

// A sink counts the host memory that it is shown.
type sink map[*byte]int

func (k sink) Read(p []byte) (int, error) { return k.Write(p) }

func (k sink) Write(p []byte) (int, error) {
	k[&p[0]] = max(k[&p[0]], len(p))
	return len(p), nil
}

func TestHostMemoryIsOnePiece(t *testing.T) {
	_, s := gt.Open(t)
	smallPieces(t, 256)
	in, out := sink{}, sink{}
	x := gt.Own(Read[float32](s, Source{Reader: in, Shape: []int{3, 1000}}))(t)
	gt.Do(t, Write(s, out, x))
	for _, k := range []sink{in, out} {
		if sizes := slices.Collect(maps.Values(k)); !slices.Equal(sizes, []int{pieceBytes}) {
			t.Errorf("the elements passed through buffers of %v bytes", sizes)
		}
	}
}
