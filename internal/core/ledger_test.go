package core

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cugo/cugo/sys/libcuda"
)

// An entry is one access, as a model that forgets nothing keeps it.
type entry struct {
	claim
	at      Mark
	follows map[int]bool // the entries that are known to end before it starts
}

func TestALedgerOrdersExactlyTheAccessesThatConflict(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		queues := []*queue{new(queue), new(queue), new(queue)}
		var l ledger
		var all []entry
		for range 300 {
			q, from := queues[random.IntN(len(queues))], libcuda.CUdeviceptr(random.IntN(200))
			e := entry{claim{nil, from, from + 1 + libcuda.CUdeviceptr(random.IntN(1+random.IntN(40))), random.IntN(3) == 0}, Mark{q, q.submitted.Add(1)}, map[int]bool{}}
			conflicts := func(old entry) bool { return (old.write || e.write) && old.from < e.to && e.from < old.to }
			waits := l.enter(e.claim, e.at, nil)
			for _, m := range waits {
				if i := slices.IndexFunc(all, func(old entry) bool { return old.at == m }); m.q == q || !conflicts(all[i]) {
					t.Fatalf("seed %d: %v waits for %v without a conflict", seed, e.claim, all[i].claim)
				}
			}
			for i, old := range slices.Backward(all) {
				if !e.follows[i] && (old.at.q == q || waits.reaches(old.at) || old.at.Passed()) {
					e.follows[i] = true
					maps.Copy(e.follows, old.follows)
				}
				if conflicts(old) && !e.follows[i] {
					t.Fatalf("seed %d: %v does not follow %v", seed, e.claim, old.claim)
				}
			}
			all = append(all, e)
			if random.IntN(30) == 0 { // A stream finishes, and so has all that it follows.
				q.done.Store(e.at.seq)
				for i := range e.follows {
					m := all[i].at
					m.q.done.Store(max(m.q.done.Load(), m.seq))
				}
			}
		}
	}
}

func TestALedgerStaysShortWithoutAWait(t *testing.T) {
	d, check := openFirst(t)
	s := newTestStream(t, d)
	const n = 50_000
	span, err := s.Alloc("test", 2*n)
	check(err)
	defer span.Close()
	longest := 0
	for i := range n {
		check(s.Submit("test", func(op *Op) error {
			_, err := op.Part(span, Write, 2*i, 1)
			op.Raw()
			return err
		}))
		longest = max(longest, len(span.owner.res.ledger.segments))
		if i%100 == 0 {
			time.Sleep(50 * time.Microsecond) // A real operation would take longer than these.
		}
	}
	if longest > n/5 {
		t.Errorf("%d distinct writes made %d segments", n, longest)
	}
}

func TestClaimsOfAGraphAreMerged(t *testing.T) {
	a, b := new(Resource).start(), new(Resource).start()
	var l claimList
	for i := range libcuda.CUdeviceptr(1000) {
		l.add([]claim{{b, 0, 8, false}, {a, 999 - i, 1000 - i, true}, {a, 2000, 2001, true}, {a, 0, 4, false}})
	}
	l.merge()
	if want := []claim{{a, 0, 4, false}, {a, 0, 1000, true}, {a, 2000, 2001, true}, {b, 0, 8, false}}; !slices.Equal(l.list, want) {
		t.Errorf("got %v, want %v", l.list, want)
	}
}
