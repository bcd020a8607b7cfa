package nccl

import (
	"cmp"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libnccl"
)

// AllReduce sets dst on every rank to op of all the ranks' src, element by element,
// by ncclAllReduce. dst may be src.
func AllReduce[T Number](s *cuda.Stream, c *Comm, dst, src *cuda.Buffer[T], op Op) error {
	e, err := reducible[T](c, op)
	return newCall("nccl.AllReduce", s, c, span(dst), span(src), func(a args) error {
		return libnccl.AllReduce(a.src, a.dst, e.count(src.Len()), e.typ, libnccl.RedOp(op), a.comm, a.stream)
	}).submit(err, alike(dst, src))
}

// Reduce is [AllReduce] for the rank root alone, by ncclReduce. The others ignore
// dst, which may be nil.
func Reduce[T Number](s *cuda.Stream, c *Comm, dst, src *cuda.Buffer[T], op Op, root int) error {
	if c.Rank() != root {
		dst = src
	}
	e, err := reducible[T](c, op)
	k := newCall("nccl.Reduce", s, c, span(dst), span(src), func(a args) error {
		return libnccl.Reduce(a.src, a.dst, e.count(src.Len()), e.typ, libnccl.RedOp(op), int32(root), a.comm, a.stream)
	})
	k.onlyReads = c.Rank() != root
	return k.submit(err, c.has(root), alike(dst, src))
}

// ReduceScatter is [AllReduce] that gives rank i only the ith part of the result, by
// ncclReduceScatter. src is Size times as long as dst, which may be this rank's part of it.
func ReduceScatter[T Number](s *cuda.Stream, c *Comm, dst, src *cuda.Buffer[T], op Op) error {
	e, err := reducible[T](c, op)
	return newCall("nccl.ReduceScatter", s, c, span(dst), span(src), func(a args) error {
		return libnccl.ReduceScatter(a.src, a.dst, e.count(dst.Len()), e.typ, libnccl.RedOp(op), a.comm, a.stream)
	}).submit(err, partOf(c, "dst", dst, "src", src))
}

// Broadcast sets dst on every rank to the src of the rank root, by ncclBroadcast.
// dst may be src. The others ignore src, which may be nil.
func Broadcast[T any](s *cuda.Stream, c *Comm, dst, src *cuda.Buffer[T], root int) error {
	if c.Rank() != root {
		src = dst
	}
	e := elementOf[T]()
	return newCall("nccl.Broadcast", s, c, span(dst), span(src), func(a args) error {
		return libnccl.Broadcast(a.src, a.dst, e.count(dst.Len()), e.typ, int32(root), a.comm, a.stream)
	}).submit(c.has(root), alike(dst, src))
}

// AllGather sets the ith part of dst on every rank to rank i's src, by ncclAllGather.
// dst is Size times as long as src, which may be this rank's part of it.
func AllGather[T any](s *cuda.Stream, c *Comm, dst, src *cuda.Buffer[T]) error {
	e := elementOf[T]()
	return newCall("nccl.AllGather", s, c, span(dst), span(src), func(a args) error {
		return libnccl.AllGather(a.src, a.dst, e.count(src.Len()), e.typ, a.comm, a.stream)
	}).submit(partOf(c, "src", src, "dst", dst))
}

// Send sends src to the rank to, by ncclSend. That rank calls [Recv] with the same
// length. The stream may wait until it does, so ranks that both send and receive
// do that in a [Group].
func Send[T any](s *cuda.Stream, c *Comm, src *cuda.Buffer[T], to int) error {
	e := elementOf[T]()
	k := newCall("nccl.Send", s, c, span(src), span(src), func(a args) error {
		return libnccl.Send(a.src, e.count(src.Len()), e.typ, int32(to), a.comm, a.stream)
	})
	k.onlyReads = true
	if to == c.Rank() {
		k.self = sendsToSelf
	}
	return k.submit(c.has(to))
}

// Recv receives into dst what the rank from gives to [Send], by ncclRecv.
func Recv[T any](s *cuda.Stream, c *Comm, dst *cuda.Buffer[T], from int) error {
	e := elementOf[T]()
	k := newCall("nccl.Recv", s, c, span(dst), span(dst), func(a args) error {
		return libnccl.Recv(a.dst, e.count(dst.Len()), e.typ, int32(from), a.comm, a.stream)
	})
	if from == c.Rank() {
		k.self = receivesFromSelf
	}
	return k.submit(c.has(from))
}

func span[T any](b *cuda.Buffer[T]) *core.Span { return typed.Untyped(b) }

func (c *Comm) has(rank int) error {
	if rank < 0 || rank >= c.Size() {
		return fault.Invalidf("there is no rank %d among %d", rank, c.Size())
	}
	return nil
}

func alike[T any](dst, src *cuda.Buffer[T]) error {
	if dst.Len() != src.Len() {
		return fault.Invalidf("dst has %d elements, and src has %d", dst.Len(), src.Len())
	}
	return apart(span(dst), span(src), 0, "dst and src overlap, and are not the same")
}

func partOf[T any](c *Comm, partName string, part *cuda.Buffer[T], wholeName string, whole *cuda.Buffer[T]) error {
	if size := cmp.Or(c.Size(), 1); whole.Len()%size != 0 || whole.Len()/size != part.Len() {
		return fault.Invalidf("%s has %d elements, which is not %d ranks times the %d of %s", wholeName, whole.Len(), size, part.Len(), partName)
	}
	return apart(span(part), span(whole), c.Rank()*span(part).Size(), "dst and src overlap, and the shorter is not this rank's part of the longer")
}

// apart allows part to overlap whole only at one offset.
func apart(part, whole *core.Span, offset int, problem string) error {
	inPlace := int(part.Address()-whole.Address()) == offset
	if !inPlace && strided.Bytes(part.Address(), part.Size()).Overlaps(strided.Bytes(whole.Address(), whole.Size())) {
		return fault.Invalidf("%s", problem)
	}
	return nil
}
