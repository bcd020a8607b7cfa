package kit

// How many loads a thread has in flight, in [LoadBatch] and in [Visit].
const (
	Batch      = 8
	VisitBatch = 16
)

// Visit calls f with each of the first n elements of x, in no particular order. Some threads share
// the work, and the caller is one of them.
func Visit[T any](x Array[T], n int32, thread uint32, threads int, f func(T)) {
	const batch = VisitBatch
	x, n = x.From(int(thread)), n-int32(thread)
	for ; n > int32((batch-1)*threads); x, n = x.From(batch*threads), n-int32(batch*threads) {
		var held [batch]T
		for j := range batch {
			held[j] = x.Get(j * threads)
		}
		for j := range batch {
			f(held[j])
		}
	}
	const few = 4
	for ; n > 0; x, n = x.From(few*threads), n-int32(few*threads) {
		var held [few]T
		for j := range few {
			if int32(j*threads) < n {
				held[j] = x.Get(j * threads)
			}
		}
		for j := range few {
			if int32(j*threads) < n {
				f(held[j])
			}
		}
	}
}

// LoadBatch returns the elements of x that are a stride apart, with zeros for those from n on.
func LoadBatch[T any](x Array[T], n int32, stride int) (held [Batch]T) {
	for j := range Batch {
		if int32(j*stride) < n {
			held[j] = x.Get(j * stride)
		}
	}
	return held
}
